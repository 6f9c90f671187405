package checkpoint

import (
	"maps"
	"slices"

	"goal/core/git"
)

// divide sorts each changed path by whose the change is.
func (c *Changes) divide() error {
	defer c.batch()()
	b := c.baseline
	touched, err := c.touched()
	if err != nil {
		return err
	}
	if err := c.concedeLater(touched); err != nil {
		return err
	}
	later := setOf(c.Later)
	if err := c.storeMixed(touched); err != nil {
		return err
	}
	for _, path := range keysOf(maps.Keys(c.dirty), maps.Keys(b.Work), maps.Keys(c.history.agents)) {
		_, users := b.Work[path]
		_, dirty := c.dirty[path]
		switch {
		case IsOwn(path):
			c.Own = append(c.Own, path)
		case users && (touched[path] || c.Committed(path)):
			err = c.divideShared(path)
		case dirty && !users && !later[path]:
			err = c.take(path)
		}
		if err != nil {
			return err
		}
		if b.Seen.Conceded[path] && users {
			c.Conceded = append(c.Conceded, path)
		}
	}
	for _, path := range c.submodules {
		if !b.Submodules[path] {
			c.Stranded = append(c.Stranded, path)
		}
	}
	return nil
}

// touched returns the user's files whose content is no longer theirs.
func (c *Changes) touched() (map[string]bool, error) {
	b, touched := c.baseline, map[string]bool{}
	var doubtful []string
	for path, work := range b.Work {
		now := c.scanned(path)
		recent := work.Stamp.Modified > b.At.Add(-coarsestClock).UnixNano()
		switch copied, hasCopy := b.Copies[path]; {
		case work.Content.Mode == git.ModeSubmodule:
			doubtful = append(doubtful, path)
		case now.Mode.IsDir() && work.Stamp.Mode.IsDir():
		case work.Unsaved:
			untouched := now.is(work.Stamp) || hasCopy && copied.holds(c.repo, path)
			touched[path] = !untouched
		case !now.exists(), now.Mode.IsDir():
			touched[path] = work.Content != git.Blob{} || now.Mode.IsDir()
		case !now.is(work.Stamp), recent, work.Derived:
			doubtful = append(doubtful, path)
		}
	}
	contents, err := c.repo.Hash(doubtful)
	for _, path := range doubtful {
		touched[path] = contents[path] != b.Work[path].Content
	}
	return touched, err
}

// onDisk stores the work tree's version of a path.
func (c *Changes) onDisk(path string) (git.Blob, error) {
	if _, stored := c.contents[path]; !stored {
		if err := c.store([]string{path}); err != nil {
			return git.Blob{}, err
		}
	}
	return c.contents[path], nil
}

func (c *Changes) store(paths []string) error {
	files := slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		file := stampOf(c.repo, path)
		return !file.exists() || file.Mode.IsDir() && !isRepository(c.repo, path)
	})
	contents, err := c.repo.StoreFiles(files)
	for _, path := range paths {
		c.contents[path] = contents[path]
	}
	return err
}

// storeMixed stores, all at once, the user's files that were touched and the new ones that may have come from theirs.
func (c *Changes) storeMixed(touched map[string]bool) error {
	var paths []string
	for path := range c.dirty {
		work, users := c.baseline.Work[path]
		isShared := touched[path] && !work.Unsaved && !work.Overlooked && c.stamps[path].Mode.IsRegular()
		isNew := !users && !IsOwn(path) && c.usersWork(path).Head == git.Blob{}
		mayBeCopy := isNew && len(c.sources().byID) > 0 && !hasSecretName(path)
		if (isShared || mayBeCopy) && canBeSaved(c.repo, path, c.stamps[path]) {
			paths = append(paths, path)
		}
	}
	return c.store(paths)
}

// divideShared deals with a file of the user's that the turn has changed.
func (c *Changes) divideShared(path string) error {
	work := c.baseline.Work[path]
	entry, dirty := c.dirty[path]
	file := stampOf(c.repo, path)
	isThere := file.exists() && (!file.Mode.IsDir() || work.Stamp.Mode.IsDir())
	switch {
	case work.Overlooked && isThere && !dirty:
		c.LeftOut[path] = isOverlooked
		return nil
	case !dirty && !c.Committed(path):
		// A new file that is still there, though git no longer lists it, has been ignored.
		if work.Head != (git.Blob{}) || !isThere {
			c.Lost = append(c.Lost, path)
		}
		return nil
	case isThere && (work.Unsaved || file.Size > largestFile || file.Mode.IsRegular() && !isReadable(c.repo, path)):
		c.LeftOut[path] = isIndivisible
		return nil
	}
	now, err := c.onDisk(path)
	if err != nil {
		return err
	}
	p, err := c.partOf(path, now)
	if err != nil {
		return err
	}
	switch {
	case !isThere && work.Stamp.exists(), now == work.Head:
		c.Lost = append(c.Lost, path)
	case p.overlap, p.indivisible:
		c.Overlap = append(c.Overlap, path)
	}
	if !dirty {
		entry = git.Entry{Path: path, Head: now, Index: now}
		c.dirty[path] = entry
	}
	return c.takePart(entry, p)
}

// take deals with a changed file in which the user had no work.
func (c *Changes) take(path string) error {
	entry := c.dirty[path]
	if entry.Head == (git.Blob{}) {
		reason := unfit(c.repo, path)
		switch {
		case c.baseline.wasIgnored(c.repo, path):
			c.LeftOut[path] = wasIgnored
			return nil
		case reason == isNested && stampOf(c.repo, path+"/.git").Mode.IsDir():
			c.Stranded = append(c.Stranded, path)
			return nil
		case reason != "" && !c.wasMoved(path):
			c.LeftOut[path] = reason
			return nil
		}
	}
	if now := c.contents[path]; now != (git.Blob{}) {
		p, err := c.partOf(path, now)
		if err != nil {
			return err
		}
		if p.mixed {
			return c.takePart(entry, p)
		}
	}
	if !c.holdBack(path, readFile(c.repo, path)) {
		c.Paths = append(c.Paths, path)
	}
	return nil
}

// wasMoved reports whether a new file has the committed content of one that the turn changed or
// removed. It brings nothing new, and to leave it out would delete it from the project.
func (c *Changes) wasMoved(path string) bool {
	contents, _ := c.repo.Hash([]string{path}) // What cannot be read is not known to be committed.
	for _, entry := range c.dirty {
		if entry.Head.IsFile() && entry.Head.ID == contents[path].ID {
			return true
		}
	}
	return false
}

func (c *Changes) takePart(entry git.Entry, p part) error {
	path := entry.Path
	if p.leftOut != "" {
		c.LeftOut[path] = p.leftOut
		return nil
	}
	if p.version.IsFile() && p.version != entry.Head {
		content, err := c.repo.Read(p.version)
		if err != nil {
			return err
		}
		if entry.Head == (git.Blob{}) && isSecretFile(path, content) {
			c.LeftOut[path] = looksSecret
			return nil
		}
		if c.holdBack(path, content) {
			return nil
		}
	}
	c.parts[path] = p.version
	if p.version != entry.Head {
		c.Paths = append(c.Paths, path)
	}
	if p.version != c.usersWork(path).Head && p.version != (git.Blob{}) && p.version != c.contents[path] {
		c.Shared = append(c.Shared, path)
	}
	return nil
}

// holdBack reports whether a file has a secret in it, and notes where.
func (c *Changes) holdBack(path string, content []byte) bool {
	found := c.findSecrets(path, content)
	c.Secrets = append(c.Secrets, found...)
	return len(found) > 0
}
