package git

import (
	"cmp"
	"context"
	"strings"
)

// Reverted works out, without changing anything, which files of HEAD change when
// a range is undone.
func (r *Repo) Reverted(span Range) (changes []Change, err error) {
	parent, err := r.orEmptyTree(span.From)
	if err != nil {
		return nil, err
	}
	patch, err := r.git("diff-tree", "--patch", "--binary", "--full-index", span.To, parent, "--", ".",
		":(exclude)"+span.Except).output(context.Background())
	if err != nil || patch == "" {
		return nil, err
	}
	err = r.withScratchIndex(func(index string) error {
		if err := r.git("read-tree", "HEAD").on(index).run(); err != nil {
			return err
		}
		apply := r.git("apply", "--cached", "--3way", "--whitespace=nowarn").on(index)
		if err := apply.reading([]byte(patch)).run(); saidNo(err) {
			return r.revertConflict(span, index)
		} else if err != nil {
			return err
		}
		tree, err := r.git("write-tree").on(index).text()
		if err == nil {
			changes, err = r.Changes("HEAD", tree)
		}
		return err
	})
	return changes, err
}

// revertConflict names the files that kept a range from being undone in an index.
func (r *Repo) revertConflict(span Range, index string) error {
	paths, err := r.unmerged(index)
	if err != nil || len(paths) > 0 {
		return cmp.Or[error](err, &Conflict{Paths: paths})
	}
	// git apply leaves no trace of a conflict over adding or removing a file.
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
