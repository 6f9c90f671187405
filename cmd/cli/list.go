package cli

import (
	"context"
	"errors"

	"github.com/urfave/cli/v3"

	"goal/cmd/view"
	"goal/core/app"
)

func (a *console) listCommand() *cli.Command {
	return &cli.Command{
		Name: "list", Category: groupGoals, Usage: "List goals, loops, schedules and reminders, and what ended lately",
		Description: `goal list --all    what needs you, in any repository`,
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "all", Usage: "list every repository on this machine where goal has run"}, jsonFlag(),
		},
		Action: func(ctx context.Context, cmd *cli.Command) error {
			if cmd.Bool("all") {
				return anywhere(a.listEverywhere)(ctx, cmd)
			}
			return a.in(0, a.listHere)(ctx, cmd)
		},
	}
}

func (a *console) listHere(_ context.Context, cmd *cli.Command, c app.App) error {
	rows, err := c.List()
	if rows == nil {
		return err
	}
	if cmd.Bool("json") {
		return errors.Join(printJSON(a.out, rows), err)
	}
	view.List(a.out, rows, a.clock.Now())
	ended, endedErr := c.Ended()
	view.Ended(a.out, ended)
	return errors.Join(err, endedErr)
}

func (a *console) listEverywhere(_ context.Context, cmd *cli.Command) error {
	checkouts := app.Everywhere(a.caller(cmd))
	if cmd.Bool("json") {
		return printJSON(a.out, checkouts)
	}
	view.Everywhere(a.out, checkouts, a.clock.Now())
	return nil
}
