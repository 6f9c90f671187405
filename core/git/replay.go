package git

import (
	"context"
	"strings"
)

// Replay makes commits again on top of base, oldest first and without their changes
// to the paths in except, and returns the last. It moves no ref and touches no file.
// It fails with a [Conflict] where a commit needs what base lacks.
func (r *Repo) Replay(base string, commits []Commit, except []string) (tip string, err error) {
	tip = base
	for _, c := range commits {
		tree, err := r.applied(tip, Range{From: c.Parent(), To: c.ID}, except)
		if err != nil {
			return "", err
		}
		tip, err = r.recommit(c, tree, tip)
		if err != nil {
			return "", err
		}
	}
	return tip, nil
}

// applied returns the tree of a commit with the changes of a range made to it.
func (r *Repo) applied(commit string, span Range, except []string) (tree string, err error) {
	args := []string{"diff-tree", "--patch", "--binary", "--full-index", span.From, span.To, "--", "."}
	for _, path := range except {
		args = append(args, ":(exclude,literal)"+path)
	}
	patch, err := r.git(args...).output(context.Background())
	if err != nil {
		return "", err
	}
	err = r.withScratchIndex(func(index string) error {
		if err := r.git("read-tree", commit).on(index).run(); err != nil {
			return err
		}
		if patch != "" {
			err = r.git("apply", "--cached", "--3way", "--whitespace=nowarn").on(index).reading([]byte(patch)).run()
		}
		if saidNo(err) {
			// git apply leaves no trace of a conflict over adding or removing a file, so there may be no path.
			paths, _ := r.unmerged(index)
			return &Conflict{Paths: paths}
		}
		if err == nil {
			tree, err = r.git("write-tree").on(index).text()
		}
		return err
	})
	return tree, err
}

// recommit keeps a commit's author, date and message.
func (r *Repo) recommit(c Commit, tree, parent string) (string, error) {
	author, err := r.Log("-1", "--format=%an%n%ae%n%aI", c.ID, "--")
	if err != nil {
		return "", err
	}
	who := strings.Split(author, "\n")
	args := []string{"commit-tree", tree, "-p", parent}
	if r.IsOn("commit.gpgSign") {
		args = append(args, "--gpg-sign")
	}
	return r.committing(true, args...).
		with("GIT_AUTHOR_NAME="+who[0], "GIT_AUTHOR_EMAIL="+who[1], "GIT_AUTHOR_DATE="+who[2]).
		reading([]byte(c.Message)).text()
}
