package remote

import "goal/core/git"

// Branch is the branch that is checked out or, on a detached HEAD, the one that CI names. It may be empty.
func Branch(repo *git.Repo) string {
	if head, err := repo.Head(); err == nil && head.Branch != "" {
		return head.Branch
	}
	return branchFromCI()
}
