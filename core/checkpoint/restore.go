package checkpoint

import (
	"maps"
	"os"
	"slices"

	"goal/core/git"
)

// PutBack gives paths the content they had before the turn, and has the
// checkpoint reverse the agent's own commits of them. What it replaces is first
// saved under the ref that it returns.
func (c *Changes) PutBack(kind string, paths []string) (ref string, err error) {
	paths = c.withObstacles(paths)
	if ref, err = c.Save(kind, paths); err != nil {
		return "", err
	}
	content, index := map[string]git.Blob{}, map[string]git.Blob{}
	for _, path := range paths {
		original := c.dirty[path].Head
		if change, committed := c.committed[path]; committed {
			original = change.Old
			c.reversed[path] = original
		}
		content[path], index[path] = original, original
		if work, users := c.baseline.Work[path]; users {
			content[path], index[path] = work.Content, work.Index
			if work.Unsaved {
				delete(content, path)
			}
		} else if original == (git.Blob{}) && c.baseline.wasIgnored(c.repo, path) {
			delete(content, path)
		}
	}
	if err := c.repo.Checkout(content); err != nil {
		return ref, err
	}
	for path := range content {
		work := c.baseline.Work[path]
		if work.Overlooked {
			delete(index, path) // Staging it would take its mark away.
		}
		// git keeps one bit of a mode, or none.
		if work.Stamp.Mode.IsRegular() && stampOf(c.repo, path).Mode.IsRegular() && work.Stamp != (stamp{}) {
			_ = os.Chmod(c.repo.Abs(path), work.Stamp.Mode.Perm()) // Not every file system has modes.
		}
	}
	if err := c.repo.StageBlobs(index); err != nil {
		return ref, err
	}
	for path, blob := range index {
		entry := c.dirty[path]
		entry.Path, entry.Index, entry.Intended = path, blob, false
		c.dirty[path] = entry
		delete(c.LeftOut, path)
	}
	gone := setOf(paths)
	for _, list := range []*[]string{&c.Paths, &c.Shared, &c.Lost, &c.Own} {
		*list = slices.DeleteFunc(*list, func(path string) bool { return gone[path] })
	}
	return ref, nil
}

// withObstacles adds the turn's files that stand where paths, or their directories, were.
func (c *Changes) withObstacles(paths []string) []string {
	wanted, dirs := setOf(paths), map[string]bool{}
	for _, path := range paths {
		for dir := range git.Parents(path) {
			dirs[dir] = true
		}
	}
	paths = slices.Clone(paths)
	for _, path := range slices.AppendSeq(c.Code(), maps.Keys(c.LeftOut)) {
		if !wanted[path] && (dirs[path] || slices.ContainsFunc(slices.Collect(git.Parents(path)), func(dir string) bool { return wanted[dir] })) {
			paths = append(paths, path)
		}
	}
	return paths
}

// Save keeps what the work tree holds at paths under a ref.
func (c *Changes) Save(kind string, paths []string) (string, error) {
	// A path that has become a directory has no content of its own.
	files := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return stampOf(c.repo, path).Mode.IsDir() })
	ref, _, err := c.repo.Save(git.Snapshot{Kind: kind, Paths: files})
	return ref, err
}

// Strayed lists what matches among the paths that the turn changed in any way,
// including those that a checkpoint would leave out.
func (c *Changes) Strayed(matches func(path string) bool) []string {
	paths := slices.Concat(c.Code(), c.Lost)
	for path, reason := range c.LeftOut {
		if reason == looksSecret || reason == isOverlooked {
			paths = append(paths, path)
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !matches(path) })
}

// Recovery returns the command that brings back the user's lost work, or ""
// when none of it had been saved.
func (c *Changes) Recovery() (string, error) {
	lost := git.Snapshot{Kind: "lost", Blobs: map[string]git.Blob{}, Staged: map[string]git.Blob{}}
	for _, path := range c.Lost {
		work := c.baseline.Work[path]
		if !work.Unsaved && work.Content != work.Head {
			lost.Blobs[path] = work.Content
		}
		if work.Index != work.Head {
			lost.Staged[path] = work.Index
		}
	}
	if len(lost.Blobs)+len(lost.Staged) == 0 {
		return "", nil
	}
	ref, _, err := c.repo.Save(lost)
	return git.RecoveryCommand(ref, lost), err
}

// Unrecoverable lists the lost work of which there was no copy.
func (c *Changes) Unrecoverable() []string {
	return slices.DeleteFunc(slices.Clone(c.Lost), func(path string) bool {
		work := c.baseline.Work[path]
		// Where a directory took a file's place, what it held was saved by itself.
		return !work.Unsaved || work.Stamp.Mode.IsDir() && work.Head != git.Blob{}
	})
}

// Rescue saves all that a derailed turn could cost, and returns the refs.
func (c *Changes) Rescue() (refs []string, err error) {
	for _, commit := range slices.Compact([]string{c.baseline.Head.Commit, c.head.Commit}) {
		if commit == "" {
			continue
		}
		ref, err := c.repo.Keep("rescued", commit)
		if err != nil {
			return nil, err
		}
		refs = append(refs, ref)
	}
	if len(c.Paths) == 0 {
		return refs, nil
	}
	ref, err := c.Save("rescued", c.Paths)
	return append(refs, ref), err
}

// Restage undoes what the turn did to the index, by git add or git reset, in
// files that its checkpoint does not hold.
func (c *Changes) Restage() error {
	taken := setOf(slices.Concat(c.Shared, c.Lost))
	index := map[string]git.Blob{}
	var intended []string
	for path, work := range c.baseline.Work {
		entry, dirty := c.dirty[path]
		if !dirty {
			entry = git.Entry{Path: path, Head: work.Head, Index: work.Head}
		}
		if taken[path] || entry.Index == work.Index && entry.Intended == work.Intended {
			continue
		}
		if work.Intended {
			intended = append(intended, path)
		}
		entry.Index, entry.Intended = work.Index, work.Intended
		index[path], c.dirty[path] = work.Index, entry
	}
	for _, path := range slices.AppendSeq(slices.Clone(c.Stranded), maps.Keys(c.LeftOut)) {
		if _, users := c.baseline.Work[path]; !users && c.dirty[path].Staged() && !slices.Contains(c.Paths, path) {
			index[path], c.dirty[path] = git.Blob{}, git.Entry{Path: path}
		}
	}
	if err := c.repo.StageBlobs(index); err != nil {
		return err
	}
	return c.repo.Intend(intended)
}

// restageReversed stages the user's version again where a commit has staged its own.
func (c *Changes) restageReversed() error {
	index := map[string]git.Blob{}
	for path := range c.reversed {
		if work, users := c.baseline.Work[path]; users {
			index[path] = work.Index
		}
	}
	return c.repo.StageBlobs(index)
}
