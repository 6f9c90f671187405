package cli

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	"github.com/urfave/cli/v3"

	"goal/core/app"
	"goal/core/event"
	"goal/core/rules"
)

func (a *console) runCommand() *cli.Command {
	return &cli.Command{
		Name: "run", Category: groupGoals, Usage: "Work on all that is ready, then exit", ArgsUsage: "[NAME]",
		Description: `goal run --turns 10           take at most ten turns
goal run --watch              stay, and react to files and timers
goal run --turns 10 --push    in CI: push every checkpoint

Exit codes: 0 done or nothing to do, 1 error, 2 bad usage or file, 3 a limit was
reached, 4 needs a person, 5 held by someone else, 130 and 143 a signal.`,
		Flags: []cli.Flag{
			positive("turns", "take at most `N` turns in this run"),
			&cli.BoolFlag{Name: "watch", Usage: "stay, and react to files and timers"},
			&cli.BoolFlag{Name: "detach", Usage: "run in the background"},
			&cli.BoolFlag{Name: "json", Usage: "print one JSON event a line"},
			&cli.BoolFlag{Name: "push", Usage: "push every checkpoint, and lease each goal on the remote"},
			&cli.BoolFlag{Name: "pr", Usage: "with --push, also take up the --pr goals that others have pushed"},
			positive("jobs", "work on up to `N` goals or parts at once (default: 1 goal, or 4 parts)"),
			&cli.StringFlag{
				Name:    "permission",
				Aliases: []string{"mode"},
				Usage:   "work on every goal in `MODE`",
				Sources: cli.EnvVars(permissionVariable),
			},
			&cli.BoolFlag{Name: "allow-overage", Usage: "go on with paid usage once an agent's plan is spent, in this run"},
			// These two are how a detached run is told what its parent would have done.
			&cli.BoolFlag{Name: "patient", Hidden: true},
			&cli.BoolFlag{Name: "stay", Hidden: true},
			// This one starts the process that stays beside it, to tell of its death.
			&cli.BoolFlag{Name: "keep", Hidden: true},
		},
		ShellComplete: a.completeNames,
		Action:        a.in(1, a.runAsTold),
	}
}

func (a *console) runAsTold(ctx context.Context, cmd *cli.Command, c app.App) error {
	permission, err := modeOf(cmd, "permission")
	if err != nil {
		return err
	}
	options := app.RunOptions{
		Only:         cmd.Args().First(),
		Turns:        cmd.Int("turns"),
		Watch:        cmd.Bool("watch"),
		Stay:         cmd.Bool("stay"),
		Push:         cmd.Bool("push"),
		Requests:     cmd.Bool("pr"),
		Jobs:         cmd.Int("jobs"),
		Patient:      cmd.Bool("patient") || cmd.Bool("watch"),
		AllowOverage: cmd.Bool("allow-overage"),
		Permission:   permission,
	}
	if options.Only != "" && !options.Push {
		if err := c.Known(options.Only); err != nil {
			return err
		}
	}
	switch {
	case cmd.Bool("keep"):
		reason, err := c.Keep(ctx, options)
		return cmp.Or[error](err, &rules.Stop{Reason: reason})
	case cmd.Bool("detach"):
		return a.detach(ctx, c, options)
	}
	return a.run(ctx, c, options, cmd.Bool("json"))
}

// run runs in the foreground and shows what happens.
func (a *console) run(ctx context.Context, c app.App, options app.RunOptions, asJSON bool) error {
	// A reader that goes away, such as head, must not kill a turn.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	options.Patient = options.Patient || a.terminal
	ctx, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	s := a.screen(ctx, c, audience{only: options.Only, json: asJSON, several: options.Jobs > 1, interrupt: func() {
		interrupt(interrupted())
		signal.Reset(os.Interrupt) // This one came as a key, and the next must end the process.
	}})
	defer s.Close()
	say := func(kind event.Kind, text string) { s.Print(event.Event{Time: a.clock.Now(), Kind: kind, Text: text}) }

	warnUnpushed := func() {
		if inCI() && !options.Push {
			say(event.Warning, "The checkpoints of this run exist only in this clone. Add --push to keep them.")
		}
	}
	warnUnpushed()
	var heard atomic.Bool
	step := newGitHubStep()
	reason, err := c.Run(ctx, options, func(e event.Event) {
		heard.Store(true)
		step.hear(e)
		s.Print(e)
	})
	if err != nil {
		reason = rules.StopFor(err).Reason
	} else if !heard.Load() {
		say(event.Notice, idle(c))
	}
	if err := step.finish(c, reason); err != nil {
		say(event.Warning, "The step's outputs or summary could not be written: "+err.Error())
	}
	warnUnpushed()
	if err != nil || reason == rules.Finished {
		return err
	}
	// The events have said why.
	return &rules.Stop{Reason: reason}
}

// idle says why a run had nothing to do.
func idle(c app.App) string {
	if c.HasLoops() {
		return "Nothing is due. `goal list` shows what is armed, and `goal run --watch` waits for it."
	}
	return "No active goal."
}

func (a *console) detach(ctx context.Context, c app.App, options app.RunOptions) error {
	detached, err := c.Detach(ctx, options)
	if err == nil {
		a.say("Working in the background (process %d). `goal status --watch` follows it; its log is %s.",
			detached.PID, detached.Log)
	}
	return err
}
