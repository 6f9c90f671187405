package git

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Commit is one commit of the history.
type Commit struct {
	ID      string
	Parents []string
	// Time is when it was committed, and Authored when it was first made.
	Time, Authored time.Time
	Message        string
}

// Parent returns the first parent, or "" for a commit that has none.
func (c Commit) Parent() string {
	if len(c.Parents) == 0 {
		return ""
	}
	return c.Parents[0]
}

// reader is the reads that go-git does where it can, and git everywhere else.
type reader interface {
	head() (Head, error)
	// walk visits a commit and its ancestors, newest first, until visit returns false.
	walk(from string, visit func(Commit) bool) error
	// top lists the top level of a commit's tree.
	top(commit string) (map[string]Blob, error)
}

// Head says where the work tree stands.
func (r *Repo) Head() (Head, error) { return r.refReader().head() }

// Walk visits a commit and its ancestors, newest first, until visit returns
// false. In a shallow clone it ends where the history does.
func (r *Repo) Walk(from string, visit func(Commit) bool) error {
	if from == "" {
		return nil
	}
	return r.reader().walk(from, visit)
}

// Top lists the files and directories at the top of a commit's tree.
func (r *Repo) Top(commit string) (map[string]Blob, error) {
	if commit == "" {
		return map[string]Blob{}, nil
	}
	return r.reader().top(commit)
}

// Resolve returns the commit that a name stands for, or "" when this clone has none.
func (r *Repo) Resolve(name string) string {
	// It fails for an unknown name.
	id, _ := r.git("rev-parse", "--quiet", "--verify", "--end-of-options", name+"^{commit}").text()
	return id
}

// ResolveEach is [Repo.Resolve] for many names, with one process.
func (r *Repo) ResolveEach(names []string) (map[string]string, error) {
	var questions []byte
	for _, name := range names {
		questions = append(questions, name+"^{commit}\n"...)
	}
	answers, err := r.git("cat-file", "--batch-check=%(objectname)").reading(questions).text()
	if err != nil || len(names) == 0 {
		return nil, err
	}
	ids := make(map[string]string, len(names))
	for i, answer := range strings.SplitN(answers, "\n", len(names)) {
		if !strings.Contains(answer, " ") { // Otherwise it says why there is none.
			ids[names[i]] = answer
		}
	}
	return ids, nil
}

// Descends reports whether ancestor is in the history of commit. No commit at
// all is in every history.
func (r *Repo) Descends(commit, ancestor string) (bool, error) {
	if ancestor == "" || commit == "" {
		return ancestor == "", nil
	}
	err := r.git("merge-base", "--is-ancestor", ancestor, commit).run()
	if saidNo(err) {
		return false, nil
	}
	return err == nil, err
}

// FileAtFork returns a file as it was where a commit's history left HEAD's, or nil.
func (r *Repo) FileAtFork(other, path string) []byte {
	base, err := r.git("merge-base", "HEAD", other).text()
	if err != nil {
		return nil
	}
	return r.content(base + ":" + path)
}

// content returns the file that a name such as COMMIT:PATH stands for, or nil.
func (r *Repo) content(name string) []byte {
	content, err := r.git("cat-file", "blob", name).output(context.Background())
	if err != nil {
		return nil
	}
	return []byte(content)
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
	args := []string{"rev-list", "--count", "--first-parent", to}
	if from != "" {
		args = append(args, "^"+from)
	}
	out, err := r.git(append(args, "--")...).text()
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

// Log returns the output of git log with these arguments, as a person would see it.
func (r *Repo) Log(args ...string) (string, error) {
	return r.git(append([]string{"log", "--no-show-signature", "--encoding=UTF-8"}, args...)...).text()
}

func branchOf(ref string) string { return strings.TrimPrefix(ref, "refs/heads/") }

// Shallow reports whether the clone lacks older history.
func (r *Repo) Shallow() bool {
	_, err := os.Lstat(filepath.Join(r.CommonDir, "shallow"))
	return err == nil
}

// FileBeforeRemoval returns a file as it was before HEAD's history last removed it, or nil.
func (r *Repo) FileBeforeRemoval(path string) []byte {
	removal, err := r.Log("-1", "--format=%H", "--diff-filter=D", "--no-renames", "--", path)
	if err != nil || removal == "" {
		return nil
	}
	return r.content(removal + "^:" + path)
}
