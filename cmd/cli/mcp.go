package cli

import (
	"context"

	"github.com/urfave/cli/v3"

	"goal/cmd/mcp"
)

func (a *console) mcpCommand() *cli.Command {
	return &cli.Command{
		Name: "mcp", Category: groupSetup, Usage: "Serve tools with which an agent's session hands a job over",
		Description: `It speaks the Model Context Protocol on standard input and output, and acts on the repository
in which it starts. The plugin for Claude Code and Codex starts it for you.`,
		Action: anywhere(func(ctx context.Context, cmd *cli.Command) error {
			return mcp.Serve(ctx, a.caller(cmd), version())
		}),
	}
}
