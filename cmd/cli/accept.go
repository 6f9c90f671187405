package cli

import (
	"context"

	"github.com/urfave/cli/v3"

	"goal/core/app"
	"goal/core/rules"
)

func (a *console) acceptCommand() *cli.Command {
	return &cli.Command{
		Name: "accept", Category: groupSteer, ArgsUsage: "[NAME]",
		Usage: "Put in force the edits that are held, or accept a claim that is in doubt",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "secret", Usage: "accept only a false alarm about a secret, by the `ID` in its warning"},
		},
		ShellComplete: a.completeNames,
		Action: a.in(1, func(ctx context.Context, cmd *cli.Command, c app.App) error {
			if !cmd.IsSet("secret") {
				return a.settle(ctx, c, cmd.Args().First(), true)
			}
			err := c.AcceptSecret(cmd.String("secret"))
			if err == nil {
				a.say("Accepted. That text may now be committed and pushed from this clone.")
			}
			return err
		}),
	}
}

func (a *console) rejectCommand() *cli.Command {
	return &cli.Command{
		Name: "reject", Category: groupSteer, ArgsUsage: "[NAME]",
		Usage:         "Undo the edits that are held, keeping a copy under a ref, or reject such a claim",
		ShellComplete: a.completeNames,
		Action: a.in(1, func(ctx context.Context, cmd *cli.Command, c app.App) error {
			return a.settle(ctx, c, cmd.Args().First(), false)
		}),
	}
}

// settle accepts or rejects the edits that are held or, with none, a claim that is in doubt.
func (a *console) settle(ctx context.Context, c app.App, name string, accept bool) error {
	done := "Rejected"
	if accept {
		done = "Accepted"
	}
	holds, err := c.Resolve(ctx, name, accept)
	for _, hold := range holds {
		a.say("%s %s (%s).", done, hold.File, hold.Change)
	}
	if len(holds) > 0 || err != nil {
		return err
	}
	goal, err := c.SettleClaim(ctx, name, accept)
	switch {
	case err != nil:
	case goal == "":
		nothing := c.Redirect(&rules.Stop{Text: "No edit is held, and no claim is in doubt."}, name)
		a.say("%s\nNext: %s", nothing.Text, nothing.Next)
	default:
		a.say("%s the claim of %s. `goal run` carries on.", done, goal)
	}
	return err
}
