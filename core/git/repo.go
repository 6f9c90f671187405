// Package git is the only code that touches a repository. The git binary does
// everything that involves the index or the work tree, so that hooks, filters
// and signing behave as the user set them up; go-git reads history.
package git

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
)

// ErrNoRepository means that a directory is not inside a git work tree.
var ErrNoRepository = errors.New("this is not a git repository: run `git init`, or change to your project")

// Repo is one work tree of a repository.
type Repo struct {
	// Root is the top of the work tree.
	Root string
	// Dir is this work tree's git directory, and CommonDir the one all share.
	Dir, CommonDir string
	// Unattended is set for a work tree that goal has made for itself.
	Unattended bool
	// Prepare, if set, is called on each git process before it starts.
	Prepare func(*exec.Cmd)

	hooks     func() hooks
	committer func() string
	// disregarded is sorted.
	disregarded *atomic.Pointer[[]string]
	// monitored is set while a [Monitor] is in use.
	monitored *atomic.Bool
	// hooksAt is the hooks directory as it was on opening. borrowedHooks is
	// another work tree's, for one that has none.
	hooksAt, borrowedHooks string
	// batch is set in what [Repo.Batched] returns.
	batch *batch
}

// Open finds the work tree that holds dir.
func Open(dir string) (*Repo, error) {
	probe := &Repo{Root: dir}
	out, err := probe.git("rev-parse", "--git-path", "hooks", "--show-prefix",
		"--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir").text()
	var failure *Error
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return nil, errors.New("git is not on PATH: install git 2.32 or later")
	case errors.As(err, &failure) && strings.Contains(failure.Output, "not a git repository"):
		return nil, ErrNoRepository
	case err != nil:
		return nil, err
	}
	paths := strings.Split(out, "\n")
	if len(paths) != 5 {
		return nil, fmt.Errorf("git described this repository as %q: goal needs git 2.32 or later", out)
	}
	r := &Repo{Root: filepath.Clean(paths[2]), Dir: filepath.Clean(paths[3]), CommonDir: filepath.Clean(paths[4])}
	r.disregarded, r.monitored = new(atomic.Pointer[[]string]), new(atomic.Bool)
	r.dropInherited()
	// git fails to make this path absolute where it leads through a file, as .git/hooks does in a linked work tree.
	r.hooksAt = resolve(r.Abs(paths[1]), paths[0])
	r.hooks = sync.OnceValue(func() hooks { return r.findHooks(r.hooksAt) })
	r.committer = sync.OnceValue(r.findCommitter)
	return r, nil
}

// dropInherited takes out of this process's environment what a hook or an alias
// of git's leaves there, which would point every other work tree at this one.
func (r *Repo) dropInherited() {
	names := []string{
		"GIT_INDEX_FILE", "GIT_PREFIX", "GIT_DIFF_OPTS",
		"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS",
	}
	if os.Getenv("GIT_DIR")+os.Getenv("GIT_WORK_TREE") != "" {
		// Where only they lead to the repository, they must stay.
		found, err := r.git("rev-parse", "--resolve-git-dir", r.Abs(".git")).text()
		if err == nil && filepath.Clean(found) == r.Dir {
			names = append(names, "GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR")
		}
	}
	for _, name := range names {
		_ = os.Unsetenv(name) // The name is valid.
	}
}

// Init makes a new repository in dir.
func Init(dir string) (*Repo, error) {
	if err := (&Repo{Root: dir}).git("init", "--quiet", "--initial-branch=main").run(); err != nil {
		return nil, err
	}
	return Open(dir)
}

// Version returns the version of the git binary.
func Version() (string, error) {
	out, err := (&Repo{}).git("version").text()
	return strings.TrimPrefix(out, "git version "), err
}

func (r *Repo) usesReftable() bool {
	_, err := os.Lstat(filepath.Join(r.CommonDir, "reftable"))
	return err == nil
}

// Config returns a setting's value, or "" when it has none.
func (r *Repo) Config(key string) string {
	value, _ := r.git("config", "--get", key).text() // git fails for a key that is not set.
	return value
}

// IsOn reports whether a setting is true, in any of git's spellings.
func (r *Repo) IsOn(key string) bool {
	value, _ := r.git("config", "--type=bool", "--get", key).text() // git fails for a key that is not set.
	return value == "true"
}
