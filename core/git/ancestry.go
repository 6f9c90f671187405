package git

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
)

// Descends reports whether ancestor is in the history of commit. No commit at
// all is in every history.
func (r *Repo) Descends(commit, ancestor string) (bool, error) {
	if ancestor == "" || commit == "" {
		return ancestor == "", nil
	}
	return r.git("merge-base", "--is-ancestor", ancestor, commit).answer()
}

// mergeBase returns the latest commit that two have in common.
func (r *Repo) mergeBase(one, other string) (string, error) {
	base, err := r.git("merge-base", one, other).text()
	if saidNo(err) {
		return "", errors.New("the branches have no history in common")
	}
	return base, err
}

// MergeBases lists the last commits that HEAD and another have in common.
func (r *Repo) MergeBases(other string) ([]string, error) {
	bases, err := r.git("merge-base", "--all", "HEAD", other).text()
	if saidNo(err) {
		return nil, nil
	}
	return strings.Fields(bases), err
}

// MadeAfresh reports whether head has commits that another lacks, and no other branch has any of them.
func (r *Repo) MadeAfresh(head Head, other string) bool {
	count := func(others ...string) string {
		args := append([]string{"rev-list", "--count", head.Commit, "--not", other}, others...)
		count, _ := r.git(args...).text() // It fails for no commit.
		return cmp.Or(count, "0")
	}
	all := count("--")
	return all != "0" && all == count("--remotes", "--exclude="+head.Branch, "--branches", "--")
}

// Distance counts the commits after from up to to, along first parents.
func (r *Repo) Distance(from, to string) (int, error) {
	out, err := r.git("rev-list", "--count", "--first-parent", between(from, to), "--").text()
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(out)
}

// Pushed reports whether any remote branch that this clone knows of has a commit.
func (r *Repo) Pushed(commit string) (bool, error) {
	out, err := r.git("for-each-ref", "--count=1", "--contains", commit, "refs/remotes").text()
	return out != "", err
}

// Unpublished returns the commits after from, up to to, that no remote branch is known to have.
func (r *Repo) Unpublished(from, to string) ([]string, error) {
	out, err := r.git("rev-list", between(from, to), "--not", "--remotes", "--").text()
	return strings.Fields(out), err
}

// between names the commits that to has and from, which may be empty, lacks.
func between(from, to string) string {
	if from == "" {
		return to
	}
	return from + ".." + to
}
