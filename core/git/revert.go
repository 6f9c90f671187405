package git

import (
	"cmp"
	"errors"
	"strings"
)

// Reverted works out, without changing anything, which files of HEAD change when
// a range is undone.
func (r *Repo) Reverted(span Range) ([]Change, error) {
	parent, err := r.orEmptyTree(span.From)
	if err != nil {
		return nil, err
	}
	tree, err := r.treePatched("HEAD", span.To, parent, span.Except)
	if conflict, is := errors.AsType[*Conflict](err); is && len(conflict.Paths) == 0 {
		return nil, r.changedSince(span)
	}
	if err != nil {
		return nil, err
	}
	return r.Changes("HEAD", tree)
}

// changedSince returns a [Conflict] in the files of a range that later commits have changed again.
func (r *Repo) changedSince(span Range) error {
	var paths []string
	made, err := r.Changes(span.From, span.To)
	since, sinceErr := r.Changes(span.To, "HEAD")
	later := After(since)
	for _, change := range made {
		if _, changed := later[change.Path]; changed && !strings.HasPrefix(change.Path, span.Except+"/") {
			paths = append(paths, change.Path)
		}
	}
	return cmp.Or[error](err, sinceErr, &Conflict{Paths: paths})
}
