package git

import (
	"cmp"
	"fmt"
	"os"
	"strings"
)

// findCommitter returns the user's name, or "" where nobody has said who they are, as in CI.
func (r *Repo) findCommitter() string {
	// Only a host name that git would make up for an address counts as none.
	strict := fmt.Sprint("user.useConfigOnly=", os.Getenv("EMAIL") == "")
	ident, _ := r.git("-c", strict, "var", "GIT_COMMITTER_IDENT").text() // It fails where there is none.
	name, _, _ := strings.Cut(ident, " <")
	return name
}

// HasIdentity reports whether commits will carry the user's name.
func (r *Repo) HasIdentity() bool { return r.committer() != "" }

// identity returns the environment that lets git commit without one.
func (r *Repo) identity() []string {
	if r.HasIdentity() {
		return nil
	}
	return []string{
		"GIT_AUTHOR_NAME=goal", "GIT_AUTHOR_EMAIL=goal@localhost",
		"GIT_COMMITTER_NAME=goal", "GIT_COMMITTER_EMAIL=goal@localhost",
	}
}

// AgentsEnv returns the variable that has git sign its reflog entries with another name than the user's.
// GIT_REFLOG_ACTION would leave the commits alone, but it breaks `git switch -`.
func (r *Repo) AgentsEnv() string {
	return "GIT_COMMITTER_NAME=" + cmp.Or(r.committer(), "agent") + " via goal"
}

// isAgents takes every name but the user's for an agent's, since one may set its own, as in a container.
func (r *Repo) isAgents(committer string) bool { return committer != cmp.Or(r.committer(), "goal") }
