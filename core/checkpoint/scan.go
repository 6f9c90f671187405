package checkpoint

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"goal/core/git"
)

// Changes is what happened in the work tree since a baseline.
type Changes struct {
	// Derailed says how the history was left unfit for a checkpoint, if it was.
	Derailed string
	// Foreign is set when the history now differs in more than commits of the turn's.
	Foreign bool
	// Paths is the turn's uncommitted changes.
	Paths []string
	// Shared is the user's work that the turn changed or committed too.
	Shared []string
	// Lost is the user's work that the turn wiped out.
	Lost []string
	// LeftOut gives the reason for each new file that must not be committed.
	LeftOut map[string]string
	// Stranded is the submodules and new repositories inside which the turn left work.
	Stranded []string
	// Own is goal's own files that differ from HEAD or that the agent committed.
	Own []string
	// Retouched is set once the hooks of the checkpoint have changed files.
	Retouched bool
	// Commits counts the agent's own commits, along first parents.
	Commits int

	repo     *git.Repo
	baseline *Baseline
	head     git.Head
	dirty    map[string]git.Entry
	// stamps is of the files in dirty, as the scan found them.
	stamps map[string]stamp
	// committed is what the agent's own commits changed.
	committed map[string]git.Change
	// reversed is what the checkpoint holds for committed paths that were put back.
	reversed map[string]git.Blob
}

// Scan tells the turn's changes from the user's with one pass over the work tree.
func (b *Baseline) Scan(repo *git.Repo) (*Changes, error) {
	status, err := repo.Status()
	if err != nil {
		return nil, err
	}
	c := &Changes{
		LeftOut: map[string]string{}, repo: repo, baseline: b, head: status.Head,
		dirty: map[string]git.Entry{}, committed: map[string]git.Change{}, reversed: map[string]git.Blob{},
	}
	for _, entry := range status.Entries {
		// A nested repository has a slash only until it is staged.
		entry.Path = strings.TrimSuffix(entry.Path, "/")
		// A file that has become one is listed twice.
		if _, listed := c.dirty[entry.Path]; !listed {
			c.dirty[entry.Path] = entry
		}
	}
	c.stamps = c.stampDirty()
	if err := c.followHistory(); err != nil {
		return nil, err
	}
	touched, err := b.touched(repo)
	if err != nil {
		return nil, err
	}
	for _, path := range slices.Sorted(maps.Keys(c.dirty)) {
		entry := c.dirty[path]
		_, users := b.Work[entry.Path]
		switch {
		case IsOwn(entry.Path):
			c.Own = append(c.Own, entry.Path)
		case users && (!touched[entry.Path] || c.wiped(entry.Path)):
		case entry.Head == (git.Blob{}) && b.wasIgnored(repo, entry.Path):
			c.LeftOut[entry.Path] = "git ignored it when the turn began"
		default:
			c.take(entry)
		}
	}
	for _, path := range status.Submodules {
		if !b.Submodules[path] {
			c.Stranded = append(c.Stranded, path)
		}
	}
	c.sortUsersWork(touched)
	return c, nil
}

func (c *Changes) take(entry git.Entry) {
	if entry.Head == (git.Blob{}) {
		if reason := unfit(c.repo, entry.Path); reason == isNested && stampOf(c.repo, entry.Path+"/.git").Mode.IsDir() {
			c.Stranded = append(c.Stranded, entry.Path)
			return
		} else if reason != "" {
			c.LeftOut[entry.Path] = reason
			return
		}
	}
	c.Paths = append(c.Paths, entry.Path)
}

func (c *Changes) followHistory() error {
	if operation := c.repo.Operation(); operation != "" {
		c.Derailed = "a " + operation + " was left half done"
		return nil
	}
	for _, entry := range c.dirty {
		if entry.Conflict {
			c.Derailed = "a conflict was left unresolved in " + entry.Path
			return nil
		}
	}
	if err := c.followCommits(); err != nil {
		return err
	}
	known := map[string]bool{}
	for _, change := range c.committed {
		known[change.Old.ID] = true
	}
	for _, path := range slices.Sorted(maps.Keys(c.committed)) {
		if _, listed := c.dirty[path]; IsOwn(path) && !listed {
			c.Own = append(c.Own, path)
		}
		// No later commit takes it out of the history again, so that is left to a person.
		if change := c.committed[path]; c.Derailed == "" && change.Old == (git.Blob{}) && !known[change.New.ID] && unfit(c.repo, path) == looksSecret {
			c.Derailed = path + ", which looks like a secret, was committed"
		}
	}
	return nil
}

func (c *Changes) followCommits() error {
	before := c.baseline.Head
	maps.Copy(c.committed, c.baseline.Committed)
	if c.head == before {
		return nil
	}
	kept, err := c.repo.Descends(c.head.Commit, before.Commit)
	switch {
	case err != nil:
		return err
	case c.head.Branch != before.Branch:
		c.Derailed, c.Foreign = fmt.Sprintf("the work tree was moved from %s to %s", placeOf(before), placeOf(c.head)), true
	case !kept:
		// Anything but an amend or a squash may be the user's own rebase or reset.
		c.Derailed, c.Foreign = "the history was rewritten", !c.repo.MadeAfresh(c.head, before.Commit)
	}
	if c.head.Commit == "" {
		return nil
	}
	if c.Commits, err = c.repo.Distance(before.Commit, c.head.Commit); err != nil {
		return err
	}
	changes, err := c.repo.Changes(before.Commit, c.head.Commit)
	for _, change := range changes {
		c.committed[change.Path] = change
	}
	return err
}

func placeOf(head git.Head) string {
	if head.Branch == "" {
		return "a detached HEAD"
	}
	return "branch " + head.Branch
}

// touched returns the user's files whose content is no longer what it was.
func (b *Baseline) touched(repo *git.Repo) (map[string]bool, error) {
	touched := map[string]bool{}
	var doubtful []string
	for path, work := range b.Work {
		now := stampOf(repo, path)
		recent := work.Stamp.Modified > b.At.Add(-coarsestClock).UnixNano()
		switch {
		case work.Content.Mode == git.ModeSubmodule:
			doubtful = append(doubtful, path)
		case now.Mode.IsDir() && work.Stamp.Mode.IsDir():
		case work.Unsaved, now == stamp{}, now.Mode.IsDir():
			touched[path] = now != work.Stamp
		case now != work.Stamp, recent:
			doubtful = append(doubtful, path)
		}
	}
	contents, err := repo.Hash(doubtful)
	for _, path := range doubtful {
		touched[path] = contents[path] != b.Work[path].Content
	}
	return touched, err
}

// wiped reports whether a touched file of the user's is back to what HEAD had before the turn.
func (c *Changes) wiped(path string) bool {
	if _, committed := c.committed[path]; committed {
		return false
	}
	// A new file that is still there, though git no longer lists it, has been ignored.
	if c.baseline.Work[path].Head == (git.Blob{}) {
		file := stampOf(c.repo, path)
		return file == stamp{} || file.Mode.IsDir() && !c.baseline.Work[path].Stamp.Mode.IsDir()
	}
	_, dirty := c.dirty[path]
	return !dirty
}

func (c *Changes) sortUsersWork(touched map[string]bool) {
	taken := setOf(c.Paths)
	for _, path := range slices.Sorted(maps.Keys(c.baseline.Work)) {
		switch {
		case touched[path] && c.baseline.Work[path].Overlooked && !taken[path] && stampOf(c.repo, path) != stamp{}:
			c.LeftOut[path] = isOverlooked
		case touched[path] && c.wiped(path):
			c.Lost = append(c.Lost, path)
		case c.Committed(path), taken[path]:
			c.Shared = append(c.Shared, path)
		}
	}
}

func (b *Baseline) wasIgnored(repo *git.Repo, path string) bool {
	listed := b.Ignored[path]
	for dir := range git.Parents(path + "/") {
		listed = listed || b.Ignored[dir+"/"]
	}
	// What the turn wrote there, and then stopped ignoring, is its own.
	file := stampOf(repo, path)
	return listed && file != stamp{} && file.Modified <= b.At.UnixNano()
}

// Code lists every file that the turn changed, committed or not, goal's own aside.
func (c *Changes) Code() []string {
	paths := slices.Clone(c.Paths)
	for path := range c.committed {
		if _, reversed := c.reversed[path]; !IsOwn(path) && !reversed {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// stampDirty stamps the changed files, goal's own aside.
func (c *Changes) stampDirty() map[string]stamp {
	stamps := map[string]stamp{}
	for path := range c.dirty {
		if !IsOwn(path) {
			stamps[path] = stampOf(c.repo, path)
		}
	}
	return stamps
}

// Same reports whether no file was written between two scans.
func (c *Changes) Same(earlier *Changes) bool {
	return c.head == earlier.head && maps.Equal(c.stamps, earlier.stamps)
}

// Committed reports whether the agent's own commits changed a path.
func (c *Changes) Committed(path string) bool {
	_, committed := c.committed[path]
	return committed
}

// Head is where the work tree stands: after [Changes.Commit], on the checkpoint.
func (c *Changes) Head() git.Head { return c.head }
