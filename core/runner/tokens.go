package runner

import (
	"os/exec"
	"slices"

	"goal/core/proc"
)

// tieGit leaves git the tokens, which its credential helper may need, except where it runs a commit's hooks.
func tieGit(scope proc.Scope, cmd *exec.Cmd) {
	if !slices.Contains(cmd.Args, "commit") {
		scope.Hidden = nil
	}
	scope.Tie(cmd)
}
