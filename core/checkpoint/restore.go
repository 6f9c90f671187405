package checkpoint

import (
	"maps"
	"slices"

	"goal/core/git"
)

// PutBack gives paths the content they had before the turn, and has the
// checkpoint reverse the agent's own commits of them. What it replaces is first
// saved under the ref that it returns.
func (c *Changes) PutBack(kind string, paths []string) (ref string, err error) {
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
		}
	}
	if err := c.repo.Checkout(content); err != nil {
		return ref, err
	}
	if err := c.repo.StageBlobs(index); err != nil {
		return ref, err
	}
	for path, blob := range index {
		entry := c.dirty[path]
		entry.Path, entry.Index = path, blob
		c.dirty[path] = entry
		delete(c.LeftOut, path)
	}
	gone := setOf(paths)
	for _, list := range []*[]string{&c.Paths, &c.Shared, &c.Lost, &c.Own} {
		*list = slices.DeleteFunc(*list, func(path string) bool { return gone[path] })
	}
	return ref, nil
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
		if reason == looksSecret {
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
		if work.Content != (git.Blob{}) {
			lost.Blobs[path] = work.Content
		}
		if work.Index != work.Head && work.Index != (git.Blob{}) {
			lost.Staged[path] = work.Index
		}
	}
	if len(lost.Blobs) == 0 {
		return "", nil
	}
	ref, _, err := c.repo.Save(lost)
	if len(lost.Staged) > 0 {
		return git.RestoreCommand(ref) + " && " + git.RestageCommand(ref), err
	}
	return git.RestoreCommand(ref), err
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

// usersIndex returns the index entries of the user's that the turn disturbed,
// by git add or git reset, in files that it otherwise left alone.
func (c *Changes) usersIndex() map[string]git.Blob {
	taken := setOf(slices.Concat(c.Shared, c.Lost))
	index := map[string]git.Blob{}
	for path, work := range c.baseline.Work {
		entry, dirty := c.dirty[path]
		_, reversed := c.reversed[path]
		if !dirty {
			entry.Index = work.Head
		}
		if !taken[path] && (reversed || entry.Index != work.Index) {
			index[path] = work.Index
		}
	}
	for path := range maps.Keys(c.LeftOut) {
		if _, users := c.baseline.Work[path]; !users && c.dirty[path].Staged() {
			index[path] = git.Blob{}
		}
	}
	return index
}
