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
	// A signal that comes just as git takes a lock leaves that behind, so these are let finish.
	if git.Records(cmd) {
		scope.Mark(cmd)
	} else {
		scope.Tie(cmd)
	}
}
