package cli

import (
	"context"
	"fmt"

	"github.com/urfave/cli/v3"

	"goal/core/app"
)

func (a *console) demoCommand() *cli.Command {
	return &cli.Command{
		Name:     "demo",
		Category: groupSetup,
		Usage:    "Watch a goal run in a scratch repository, with no account",
		Description: "The agent is a script. The runner, the plugin, the check and the commits are real. Your own\n" +
			"git and goal settings play no part.",
		Flags: []cli.Flag{&cli.BoolFlag{Name: "parts", Usage: "show a goal whose parts work side by side"}},
		Action: anywhere(func(ctx context.Context, cmd *cli.Command) error {
			scene := app.SlugScene()
			if cmd.Bool("parts") {
				scene = app.PartsScene()
			}
			c, err := app.Demo(app.Caller{Session: session(cmd), Clock: a.clock, Engines: []string{demoEngine}}, scene)
			if err != nil {
				return err
			}
			a.say("This is a demo. The agent is a script, not a model; " +
				"the runner, the plugin, the check and the commits are real.\n")
			a.say("$ cd %s\n$ %s\n", c.Root(), setCommandOf(scene))
			if _, err := c.Set(ctx, scene.Goal(demoEngine)); err != nil {
				return err
			}
			if err := a.run(ctx, c, app.RunOptions{}, false); err != nil {
				return err
			}
			log, err := c.Oneline()
			a.say("\n$ git log --oneline\n%s\n\nThe repository stays in %s. Try %s there.", log, c.Root(), scene.Try)
			return err
		}),
	}
}

func setCommandOf(scene app.Scene) string {
	command := fmt.Sprintf("goal set %q", scene.Objective)
	if scene.Each != "" {
		command += fmt.Sprintf(" --each %q", scene.Each)
	}
	for _, check := range scene.Checks {
		command += fmt.Sprintf(" --check %q", check)
	}
	return fmt.Sprintf("%s --turns %d", command, scene.Turns)
}
