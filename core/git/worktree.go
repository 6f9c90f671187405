package git

// AddWorktree checks out a branch in dir, making it from HEAD if it is new.
func (r *Repo) AddWorktree(dir, branch string) error {
	// --force takes over the entry of a work tree that was deleted by hand.
	args := []string{"worktree", "add", "--quiet", "--force", dir, branch}
	if r.Resolve("refs/heads/"+branch) == "" {
		args = []string{"worktree", "add", "--quiet", "--force", "--no-track", "-b", branch, dir, "HEAD"}
	}
	return r.git(args...).with(r.identity()...).run()
}

// RemoveWorktree removes a work tree and its branch. git refuses if it holds uncommitted work.
func (r *Repo) RemoveWorktree(dir, branch string) error {
	if err := r.git("-c", "status.showUntrackedFiles=normal", "worktree", "remove", dir).run(); err != nil {
		return err
	}
	return r.git("branch", "--quiet", "-D", branch).run()
}

// Switch moves the work tree to a branch, or to a commit with HEAD detached.
func (r *Repo) Switch(to Head) error {
	target := []string{"--detach", to.Commit}
	if to.Branch != "" {
		target = []string{"--discard-changes", to.Branch}
	}
	err := r.git(append([]string{"switch", "--quiet", "--no-recurse-submodules"}, target...)...).with(r.identity()...).run()
	// A post-checkout hook sets the exit status, but cannot undo the move.
	if head, _ := r.Head(); err != nil && head.Branch == to.Branch && (to.Branch != "" || head.Commit == to.Commit) && saidNo(err) {
		return nil
	}
	return err
}
