package git

import (
	"os"
	"path/filepath"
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

// Shallow reports whether the clone lacks older history.
func (r *Repo) Shallow() bool {
	_, err := os.Lstat(filepath.Join(r.CommonDir, "shallow"))
	return err == nil
}
