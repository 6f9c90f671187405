package checkpoint

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"os"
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

// coarsestClock is the resolution of file times on the worst common file system.
const coarsestClock = 2 * time.Second

// Baseline is the work tree as a turn found it.
type Baseline struct {
	Head git.Head  `json:"head"`
	At   time.Time `json:"at"`
	// Work is the user's uncommitted work, by path.
	Work ByPath[Work] `json:"work,omitempty"`
	// Ignored is what git ignored, which a turn could expose by editing .gitignore.
	Ignored ByPath[bool] `json:"ignored,omitempty"`
	// Submodules is those that held uncommitted work of the user's.
	Submodules ByPath[bool] `json:"submodules,omitempty"`
	// Committed is what the turn had committed before Head, which only a crash leads to.
	Committed ByPath[git.Change] `json:"committed,omitempty"`
	// Saved is the ref that holds Work.
	Saved string `json:"saved,omitempty"`
}

// Work is one path of the user's uncommitted work.
type Work struct {
	Head  git.Blob `json:"head,omitzero"`
	Index git.Blob `json:"index,omitzero"`
	// Content is what the work tree held. It is not known when Unsaved is set.
	Content  git.Blob `json:"content,omitzero"`
	Unsaved  bool     `json:"unsaved,omitempty"`
	Intended bool     `json:"intended,omitempty"`
	// Overlooked is set for a file marked skip-worktree or assume-unchanged.
	Overlooked bool  `json:"overlooked,omitempty"`
	Stamp      stamp `json:"stamp,omitzero"`
}

// stamp is what the file system says of a file. It is zero for no file.
type stamp struct {
	Size     int64       `json:"size"`
	Modified int64       `json:"modified"`
	Mode     os.FileMode `json:"mode"`
}

func stampOf(repo *git.Repo, path string) stamp {
	info, err := repo.Lstat(path)
	if err != nil {
		return stamp{}
	}
	return stamp{info.Size(), info.ModTime().UnixNano(), info.Mode()}
}

// Take records the user's uncommitted work and saves it under a ref. The paths
// in unfinished are an earlier turn's, which a hook refused.
func Take(repo *git.Repo, unfinished []string) (*Baseline, error) {
	if operation := repo.Operation(); operation != "" {
		return nil, &BusyError{Operation: operation}
	}
	status, err := repo.StatusWithIgnored()
	if err != nil {
		return nil, err
	}
	overlooked, err := repo.Overlooked()
	if err != nil {
		return nil, err
	}
	if len(overlooked) > 0 && repo.IsOn("core.ignoreStat") {
		return nil, errors.New("core.ignoreStat hides a turn's changes from git: turn it off, and run `git ls-files -z | git update-index -z --no-assume-unchanged --stdin`")
	}
	for _, entry := range status.Entries {
		delete(overlooked, entry.Path)
	}
	for path, blob := range overlooked {
		status.Entries = append(status.Entries, git.Entry{Path: path, Head: blob, Index: blob})
	}
	b := &Baseline{Head: status.Head, At: time.Now(), Work: ByPath[Work]{}, Ignored: setOf(status.Ignored)}
	agents := setOf(unfinished)
	b.Submodules = setOf(slices.DeleteFunc(status.Submodules, func(path string) bool { return agents[path] }))
	snapshot := git.Snapshot{Kind: "saved", Staged: map[string]git.Blob{}}
	for _, entry := range status.Entries {
		if entry.Conflict {
			return nil, &BusyError{Conflict: entry.Path}
		}
		entry.Path = strings.TrimSuffix(entry.Path, "/")
		if IsOwn(entry.Path) || agents[entry.Path] {
			continue
		}
		work := Work{Head: entry.Head, Index: entry.Index, Intended: entry.Intended, Stamp: stampOf(repo, entry.Path)}
		_, work.Overlooked = overlooked[entry.Path]
		work.Unsaved = !work.canBeSaved(repo, entry.Path)
		if !work.Unsaved && work.Stamp != (stamp{}) {
			snapshot.Paths = append(snapshot.Paths, entry.Path)
		}
		if entry.Staged() && entry.Index != (git.Blob{}) {
			snapshot.Staged[entry.Path] = entry.Index
		}
		b.Work[entry.Path] = work
	}
	if len(snapshot.Paths)+len(snapshot.Staged) == 0 {
		return b, nil
	}
	var saved map[string]git.Blob
	if b.Saved, saved, err = repo.Save(snapshot); err != nil {
		return nil, fmt.Errorf("save your uncommitted work: %w", err)
	}
	for path, content := range saved {
		work := b.Work[path]
		work.Content = content
		b.Work[path] = work
	}
	return b, nil
}

// Copying a data set or a nested repository into git would cost more than it guards.
func (w Work) canBeSaved(repo *git.Repo, path string) bool {
	if w.Stamp.Mode.IsDir() {
		return w.Index.Mode == git.ModeSubmodule && isRepository(repo, path)
	}
	return w.Stamp.Size <= largestFile && (w.Stamp == stamp{} || !w.Stamp.Mode.IsRegular() || isReadable(repo, path))
}

// Unsaved lists the user's files that were too large to save, or unreadable.
func (b *Baseline) Unsaved() (paths []string) {
	for path, work := range b.Work {
		if work.Unsaved && !work.Stamp.Mode.IsDir() {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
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
