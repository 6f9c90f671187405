package checkpoint

import "goal/core/git"

// part is the turn's part of one version of a file: the version that a commit may hold.
type part struct {
	carried
	// mixed is set when the version was made from work of the user's.
	mixed bool
	// leftOut is why the turn has no part in it, if there is more to say than that.
	leftOut string
}

// partOf is the one rule of whose a change is, for the files on disk and for the agent's own
// commits alike: the turn's part is what differs from the user's version, made to HEAD's.
func (c *Changes) partOf(path string, version git.Blob) (part, error) {
	b := c.baseline
	work, users := b.Work[path]
	isNew := version != git.Blob{} && c.usersWork(path).Head == git.Blob{}
	switch {
	case IsOwn(path):
		return part{carried: carried{version: version}}, nil
	case work.Unsaved && (version != git.Blob{} || work.Head == git.Blob{}):
		return part{carried: carried{version: work.Head}, mixed: true, leftOut: isIndivisible}, nil
	case work.Unsaved:
		return part{mixed: true}, nil
	case !users && isNew && b.wasIgnored(c.repo, path):
		return part{leftOut: wasIgnored}, nil
	case !users && isNew:
		return c.partOfNew(version)
	case !users:
		return part{carried: carried{version: version}}, nil
	}
	return c.partAgainst(work, version)
}

func (c *Changes) partAgainst(work Work, version git.Blob) (part, error) {
	best, err := carry(c.repo, work.Content, version, work.Head)
	if err != nil {
		return part{}, err
	}
	// What lacks some of the user's lines may come from another version of theirs: a plain
	// `git commit` takes the staged one. That which leaves least to the turn is the likeliest.
	for _, from := range []git.Blob{work.Index, work.First} {
		if best.isClean() || !from.IsFile() || from == work.Head {
			continue
		}
		other, err := carry(c.repo, from, version, work.Head)
		if err != nil {
			return part{}, err
		}
		isCloser := !other.indivisible && other.added < best.added
		if isCloser || from == version {
			best = other
			best.overlap = true
		}
	}
	p := part{carried: best, mixed: true}
	if p.indivisible {
		p.leftOut = isIndivisible
	}
	return p, nil
}

// partOfNew looks for the user's work in a new file: a copy of one of theirs, or one that has been moved.
func (c *Changes) partOfNew(version git.Blob) (part, error) {
	source, err := c.sourceOf(version)
	if err != nil || source == (Work{}) {
		return part{carried: carried{version: version}}, err
	}
	p, err := c.partAgainst(source, version)
	if p.version == (git.Blob{}) {
		p.leftOut = isUsersCopy
	}
	return p, err
}

// usersWork returns the user's version of any path, which is HEAD's where they have no work.
func (c *Changes) usersWork(path string) Work {
	if work, users := c.baseline.Work[path]; users {
		return work
	}
	head := c.dirty[path].Head
	if change, committed := c.history.agents[path]; committed {
		head = change.Old
	}
	return Work{Head: head, Index: head, Content: head}
}
