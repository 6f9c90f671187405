// Goal keeps a coding agent working until a job is really done.
package main

import (
	"os"

	"goal/cmd/cli"
	"goal/core/workspace"
)

func main() { os.Exit(cli.Main(os.Args, workspace.WallClock{})) }
