package runner

import (
	"os/exec"

	"goal/core/git"
	"goal/core/proc"
)

// tieGit leaves git the tokens, which its credential helper may need, except where it runs a commit's hooks.
func tieGit(scope proc.Scope, cmd *exec.Cmd) {
	if !git.Commits(cmd) {
		scope.Hidden = nil
	}
	scope.Tie(cmd)
}
