package cli

import (
	"context"
	"os"
	"os/exec"
	"os/signal"

	"github.com/urfave/cli/v3"

	"goal/core/app"
	"goal/core/config"
)

func (a *console) pauseCommand() *cli.Command {
	return &cli.Command{
		Name:          "pause",
		Category:      groupSteer,
		Usage:         "Interrupt the turn, checkpoint what it did, and stop",
		ArgsUsage:     "[NAME]",
		Flags:         []cli.Flag{&cli.BoolFlag{Name: "after-turn", Usage: "let the running turn end first"}},
		ShellComplete: a.completeNames,
		Action: a.in(1, func(ctx context.Context, cmd *cli.Command, c app.App) error {
			name, err := c.Pause(ctx, cmd.Args().First(), cmd.Bool("after-turn"))
			if err == nil && cmd.Bool("after-turn") {
				a.say("%s pauses once its turn has ended. `goal resume` carries on.", name)
			} else if err == nil {
				a.say("Paused %s. `goal resume` carries on.", name)
			}
			return err
		}),
	}
}

func (a *console) resumeCommand() *cli.Command {
	return &cli.Command{
		Name:      "resume",
		Category:  groupSteer,
		Usage:     "Carry on after a pause, a question or a turn limit",
		ArgsUsage: "[NAME]",
		Flags: append([]cli.Flag{
			positive("turns", "grant `N` more turns (default at a limit: the last allowance again)"),
			&cli.BoolFlag{Name: "fresh", Usage: "go on in a new conversation, from the agent's notes"},
		}, startFlags()...),
		ShellComplete: a.completeNames,
		Action: a.in(1, func(ctx context.Context, cmd *cli.Command, c app.App) error {
			if cmd.Bool("fresh") {
				if err := c.Forget(cmd.Args().First()); err != nil {
					return err
				}
			}
			name, err := c.Resume(ctx, cmd.Args().First(), cmd.Int("turns"))
			if err != nil {
				return err
			}
			if next, err := c.NextFor(name, app.Later); err == nil && next.Action != app.Stopped {
				a.say("Resumed %s.", name)
			}
			return a.start(ctx, cmd, c, name)
		}),
	}
}

func (a *console) takeCommand() *cli.Command {
	return &cli.Command{
		Name: "take", Category: groupGoals, Usage: "Take a goal over from another session", ArgsUsage: "[NAME]",
		Flags: append([]cli.Flag{
			&cli.BoolFlag{Name: "force", Usage: "end a runner that does not answer"},
			&cli.BoolFlag{Name: "push", Usage: "take the lease on the remote too, and push checkpoints"},
		}, startFlags()...),
		ShellComplete: a.completeNames,
		Action: a.in(1, func(ctx context.Context, cmd *cli.Command, c app.App) error {
			name, err := c.Take(ctx, cmd.Args().First(), cmd.Bool("force"), cmd.Bool("push"))
			if err != nil {
				return err
			}
			a.say("%s now holds %s.", c.Session(), name)
			return a.start(ctx, cmd, c, name)
		}),
	}
}

func (a *console) clearCommand() *cli.Command {
	return &cli.Command{
		Name: "clear", Category: groupGoals, Usage: "Stop a goal and remove it; its commits stay", ArgsUsage: "[NAME]",
		ShellComplete: a.completeNames,
		Action: a.in(1, func(ctx context.Context, cmd *cli.Command, c app.App) error {
			name, err := c.Clear(ctx, cmd.Args().First())
			if err == nil {
				a.say("Cleared %s. Its commits stay.", name)
			}
			return err
		}),
	}
}

func (a *console) approveCommand() *cli.Command {
	return &cli.Command{
		Name:          "approve",
		Category:      groupSteer,
		Usage:         "Have the plan carried out, as its file now has it",
		ArgsUsage:     "[NAME]",
		Flags:         startFlags(),
		ShellComplete: a.completeNames,
		Action: a.in(1, func(ctx context.Context, cmd *cli.Command, c app.App) error {
			name, err := c.Approve(ctx, cmd.Args().First())
			if err != nil {
				return err
			}
			a.say("Approved the plan of %s.", name)
			return a.start(ctx, cmd, c, name)
		}),
	}
}

func (a *console) modeCommand() *cli.Command {
	return &cli.Command{
		Name:      "mode",
		Category:  groupSteer,
		Usage:     "Show or set what agents may do in this checkout",
		ArgsUsage: "[plan|default|edit|auto|full]",
		Description: `Loops, threads and attach use this mode. An Active goal works in auto, or in its own
permission, and the mode cannot be set until it is paused or has ended.`,
		Action: a.in(1, func(_ context.Context, cmd *cli.Command, c app.App) error {
			if cmd.Args().Present() {
				mode, err := config.ParseMode(cmd.Args().First())
				if err != nil {
					return usagef(cmd, "%v", err)
				}
				if err := c.SetMode(mode); err != nil {
					return err
				}
			}
			mode, goal, err := c.Mode()
			if err == nil && goal != "" {
				a.say("%s (locked while %s is Active)", mode, goal)
			} else if err == nil {
				a.say("%s", mode)
			}
			return err
		}),
	}
}

func (a *console) attachCommand() *cli.Command {
	return &cli.Command{
		Name:          "attach",
		Category:      groupSteer,
		Usage:         "Pause, and open the goal's conversation in the agent's own interface",
		ArgsUsage:     "[NAME]",
		ShellComplete: a.completeNames,
		Action: a.in(1, func(ctx context.Context, cmd *cli.Command, c app.App) error {
			attachment, err := c.Attach(ctx, cmd.Args().First())
			if err != nil {
				return err
			}
			defer attachment.Close()
			err = interactive(attachment.Dir, attachment.Command)
			a.say("%s is paused. `goal resume` carries on from here.", attachment.Name)
			return err
		}),
	}
}

// interactive hands the terminal to a program until it ends, Ctrl-C included.
func interactive(dir string, command []string) error {
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	program := exec.Command(command[0], command[1:]...) // It is the user's to end.
	program.Dir, program.Stdin, program.Stdout, program.Stderr = dir, os.Stdin, os.Stdout, os.Stderr
	return program.Run()
}
