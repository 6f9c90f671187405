package checkpoint

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"goal/core/git"
)

// Where goal's own files live. What is committed of them is never decided by
// what a turn left on disk.
const (
	Dir        = ".goal"
	ConfigFile = ".goal.toml"
)

// IsOwn reports whether path is one of goal's own files.
func IsOwn(path string) bool {
	return path == ConfigFile || path == Dir || strings.HasPrefix(path, Dir+"/")
}

// Baseline is the work tree as it would be if the agent had done nothing: as the turn
// found it, with all that others are known to have done since. The turn's change is what
// differs from it.
type Baseline struct {
	Head git.Head  `json:"head"`
	At   time.Time `json:"at"`
	// Marked is set when nothing more was recorded.
	Marked bool `json:"marked,omitempty"`
	// Work is the user's uncommitted work, by path.
	Work Works `json:"work,omitempty"`
	// Ignored is what git ignored, which a turn could expose by editing .gitignore.
	Ignored Listing `json:"ignored,omitempty"`
	// Submodules is those that held uncommitted work of the user's.
	Submodules ByPath[bool] `json:"submodules,omitempty"`
	// Committed is what the turn had committed before Head, which only a crash leads to.
	Committed ByPath[git.Change] `json:"committed,omitempty"`
	// Saved is the ref that holds Work as the turn found it.
	Saved string `json:"saved,omitempty"`
	// Copies is of the user's files that no ref may hold: the ignored and the large.
	Copies ByPath[Copy] `json:"copies,omitempty"`
	// Stash is nil where it was not recorded.
	Stash *Stash `json:"stash,omitempty"`
	// Seen is what has been seen of the turn so far.
	Seen Seen `json:"seen,omitzero"`

	// scanned is when every file was last looked at.
	scanned time.Time
}

// Work is one path of the user's uncommitted work.
type Work struct {
	Head  git.Blob `json:"head,omitzero"`
	Index git.Blob `json:"index,omitzero"`
	// Content is the user's version. It is not known when Unsaved is set.
	Content  git.Blob `json:"content,omitzero"`
	Unsaved  bool     `json:"unsaved,omitempty"`
	Intended bool     `json:"intended,omitempty"`
	// Overlooked is set for a file marked skip-worktree or assume-unchanged.
	Overlooked bool  `json:"overlooked,omitempty"`
	Stamp      stamp `json:"stamp,omitzero"`
	// Derived is set when Content was worked out, and may not be what Stamp describes.
	Derived bool `json:"derived,omitempty"`
	// First is what Content was before the user changed the file during the turn.
	First git.Blob `json:"first,omitzero"`
}

// Unfinished is the files in which earlier turns left work uncommitted. A file that is
// all the agent's has the zero value.
type Unfinished = ByPath[Shared]

// Shared is a file with uncommitted work of both.
type Shared struct {
	// Users is the user's part, and Left the file as the turn left it.
	Users Work     `json:"users,omitzero"`
	Left  git.Blob `json:"left,omitzero"`
}

var errIgnoreStat = errors.New("core.ignoreStat hides a turn's changes from git: turn it off, " +
	"and run `git ls-files -z | git update-index -z --no-assume-unchanged --stdin`")

// Take records what is the user's, and keeps a copy of all that a turn could destroy.
func Take(repo *git.Repo, unfinished Unfinished) (*Baseline, error) {
	if operation := repo.Operation(); operation != "" {
		return nil, &BusyError{Operation: operation}
	}
	return take(repo, unfinished, true)
}

// TakeCopies is [Take] for work that gets no checkpoint of its own, and so may go on amid a merge.
func TakeCopies(repo *git.Repo, unfinished Unfinished) (*Baseline, error) {
	return take(repo, unfinished, false)
}

// Mark records only where HEAD stands, which is enough for [Baseline.Arrived].
func Mark(repo *git.Repo) (*Baseline, error) {
	head, err := repo.Head()
	return &Baseline{Head: head, At: time.Now(), Marked: true}, err
}

// Guards reports whether there is a baseline, and it is more than a mark.
func (b *Baseline) Guards() bool { return b != nil && !b.Marked }

func take(repo *git.Repo, unfinished Unfinished, toCommit bool) (*Baseline, error) {
	status, err := repo.StatusWithIgnored()
	if err != nil {
		return nil, err
	}
	overlooked, err := repo.Overlooked()
	if err != nil {
		return nil, err
	}
	if toCommit && len(overlooked) > 0 && repo.IsOn("core.ignoreStat") {
		return nil, errIgnoreStat
	}
	dirty := entriesOf(status)
	for path, blob := range overlooked {
		if _, listed := dirty[path]; listed {
			delete(overlooked, path)
		} else {
			dirty[path] = git.Entry{Path: path, Head: blob, Index: blob}
		}
	}
	b := &Baseline{Head: status.Head, At: time.Now(), Work: Works{}, Submodules: ByPath[bool]{}}
	b.scanned = b.At
	for _, path := range status.Submodules {
		if _, agents := unfinished[path]; !agents {
			b.Submodules[path] = true
		}
	}
	for path, entry := range dirty {
		if toCommit && entry.Conflict {
			return nil, &BusyError{Conflict: path}
		}
		shared, left := unfinished[path]
		if IsOwn(path) || left && shared == (Shared{}) {
			continue
		}
		work := workOf(repo, entry)
		_, work.Overlooked = overlooked[path]
		b.Work[path] = work
	}
	if err := b.save(repo); err != nil {
		return nil, fmt.Errorf("save your uncommitted work: %w", err)
	}
	b.resume(repo, unfinished)
	return b, b.guard(repo, status.Ignored)
}

func entriesOf(status git.Status) map[string]git.Entry {
	dirty := make(map[string]git.Entry, len(status.Entries))
	for _, entry := range status.Entries {
		// A nested repository has a slash only until it is staged.
		entry.Path = strings.TrimSuffix(entry.Path, "/")
		// A file that has become one is listed twice.
		if _, listed := dirty[entry.Path]; !listed {
			dirty[entry.Path] = entry
		}
	}
	return dirty
}

func workOf(repo *git.Repo, entry git.Entry) Work {
	work := Work{Head: entry.Head, Index: entry.Index, Intended: entry.Intended, Stamp: stampOf(repo, entry.Path)}
	isSubmodule := entry.Index.Mode == git.ModeSubmodule && isRepository(repo, entry.Path)
	work.Unsaved = !isSubmodule && !canBeSaved(repo, entry.Path, work.Stamp)
	return work
}

// largestSaved bounds what goes under a ref, since only git's own collection frees that space.
const largestSaved = 2 << 20

func canBeSaved(repo *git.Repo, path string, file stamp) bool {
	if !file.exists() || !file.Mode.IsRegular() {
		return !file.Mode.IsDir()
	}
	return file.Size <= largestSaved && isReadable(repo, path)
}

// save puts the user's work under a ref.
func (b *Baseline) save(repo *git.Repo) error {
	snapshot := git.Snapshot{Kind: "saved", Staged: map[string]git.Blob{}}
	var size int64
	for path, work := range b.Work {
		if !work.Unsaved && work.Stamp.exists() {
			snapshot.Paths = append(snapshot.Paths, path)
			size += work.Stamp.Size
		}
		if work.Index != work.Head && work.Index != (git.Blob{}) {
			snapshot.Staged[path] = work.Index
		}
	}
	if len(snapshot.Paths)+len(snapshot.Staged) == 0 {
		return nil
	}
	ref, saved, err := repo.Save(snapshot)
	if err != nil {
		return err
	}
	b.Saved = ref
	for path, content := range saved {
		work := b.Work[path]
		work.Content = content
		b.Work[path] = work
	}
	return noteRoutine(repo, ref, size)
}

// resume takes the agent's lines out of the user's version of each file that both left unfinished.
func (b *Baseline) resume(repo *git.Repo, unfinished Unfinished) {
	for path, shared := range unfinished {
		work, dirty := b.Work[path]
		if !dirty || work.Unsaved || work.Head != shared.Users.Head {
			continue
		}
		// If git has collected the old versions meanwhile, the whole file stays the user's.
		if users, err := follow(repo, shared.Left, work.Content, shared.Users.Content); err == nil {
			work.Content, work.Derived = users, true
			b.Work[path] = work
		}
	}
}

// guard records the stash and the ignored files, and copies what has no copy yet.
func (b *Baseline) guard(repo *git.Repo, ignored []string) error {
	b.Ignored = listingOf(ignored)
	if err := b.takeStash(repo); err != nil {
		return fmt.Errorf("save your stash: %w", err)
	}
	if err := b.takeCopies(repo, ignored); err != nil {
		return fmt.Errorf("copy your ignored files: %w", err)
	}
	if err := b.takeLinks(repo, ignored); err != nil {
		return fmt.Errorf("link your ignored files: %w", err)
	}
	return b.prune(repo)
}

func (b *Baseline) clone() *Baseline {
	c := *b
	c.Work, c.Copies, c.Seen = cloned(b.Work), cloned(b.Copies), b.Seen.clone()
	return &c
}

// Unsaved lists the user's uncommitted files that were too large to copy, or unreadable.
func (b *Baseline) Unsaved() (paths []string) {
	for _, path := range b.Files() {
		if work := b.Work[path]; work.Unsaved && !work.Stamp.Mode.IsDir() && b.Copies[path].File == "" {
			paths = append(paths, path)
		}
	}
	return paths
}

// Files lists the files in which the user has uncommitted work.
func (b *Baseline) Files() []string { return slices.Sorted(maps.Keys(b.Work)) }

// Uncommitted lists the files that differ from HEAD, goal's own aside.
func Uncommitted(repo *git.Repo) ([]string, error) {
	status, err := repo.Status()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(entriesOf(status))), IsOwn), err
}

// Refs lists the refs that hold the user's work from before the turn, and what was saved during it.
func (b *Baseline) Refs() []string {
	return slices.DeleteFunc([]string{b.Saved, b.Seen.Ref}, func(ref string) bool { return ref == "" })
}

// BusyError is a git operation that must be finished before goal can commit.
type BusyError struct {
	Operation string
	// Conflict is a path that is unmerged with no operation under way, as after git stash pop.
	Conflict string
}

func (e *BusyError) Error() string {
	if e.Conflict != "" {
		return fmt.Sprintf("%s has an unresolved conflict: resolve it, and `git add` it", e.Conflict)
	}
	return fmt.Sprintf("a %[1]s is in progress: finish it, or run `git %[1]s --abort`", e.Operation)
}

// Fingerprint identifies a commit's files, goal's own aside.
func Fingerprint(repo *git.Repo, commit string) (string, error) {
	entries, err := repo.Top(commit)
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if !IsOwn(name) {
			fmt.Fprintln(hash, name, entries[name])
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:6]), nil
}

func setOf(paths []string) map[string]bool {
	set := make(map[string]bool, len(paths))
	for _, path := range paths {
		set[path] = true
	}
	return set
}
