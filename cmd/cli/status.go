package cli

import (
	"context"
	"errors"

	"github.com/urfave/cli/v3"

	"goal/cmd/view"
	"goal/core/control"
	"goal/core/status"
)

func (a *app) statusCommand() *cli.Command {
	return &cli.Command{
		Name: "status", Category: groupGoals, Usage: "Show where a goal stands", ArgsUsage: "[NAME]",
		Description: `goal status --watch    follow a run from another terminal
goal status --short    one line, for a shell prompt`,
		Flags: []cli.Flag{
			jsonFlag(),
			&cli.BoolFlag{Name: "short", Usage: "print one line, or nothing where there is no goal"},
		},
		ShellComplete: a.completeNames,
		Action:        a.status,
	}
}

func (a *app) status(ctx context.Context, cmd *cli.Command) error {
	err := a.in(1, a.showStatus)(ctx, cmd)
	if cmd.Bool("short") {
		return nil // A prompt is drawn everywhere, and is no place for errors.
	}
	return err
}

func (a *app) showStatus(_ context.Context, cmd *cli.Command, c control.Control) error {
	v, err := c.Look()
	if err != nil {
		return err
	}
	var names []string
	if name := cmd.Args().First(); name != "" {
		if _, err := control.Pick(v, name, true); err != nil {
			return err
		}
		names = []string{name}
	}
	goals, err := status.Goals(c.Workspace, v, names...)
	err = errors.Join(err, v.Broken())
	switch {
	case cmd.Bool("short"):
		view.Short(a.out, goals)
	case cmd.Bool("json"):
		return errors.Join(printJSON(a.out, status.Foremost(goals)), err)
	case len(goals) > 0 || err == nil:
		loops, loopErr := status.Loops(c.Workspace, v)
		view.Status(a.out, view.Overview{Goals: goals, Loops: loops, Held: v.Holds(), Now: a.clock.Now()})
		err = errors.Join(err, loopErr)
	}
	return err
}

func (a *app) listCommand() *cli.Command {
	return &cli.Command{
		Name: "list", Category: groupGoals, Usage: "List goals, loops, schedules and reminders", Flags: []cli.Flag{jsonFlag()},
		Action: a.in(0, func(_ context.Context, cmd *cli.Command, c control.Control) error {
			v, err := c.Look()
			if err != nil {
				return err
			}
			rows, err := status.List(c.Workspace, v)
			if err = errors.Join(err, v.Broken()); cmd.Bool("json") {
				return errors.Join(printJSON(a.out, rows), err)
			}
			view.List(a.out, rows, a.clock.Now())
			return err
		}),
	}
}
