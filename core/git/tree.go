package git

import (
	"cmp"
	"context"
)

// withIndexOf lends a scratch index that holds a commit's files.
func (r *Repo) withIndexOf(commit string, use func(index string) error) error {
	return r.withScratchIndex(func(index string) error {
		if err := r.git("read-tree", commit).on(index).run(); err != nil {
			return err
		}
		return use(index)
	})
}

func (r *Repo) writeTree(index string) (string, error) { return r.git("write-tree").on(index).text() }

// treeWith returns the tree of a commit with other versions of some files.
func (r *Repo) treeWith(commit string, blobs map[string]Blob) (tree string, err error) {
	err = r.withIndexOf(commit, func(index string) error {
		if err := r.stageBlobs(index, blobs); err != nil {
			return err
		}
		tree, err = r.writeTree(index)
		return err
	})
	return tree, err
}

// treePatched returns the tree of a commit with the changes between two others made to it, but for some paths.
// Its [Conflict] lacks the files that were added or removed, of which git apply leaves no trace.
func (r *Repo) treePatched(commit, from, to string, except ...string) (tree string, err error) {
	args := []string{"diff-tree", "--patch", "--binary", "--full-index", from, to, "--", "."}
	for _, path := range except {
		args = append(args, ":(exclude,literal)"+path)
	}
	patch, err := r.git(args...).output(context.Background())
	if err != nil {
		return "", err
	}
	err = r.withIndexOf(commit, func(index string) error {
		if patch != "" {
			err = r.git("apply", "--cached", "--3way", "--whitespace=nowarn").on(index).reading([]byte(patch)).run()
		}
		if saidNo(err) {
			paths, err := r.unmerged(index)
			return cmp.Or[error](err, &Conflict{Paths: paths})
		}
		if err == nil {
			tree, err = r.writeTree(index)
		}
		return err
	})
	return tree, err
}

// commitAsUser commits a tree, with no hook and under no ref. author is the variables that name another author.
func (r *Repo) commitAsUser(tree, message string, parents []string, author ...string) (string, error) {
	args := []string{"commit-tree", tree}
	// Unlike commit, commit-tree does not read this setting.
	if r.IsOn("commit.gpgSign") {
		args = append(args, "--gpg-sign")
	}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return r.committing(false, args...).with(author...).reading([]byte(message)).text()
}
