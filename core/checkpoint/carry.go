package checkpoint

import (
	"bytes"
	"errors"
	"slices"

	"goal/core/git"
	"goal/core/text"
)

// carried is a version of a file with an edit that was made to another.
type carried struct {
	version git.Blob
	// overlap is set where the edit changed or undid what the two differed in.
	overlap bool
	// indivisible is set for a file that has no lines. The edit was then not made.
	indivisible bool
	// added counts the lines that the version has gained, where lines were compared.
	added int
}

func (c carried) isClean() bool { return !c.overlap && !c.indivisible }

// carry makes in onto the edit that turns from into to. It is how the turn's change gets
// from the user's version to HEAD's, and anyone's change to a version that is not on disk.
func carry(repo *git.Repo, from, to, onto git.Blob) (carried, error) {
	switch from {
	case to:
		return carried{version: onto}, nil
	case onto:
		return carried{version: to}, nil
	}
	isNew := onto == git.Blob{}
	if to == onto || !from.IsFile() || !to.IsFile() || !onto.IsFile() && !isNew {
		return carried{version: to, overlap: true}, nil
	}
	mode := onto.Mode
	if isNew || to.Mode != from.Mode {
		mode = to.Mode
	}
	switch {
	case from.ID == to.ID && isNew:
		return carried{}, nil
	case from.ID == to.ID:
		return carried{version: git.Blob{Mode: mode, ID: onto.ID}}, nil
	case from.ID == onto.ID:
		return carried{version: git.Blob{Mode: mode, ID: to.ID}}, nil
	}
	before, beforeErr := repo.Read(from)
	after, afterErr := repo.Read(to)
	other, otherErr := repo.Read(onto)
	if err := errors.Join(beforeErr, afterErr, otherErr); err != nil {
		return carried{}, err
	}
	if !hasLines(before) || !hasLines(after) || !hasLines(other) {
		return carried{version: onto, indivisible: true}, nil
	}
	content, overlap := carryLines(before, after, other)
	if isNew && len(content) == 0 {
		return carried{overlap: overlap}, nil
	}
	version, err := repo.Write(mode, content)
	had := setOf(splitLines(other))
	added := slices.DeleteFunc(splitLines(content), func(line string) bool { return had[line] })
	return carried{version: version, overlap: overlap, added: len(added)}, err
}

// batch has the versions of any number of files read and written by the same two processes, until end is called.
func (c *Changes) batch() (end func()) {
	plain := c.repo
	batched, endBatch := plain.Batched()
	c.repo = batched
	return func() {
		c.repo = plain
		endBatch()
	}
}

func hasLines(content []byte) bool {
	isPointer := bytes.HasPrefix(content, []byte("version https://git-lfs"))
	return len(content) <= largestSaved && !isPointer && !text.IsBinary(content)
}

// follow is [carry] for a version that has to follow an edit. One without lines is replaced.
func follow(repo *git.Repo, from, to, onto git.Blob) (git.Blob, error) {
	c, err := carry(repo, from, to, onto)
	if c.indivisible {
		return to, err
	}
	return c.version, err
}
