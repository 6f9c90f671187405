package git

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// AddWorktree checks out a branch in dir, making it from HEAD if it is new.
func (r *Repo) AddWorktree(dir, branch string) error {
	// --force takes over the entry of a work tree that was deleted by hand.
	args := []string{"worktree", "add", "--quiet", "--force", dir, branch}
	if r.Resolve("refs/heads/"+branch) == "" {
		args = []string{"worktree", "add", "--quiet", "--force", "--no-track", "-b", branch, dir, "HEAD"}
	}
	return r.git(args...).with(r.identity()...).run()
}

// WorktreeName is git's name for a linked work tree.
func (r *Repo) WorktreeName() string { return filepath.Base(r.Dir) }

// WorktreeDir is the git directory of the linked work tree that has a name.
func (r *Repo) WorktreeDir(name string) string { return filepath.Join(r.CommonDir, "worktrees", name) }

// linkIn reads a file by which a work tree and its git directory point at each other.
func linkIn(file string) string {
	content, err := os.ReadFile(file)
	target := filepath.FromSlash(strings.TrimPrefix(strings.TrimSpace(string(content)), "gitdir: "))
	if err != nil || target == "" {
		return ""
	}
	return resolve(filepath.Dir(file), target)
}

// Disowns reports whether dir is a work tree of another repository, such as the one that this was copied from.
func (r *Repo) Disowns(dir string) bool {
	link := linkIn(filepath.Join(dir, ".git"))
	if _, err := os.Stat(link); err != nil {
		return false
	}
	theirs, _ := os.Stat(filepath.Dir(filepath.Dir(link))) // It holds link.
	ours, err := os.Stat(r.CommonDir)
	return err == nil && !os.SameFile(theirs, ours)
}

// ForgetWorktree deletes what git keeps about a work tree that was in dir, in
// whatever state a kill has left that. git's own prune would also take the user's.
func (r *Repo) ForgetWorktree(dir string) error {
	parent := filepath.Join(r.CommonDir, "worktrees")
	entries, _ := os.ReadDir(parent) // No directory means no work trees.
	for _, entry := range entries {
		gitDir := filepath.Join(parent, entry.Name())
		if linkIn(filepath.Join(gitDir, "gitdir")) != filepath.Join(dir, ".git") {
			continue
		}
		// Half of it would still count as a work tree, so it first leaves in one step.
		gone := filepath.Join(r.Dir, "goal", "scratch", "worktree-"+entry.Name())
		err := errors.Join(os.RemoveAll(gone), os.MkdirAll(filepath.Dir(gone), 0o700), os.Rename(gitDir, gone))
		return errors.Join(err, os.RemoveAll(gone))
	}
	return nil
}

// Removable says why a work tree must stay although nothing in it is uncommitted, if it must.
func (r *Repo) Removable() error {
	if _, err := os.Lstat(filepath.Join(r.Dir, "locked")); !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is locked: `git worktree unlock` it first", r.Root)
	}
	tracked, err := r.Tracked()
	for path, b := range tracked {
		if b.Mode != ModeSubmodule {
			continue
		}
		if _, err := r.Lstat(path + "/.git"); err == nil {
			return fmt.Errorf("%s may hold the only copy of commits: push them, then `git worktree remove --force %s`",
				r.Abs(path), r.Root)
		}
	}
	return err
}

// Switch moves the work tree to a branch, or to a commit with HEAD detached.
func (r *Repo) Switch(to Head) error {
	target := []string{"--discard-changes", to.Branch}
	if to.Branch == "" {
		target = []string{"--detach", to.Commit}
		unmark, err := r.markMerge(to.Commit)
		if err != nil {
			return err
		}
		defer unmark()
	}
	args := append([]string{"switch", "--quiet", "--no-recurse-submodules"}, target...)
	err := r.git(args...).with(r.identity()...).run()
	// A post-checkout hook sets the exit status, but cannot undo the move.
	head, _ := r.Head()
	moved := head.Branch == to.Branch && (to.Branch != "" || head.Commit == to.Commit)
	if moved && saidNo(err) {
		return nil
	}
	return err
}
