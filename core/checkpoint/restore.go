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
		if change, committed := c.history.agents[path]; committed {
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
	for _, path := range paths {
		if c.baseline.Work[path].Unsaved && c.putBackCopy(path, c.baseline.Copies[path]) {
			c.Replaced = slices.DeleteFunc(c.Replaced, func(r Replaced) bool { return r.Path == path })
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
	for _, list := range []*[]string{&c.Paths, &c.Shared, &c.Overlap, &c.Lost, &c.Own} {
		*list = slices.DeleteFunc(*list, func(path string) bool { return gone[path] })
	}
	c.Secrets = slices.DeleteFunc(c.Secrets, func(secret Secret) bool { return gone[secret.Path] })
	maps.DeleteFunc(c.parts, func(path string, _ git.Blob) bool { return gone[path] })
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
		below := slices.ContainsFunc(slices.Collect(git.Parents(path)), func(dir string) bool { return wanted[dir] })
		inTheWay := dirs[path] || below
		if inTheWay && !wanted[path] {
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
	paths := slices.Concat(c.Code(), c.Lost, c.Overlap)
	for path, reason := range c.LeftOut {
		if slices.Contains([]string{looksSecret, isOverlooked, isIndivisible, isUsersCopy}, reason) {
			paths = append(paths, path)
		}
	}
	return slices.DeleteFunc(keysOf(slices.Values(paths)), func(path string) bool { return !matches(path) })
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
		// git cannot stage the removal of a file that the checkpoint removes anyway.
		part, divided := c.parts[path]
		if moot := divided && part == work.Index; work.Index != work.Head && !moot {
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
		wasFile := work.Stamp.Mode.IsDir() && work.Head != git.Blob{}
		_, replaced := c.baseline.Copies[path]
		return !work.Unsaved || wasFile || replaced
	})
}

// SaveOverlap keeps the user's version of the files in which the turn changed their lines, under a ref.
func (c *Changes) SaveOverlap() (string, error) {
	snapshot := git.Snapshot{Kind: "lost", Blobs: map[string]git.Blob{}, Staged: map[string]git.Blob{}}
	for _, path := range c.Overlap {
		work := c.baseline.Work[path]
		snapshot.Blobs[path] = work.Content
		if work.Index != work.Head {
			snapshot.Staged[path] = work.Index
		}
	}
	ref, _, err := c.repo.Save(snapshot)
	return ref, err
}

// SaveWiped keeps under a ref what was saved during the turn, by whoever it was, in the files
// that are now back as they were before. It returns no ref if there are none.
func (c *Changes) SaveWiped() (paths []string, ref string, err error) {
	wiped := map[string]git.Blob{}
	changed := setOf(slices.AppendSeq(c.Code(), maps.Keys(c.LeftOut)))
	for path, sight := range c.baseline.Seen.Files {
		isGone := !stampOf(c.repo, path).exists()
		_, arrived := c.history.others[path]
		if sight.Uncommitted != (git.Blob{}) && !arrived && (isGone || !changed[path] && c.lacksSave(path)) {
			wiped[path] = sight.Uncommitted
		}
		if sight.Displaced != (git.Blob{}) {
			wiped[path] = sight.Displaced
		}
	}
	if len(wiped) == 0 {
		return nil, "", nil
	}
	ref, _, err = c.repo.Save(git.Snapshot{Kind: "lost", Blobs: wiped})
	return slices.Sorted(maps.Keys(wiped)), ref, err
}

// lacksSave reports whether a file that the turn left unchanged lacks what was last saved in it.
func (c *Changes) lacksSave(path string) bool {
	now, err := c.onDisk(path)
	return err == nil && now != c.baseline.Seen.Files[path].Uncommitted
}

// Unfinished returns the files in which the turn's work stays uncommitted, for the next baseline.
func (c *Changes) Unfinished(committed bool) (Unfinished, error) {
	paths := slices.Concat(c.Stranded, c.held())
	if !committed {
		paths = append(paths, c.Paths...)
	}
	unfinished := Unfinished{}
	for _, path := range paths {
		work, users := c.baseline.Work[path]
		if !users {
			unfinished[path] = Shared{}
			continue
		}
		left, err := c.onDisk(path)
		if err != nil {
			return nil, err
		}
		unfinished[path] = Shared{Users: work, Left: left}
	}
	return unfinished, nil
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
func (c *Changes) Restage() error { return c.restage(false) }

// restage gives the user's files their staged versions, on top of the checkpoint's if one follows.
func (c *Changes) restage(committing bool) error {
	index := map[string]git.Blob{}
	var intended []string
	for path, work := range c.baseline.Work {
		entry, dirty := c.dirty[path]
		if !dirty {
			entry = git.Entry{Path: path, Head: work.Head, Index: work.Head}
		}
		if slices.Contains(c.Lost, path) {
			continue
		}
		head := entry.Head
		if part, divided := c.parts[path]; divided && committing {
			head = part
		}
		if _, reversed := c.reversed[path]; head != work.Head && !reversed {
			var err error
			if work.Index, err = c.stagedOn(path, head); err != nil {
				return err
			}
			work.Intended = false
		}
		if entry.Index == work.Index && entry.Intended == work.Intended {
			continue
		}
		if work.Intended {
			intended = append(intended, path)
		}
		entry.Index, entry.Intended = work.Index, work.Intended
		index[path], c.dirty[path] = work.Index, entry
	}
	paths := keysOf(slices.Values(c.Stranded), slices.Values(c.held()), maps.Keys(c.LeftOut), maps.Keys(c.parts))
	for _, path := range paths {
		entry, want := c.dirty[path], c.dirty[path].Head
		if part, divided := c.parts[path]; divided && committing {
			want = part
		}
		_, users := c.baseline.Work[path]
		if entry.Index != want && (!users || slices.Contains(c.Lost, path)) {
			index[path], c.dirty[path] = want, git.Entry{Path: path, Head: entry.Head, Index: want}
		}
	}
	if err := c.repo.StageBlobs(index); err != nil {
		return err
	}
	return c.repo.Intend(intended)
}

// stagedOn returns what the user had staged of a file, on top of a version that has the turn's lines.
func (c *Changes) stagedOn(path string, head git.Blob) (git.Blob, error) {
	work := c.baseline.Work[path]
	if part, divided := c.parts[path]; divided && part == head && work.Index != work.Head {
		// From the file on disk, the lines come in the order that they have there.
		return follow(c.repo, work.Content, c.contents[path], work.Index)
	}
	return follow(c.repo, work.Head, head, work.Index)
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
