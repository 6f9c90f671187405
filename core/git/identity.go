package git

import (
	"cmp"
	"fmt"
	"os"
	"strings"
)

// standIn is the name on commits where the user has none.
const standIn = "goal"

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
		"GIT_AUTHOR_NAME=" + standIn, "GIT_AUTHOR_EMAIL=" + standIn + "@localhost",
		"GIT_COMMITTER_NAME=" + standIn, "GIT_COMMITTER_EMAIL=" + standIn + "@localhost",
	}
}

// AgentsEnv returns the variable that has git sign its reflog entries with another name than the user's.
// GIT_REFLOG_ACTION would leave the commits alone, but it breaks `git switch -`.
func (r *Repo) AgentsEnv() string {
	return "GIT_COMMITTER_NAME=" + cmp.Or(r.committer(), "agent") + " via goal"
}

// isAgents takes every name but the user's for an agent's, since one may set its own, as in a container.
func (r *Repo) isAgents(committer string) bool { return committer != cmp.Or(r.committer(), standIn) }
