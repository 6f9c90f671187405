package cli

import (
	"context"

	"github.com/urfave/cli/v3"

	"goal/core/control"
	"goal/core/demo"
	"goal/core/event"
	"goal/core/runner"
)

func (a *app) demoCommand() *cli.Command {
	return &cli.Command{
		Name: "demo", Category: groupSetup, Usage: "Watch a goal run in a scratch repository, with no account",
		Description: "The agent is a script. The runner, the plugin, the check and the commits are real. Your own\ngit and goal settings play no part.",
		Action: anywhere(func(ctx context.Context, cmd *cli.Command) error {
			ws, err := demo.Repository(session(cmd), a.clock)
			if err != nil {
				return err
			}
			a.say("This is a demo. The agent is a script, not a model; the runner, the plugin, the check and the commits are real.\n")
			a.say("$ cd %s\n$ goal set %q --check %q --turns 5\n", ws.Repo.Root, demo.Objective, demo.Check)
			c := control.Control{Workspace: ws, Engines: []string{demoEngine}, Emit: func(event.Event) {}}
			if _, err := c.Set(ctx, demo.Goal(demoEngine)); err != nil {
				return err
			}
			if err := a.run(ctx, c, runner.Options{}, false); err != nil {
				return err
			}
			log, err := ws.Repo.Log("--oneline", "--no-decorate")
			a.say("\n$ git log --oneline\n%s\n\nThe repository stays in %s. Try `goal show 2` or `goal report` there.", log, ws.Repo.Root)
			return err
		}),
	}
}
