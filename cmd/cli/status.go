package cli

import (
	"context"
	"errors"

	"github.com/urfave/cli/v3"

	"goal/cmd/view"
	"goal/core/app"
)

func (a *console) statusCommand() *cli.Command {
	return &cli.Command{
		Name: "status", Category: groupGoals, Usage: "Show where a goal stands", ArgsUsage: "[NAME]",
		Description: `goal status --watch    follow a run from another terminal
goal status --short    one line, for a shell prompt`,
		Flags: []cli.Flag{
			jsonFlag(),
			&cli.BoolFlag{Name: "watch", Usage: "follow the run until it ends; with --json, print its events"},
			&cli.BoolFlag{Name: "short", Usage: "print one line, or nothing where there is no goal"},
		},
		ShellComplete: a.completeNames,
		Action:        a.status,
	}
}

func (a *console) status(ctx context.Context, cmd *cli.Command) error {
	if cmd.Bool("short") && (cmd.Bool("watch") || cmd.Bool("json")) {
		return usagef(cmd, "--short goes with neither --watch nor --json")
	}
	err := a.in(1, a.showStatus)(ctx, cmd)
	if cmd.Bool("short") {
		return nil // A prompt is drawn everywhere, and is no place for errors.
	}
	return err
}

func (a *console) showStatus(ctx context.Context, cmd *cli.Command, c app.App) error {
	name := cmd.Args().First()
	if name != "" {
		if _, err := c.Find(name); err != nil {
			return err
		}
	}
	if cmd.Bool("watch") && (a.follow(ctx, c, name, cmd.Bool("json")) || cmd.Bool("json")) {
		return nil
	}
	o, err := c.Overview(name)
	switch {
	case cmd.Bool("short"):
		view.Short(a.out, o.Goals)
	case cmd.Bool("json"):
		return errors.Join(printJSON(a.out, app.Foremost(o.Goals)), err)
	case name != "" && len(o.Goals) == 0 && len(o.Loops) > 0:
		view.List(a.out, o.Loops, o.Now)
	case len(o.Goals) > 0 || err == nil:
		view.Status(a.out, o)
	}
	return err
}
