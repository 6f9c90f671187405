package git

import (
	"strings"
)

// Replay makes commits again on top of base, oldest first and without their changes
// to the paths in except, and returns the last. It moves no ref and touches no file.
// It fails with a [Conflict] where a commit needs what base lacks.
func (r *Repo) Replay(base string, commits []Commit, except []string) (tip string, err error) {
	tip = base
	for _, c := range commits {
		tree, err := r.treePatched(tip, c.Parent(), c.ID, except...)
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

// recommit keeps a commit's author, date and message.
func (r *Repo) recommit(c Commit, tree, parent string) (string, error) {
	format := "--format=GIT_AUTHOR_NAME=%an%nGIT_AUTHOR_EMAIL=%ae%nGIT_AUTHOR_DATE=%aI"
	author, err := r.log("-1", format, c.ID, "--").text()
	if err != nil {
		return "", err
	}
	return r.commitAsUser(tree, c.Message, []string{parent}, strings.Split(author, "\n")...)
}
