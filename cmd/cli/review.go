package cli

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/urfave/cli/v3"

	"goal/cmd/view"
	"goal/core/app"
	"goal/core/git"
	"goal/core/history"
	"goal/core/text"
)

func (a *console) logCommand() *cli.Command {
	return &cli.Command{
		Name:      "log",
		Category:  groupReview,
		Usage:     "List a goal's checkpoints, newest first",
		ArgsUsage: "[NAME]",
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "all", Usage: "take in every goal, also those that have ended"},
			positive("max-count", "show at most `N` checkpoints", "n"),
			jsonFlag(),
		},
		ShellComplete: a.completeNames,
		Action: a.in(1, func(_ context.Context, cmd *cli.Command, c app.App) error {
			h, err := c.Log(history.Query{Name: cmd.Args().First(), All: cmd.Bool("all"), Limit: cmd.Int("max-count")})
			if err != nil {
				return err
			}
			if cmd.Bool("json") {
				return printJSON(a.out, append([]history.Step{}, h.Steps...))
			}
			view.Log(a.out, h.Steps)
			for _, name := range h.Elsewhere {
				a.say("%s works on its own branch: `goal log %[1]s` has its turns.", name)
			}
			return nil
		}),
	}
}

// nameAndTurn reads [NAME] [TURN]. A lone number is a turn, and zero stands for the last.
func nameAndTurn(cmd *cli.Command) (name string, turn int, err error) {
	args := cmd.Args().Slice()
	if len(args) == 0 {
		return "", 0, nil
	}
	turn, err = strconv.Atoi(args[len(args)-1])
	switch {
	case err != nil && len(args) == 1:
		return args[0], 0, nil
	case err != nil || turn < 1:
		return "", 0, usagef(cmd, "%q is not the number of a turn", args[len(args)-1])
	case len(args) == 2:
		name = args[0]
	}
	return name, turn, nil
}

func (a *console) showCommand() *cli.Command {
	return &cli.Command{
		Name:      "show",
		Category:  groupReview,
		Usage:     "Show a turn's report, checks and diff, or its plan",
		ArgsUsage: "[NAME] [TURN]",
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "transcript", Usage: "show the prompt and all that the agent did, in place of the diff"},
		},
		ShellComplete: a.completeNames,
		Action: a.in(2, func(ctx context.Context, cmd *cli.Command, c app.App) error {
			name, number, err := nameAndTurn(cmd)
			if err != nil {
				return err
			}
			h, err := c.History(name)
			if err != nil {
				return err
			}
			if cmd.Bool("transcript") {
				events, err := h.Transcript(number)
				view.Transcript(a.out, events)
				return err
			}
			step, err := h.Turn(number)
			if err != nil {
				return err
			}
			view.Step(a.out, step)
			if plan := h.Plan(step); plan != "" {
				view.Say(a.out, strings.TrimSpace(plan))
			}
			for _, verdict := range h.Verdicts(step) {
				view.Step(a.out, verdict)
			}
			span, err := h.Span(step)
			if err != nil {
				return err
			}
			return a.diff(ctx, h, span)
		}),
	}
}

func (a *console) diffCommand() *cli.Command {
	return &cli.Command{
		Name: "diff", Category: groupReview, Usage: "Show all that a goal has changed", ArgsUsage: "[NAME]",
		Flags:         []cli.Flag{&cli.BoolFlag{Name: "stat", Usage: "list the files only"}},
		ShellComplete: a.completeNames,
		Action: a.in(1, func(ctx context.Context, cmd *cli.Command, c app.App) error {
			h, err := c.History(cmd.Args().First())
			if err != nil {
				return err
			}
			span, err := h.Whole()
			if err != nil {
				return err
			}
			if others, err := h.Others(span); err != nil {
				return err
			} else if others > 0 {
				view.Say(a.err, fmt.Sprintf("This takes in %s between the goal's own: `goal show TURN` shows one turn alone.",
					text.Count(others, "other commit")))
			}
			spans := []git.Range{span}
			for _, part := range h.Running {
				unmerged, err := h.Unmerged(part)
				if err != nil {
					return err
				}
				spans = append(spans, unmerged)
				view.Say(a.err, "This takes in "+part.Steps[0].Name+", which has yet to merge.")
			}
			for i := range spans {
				spans[i].Stat = cmd.Bool("stat")
			}
			return a.diff(ctx, h, spans...)
		}),
	}
}

func (a *console) diff(ctx context.Context, h history.History, spans ...git.Range) error {
	return view.Diff(a.out, func(w io.Writer) error {
		for _, span := range spans {
			if err := h.Diff(ctx, w, span); err != nil {
				return err
			}
		}
		return nil
	})
}

func (a *console) undoCommand() *cli.Command {
	return &cli.Command{
		Name:          "undo",
		Category:      groupReview,
		Usage:         "Take a turn back with a new commit, and tell the agent",
		ArgsUsage:     "[NAME] [TURN]",
		ShellComplete: a.completeNames,
		Action: a.in(2, func(ctx context.Context, cmd *cli.Command, c app.App) error {
			name, number, err := nameAndTurn(cmd)
			if err != nil {
				return err
			}
			undone, err := c.Undo(ctx, name, number)
			if err == nil {
				a.say("Undid turn %d of %s: %s", undone.Turn, undone.Name, undone.Subject)
			}
			return err
		}),
	}
}

func (a *console) squashCommand() *cli.Command {
	return &cli.Command{
		Name:      "squash",
		Category:  groupReview,
		Usage:     "Make one commit of a finished goal that is not pushed",
		ArgsUsage: "[NAME]",
		Flags: []cli.Flag{
			&cli.StringFlag{
				Name: "message", Aliases: []string{"m"}, Usage: "use `SUBJECT`", DefaultText: "the agent's description",
			},
		},
		ShellComplete: a.completeNames,
		Action: a.in(1, func(ctx context.Context, cmd *cli.Command, c app.App) error {
			name, ref, err := c.Squash(ctx, cmd.Args().First(), cmd.String("message"))
			if err == nil {
				a.say("Squashed %s into one commit. Its steps are kept in %s.", name, ref)
			}
			return err
		}),
	}
}
