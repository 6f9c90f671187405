package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/urfave/cli/v3"

	"goal/core/app"
	"goal/core/rules"
)

func (a *console) mergeCommand() *cli.Command {
	return &cli.Command{
		Name: "merge", Category: groupReview, ArgsUsage: "[NAME]",
		Usage:       "Merge a goal that is done in its own work tree, if its checks still pass",
		Description: "A conflict, or a check that fails on the merged files, becomes the agent's next turn.",
		Flags: append([]cli.Flag{
			&cli.BoolFlag{Name: "squash", Usage: "make one commit of it"},
			&cli.BoolFlag{Name: "all", Usage: "merge every goal that waits"},
		}, startFlags()...),
		ShellComplete: a.completeNames,
		Action:        a.in(1, a.merge),
	}
}

func (a *console) merge(ctx context.Context, cmd *cli.Command, c app.App) (err error) {
	names := []string{cmd.Args().First()}
	if cmd.Bool("all") {
		if cmd.Args().Present() {
			return usagef(cmd, "give a name or --all, not both")
		}
		names, err = c.AwaitingMerge()
	}
	if len(names) == 0 && err == nil {
		a.say("No goal awaits its merge.")
	}
	var handedBack string
	for _, name := range names {
		merged, failure := c.Merge(ctx, name, cmd.Bool("squash"))
		switch {
		case failure != nil:
			err = errors.Join(err, failure)
		case merged.HandedBack:
			handedBack = merged.Name
			a.say("%s is not merged yet, and merges itself once that is mended.", merged.Name)
		default:
			a.say("Merged %s.", merged.Name)
		}
	}
	if err != nil || handedBack == "" {
		return err
	}
	if err := a.start(ctx, cmd, c, handedBack); err != nil || !slices.Contains(c.Names(), handedBack) {
		return err
	}
	// A script that goes on after a merge must not take this for one.
	return &rules.Stop{Reason: rules.NeedsPerson}
}
