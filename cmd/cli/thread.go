package cli

import (
	"cmp"
	"context"

	"github.com/urfave/cli/v3"

	"goal/cmd/view"
	"goal/core/app"
	"goal/core/workspace"
)

func (a *console) threadCommand() *cli.Command {
	return &cli.Command{
		Name: "thread", Category: groupLoops, Usage: "Show or clear the conversation of a loop",
		Commands: []*cli.Command{
			{
				Name: "show", Usage: "Show what was said, and what is armed", ArgsUsage: "[THREAD]", ShellComplete: a.completeNames,
				Action: a.in(1, func(_ context.Context, cmd *cli.Command, c app.App) error {
					name, err := c.PickThread(cmd.Args().First())
					if err != nil {
						return err
					}
					thread, err := c.Thread(name)
					if err != nil {
						return err
					}
					view.Thread(a.out, thread.Entries)
					a.say("%s", cmp.Or(thread.Outlook, "Nothing is armed."))
					if thread.Unattended {
						a.say("%s", workspace.Unattended)
					}
					return nil
				}),
			},
			{
				Name:          "clear",
				Usage:         "Cancel its loop, and forget the conversation",
				ArgsUsage:     "[THREAD]",
				ShellComplete: a.completeNames,
				Action: a.in(1, func(ctx context.Context, cmd *cli.Command, c app.App) error {
					name, err := c.PickThread(cmd.Args().First())
					if err == nil {
						err = c.ClearThread(ctx, name)
					}
					if err == nil {
						a.say("Cleared thread %s.", name)
					}
					return err
				}),
			},
		},
	}
}

// answer has a message to a thread answered at once, unless a live runner will.
func (a *console) answer(ctx context.Context, cmd *cli.Command, c app.App, thread string) error {
	switch next := c.NextInThread(thread, a.wish(cmd)); next.Action {
	case app.HandedOver:
		a.say("Passed on. `goal thread show %s` will have the answer.", thread)
	case app.Passed:
		a.say("Kept for thread %s. The runner that is live works only on %s; "+
			"once it has ended, `goal run` has this answered.", thread, next.Runner.Only)
	case app.Left:
		a.say("Kept for thread %s. `goal run` has it answered.", thread)
	default:
		return a.launch(ctx, c, next)
	}
	return nil
}
