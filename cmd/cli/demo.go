package cli

import (
	"context"

	"goal/core/app"

	"github.com/urfave/cli/v3"
)

func (a *console) demoCommand() *cli.Command {
	return &cli.Command{
		Name: "demo", Category: groupSetup, Usage: "Watch a goal run in a scratch repository, with no account",
		Description: "The agent is a script. The runner, the plugin, the check and the commits are real. Your own\ngit and goal settings play no part.",
		Action: anywhere(func(ctx context.Context, cmd *cli.Command) error {
			c, err := app.Demo(app.Caller{Session: session(cmd), Clock: a.clock, Engines: []string{demoEngine}})
			if err != nil {
				return err
			}
			a.say("This is a demo. The agent is a script, not a model; the runner, the plugin, the check and the commits are real.\n")
			a.say("$ cd %s\n$ goal set %q --check %q --turns 5\n", c.Root(), app.DemoObjective, app.DemoCheck)
			if _, err := c.Set(ctx, app.DemoGoal(demoEngine)); err != nil {
				return err
			}
			if err := a.run(ctx, c, app.RunOptions{}, false); err != nil {
				return err
			}
			log, err := c.Oneline()
			a.say("\n$ git log --oneline\n%s\n\nThe repository stays in %s. Try `goal show 2` or `goal report` there.", log, c.Root())
			return err
		}),
	}
}
