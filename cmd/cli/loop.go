package cli

import (
	"context"
	"strings"

	"github.com/urfave/cli/v3"

	"goal/core/app"
	"goal/core/config"
)

func loopNameFlag() cli.Flag { return &cli.StringFlag{Name: "name", Usage: "call it `NAME`"} }

func tickFlags() []cli.Flag {
	return append([]cli.Flag{
		loopNameFlag(),
		positive("ticks", "end after `N` ticks (default: loops.ticks)"),
		&cli.StringFlag{Name: "max-cost", Usage: "end after spending `DOLLARS`"},
		&cli.StringFlag{Name: "max-tokens", Usage: "end after using `N` tokens"},
		engineFlag(),
		modelFlag(),
		allowFlag(),
		overageFlag(),
		&cli.StringFlag{
			Name:        "mode",
			Aliases:     []string{"permission"},
			Usage:       "run ticks in `MODE`, in this checkout only",
			DefaultText: "that of goal mode",
		},
	}, startFlags()...)
}

func (a *console) loopCommand() *cli.Command {
	return &cli.Command{
		Name: "loop", Category: groupLoops, Usage: "Repeat a prompt in one conversation", ArgsUsage: "[WHEN] PROMPT",
		Description: `goal loop 5m "check the build; stop once it has ended" --allow "gh run view"
goal loop "look for new TODO comments every 2 hours"
goal loop "watch the deploy" --allow "kubectl get"    the agent sets its own pace
goal loop 5m --when "gh pr checks" "fix what fails" --mode auto
goal loop --on "*.go" "review what changed"

A tick that is to change files needs --mode edit or auto.`,
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "when", Usage: "call the model only when the output or status of `COMMAND` has changed"},
			&cli.StringSliceFlag{Name: "on", Usage: "call the model only when files that match `PATTERN` have changed"},
			&cli.StringFlag{Name: "thread", Usage: "use the conversation `NAME`, replacing any loop that it has"},
		}, tickFlags()...),
		Action: a.in(anyArgs, func(ctx context.Context, cmd *cli.Command, c app.App) error {
			keys := fileKeys{cmd: cmd}
			keys.text(config.KeyWhen)
			keys.list(config.KeyOn)
			return a.arm(ctx, cmd, c, config.KindLoop, keys)
		}),
	}
}

func (a *console) scheduleCommand() *cli.Command {
	return &cli.Command{
		Name:      "schedule",
		Category:  groupLoops,
		Usage:     "Repeat a prompt, in a fresh conversation each time",
		ArgsUsage: "WHEN PROMPT",
		Description: `goal schedule "weekdays at 9:30" "summarise yesterday's commits" --allow "git log"
goal schedule "0 9 1 * *" "list the stale docs" --timezone Europe/Paris
goal schedule 6h "update the dependencies" --mode auto`,
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "timezone", Usage: "read the times in `ZONE`", DefaultText: "that of the machine"},
		}, tickFlags()...),
		Action: a.in(anyArgs, func(ctx context.Context, cmd *cli.Command, c app.App) error {
			keys := fileKeys{cmd: cmd}
			if when := cmd.Args().First(); cmd.NArg() > 5 && strings.Trim(when, "0123456789*/,-") == "" {
				return usagef(cmd, `put the timetable in quotes, as in: goal schedule "0 9 * * 1-5" PROMPT`)
			}
			keys.text(config.KeyTimezone)
			return a.arm(ctx, cmd, c, config.KindSchedule, keys)
		}),
	}
}

func (a *console) remindCommand() *cli.Command {
	return &cli.Command{
		Name: "remind", Category: groupLoops, Usage: "Give a notice at a time, with no model", ArgsUsage: "WHEN TEXT",
		Description: `goal remind 20m "look at the deploy"
goal remind "review the night's work tomorrow at 9am"`,
		Flags: append([]cli.Flag{loopNameFlag()}, startFlags()...),
		Action: a.in(anyArgs, func(ctx context.Context, cmd *cli.Command, c app.App) error {
			return a.arm(ctx, cmd, c, config.KindReminder, fileKeys{cmd: cmd})
		}),
	}
}

// readLoop takes the time and the text from the arguments.
func (a *console) readLoop(cmd *cli.Command, c app.App, kind config.LoopKind) (app.NewLoop, error) {
	args := cmd.Args().Slice()
	if len(args) == 0 {
		return app.NewLoop{}, usagef(cmd, "%s takes %s", cmd.Name, cmd.ArgsUsage)
	}
	if cmd.IsSet("on") && len(args) == 1 { // The files say when, so every word is the task's.
		return app.NewLoop{Kind: kind, Prompt: strings.TrimSpace(args[0])}, nil
	}
	loop, err := c.ReadLoop(kind, args...)
	if err != nil {
		return loop, err
	}
	if cmd.IsSet("when") && loop.Sentence.Every == 0 {
		return loop, usagef(cmd, "--when needs an interval at which to run: goal loop 5m --when COMMAND PROMPT")
	}
	// A flag may stand between the time and the text, but not within the text.
	for len(args) > 1 && strings.Contains(loop.Sentence.Said, args[0]) {
		args = args[1:]
	}
	for len(args) > 1 && strings.Contains(loop.Sentence.Said, args[len(args)-1]) {
		args = args[:len(args)-1]
	}
	_, err = a.text(cmd, args)
	return loop, err
}

func (a *console) arm(ctx context.Context, cmd *cli.Command, c app.App, kind config.LoopKind, keys fileKeys) error {
	loop, err := a.readLoop(cmd, c, kind)
	if err != nil {
		return err
	}
	loop.Name, loop.Thread = cmd.String("name"), cmd.String("thread")
	loop.Wish = a.wish(cmd)
	if cmd.IsSet("ticks") {
		keys.set(config.KeyTicks, config.Int(int64(cmd.Int("ticks"))))
	}
	keys.limits(config.KeyMaxCost, config.KeyMaxTokens)
	keys.list(config.KeyEngine)
	keys.text(config.KeyModel)
	loop.Changes = append(loop.Changes, keys.changes...)
	loop.Grant, err = grantOf(cmd, "mode")
	if err != nil {
		return err
	}
	name, err := c.Arm(ctx, loop)
	if err != nil {
		return err
	}
	return a.start(ctx, cmd, c, name)
}

func (a *console) stopCommand() *cli.Command {
	return &cli.Command{
		Name:          "stop",
		Category:      groupLoops,
		Usage:         "Cancel a loop, schedule or reminder, or pause a goal",
		ArgsUsage:     "[NAME]",
		Flags:         []cli.Flag{&cli.BoolFlag{Name: "all", Usage: "cancel all of them"}},
		ShellComplete: a.completeNames,
		Action: a.in(1, func(ctx context.Context, cmd *cli.Command, c app.App) error {
			if cmd.Bool("all") && cmd.Args().Present() {
				return usagef(cmd, "give a name or --all, not both")
			}
			return c.Stop(ctx, cmd.Args().First(), cmd.Bool("all"))
		}),
	}
}
