// Package cli parses goal's command line and prints what comes of it.
package cli

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/urfave/cli/v3"

	"goal/cmd/view"
	"goal/core/app"
	"goal/core/proc"
	"goal/core/rules"
	"goal/core/workspace"
)

// Version is set by the release build.
var Version string

// version names the release, or else the tag or commit that Go recorded in the binary.
func version() string {
	if info, ok := debug.ReadBuildInfo(); Version == "" && ok {
		return cmp.Or(info.Main.Version, "(devel)")
	}
	return Version
}

// console is what every command needs.
type console struct {
	// args is the command line as it was typed.
	args     []string
	clock    workspace.Clock
	out, err io.Writer
	// terminal is set when a person is watching the output.
	terminal bool
}

// Main runs goal and returns its exit code.
func Main(args []string, clock workspace.Clock) int {
	if len(args) > 2 && args[1] == proc.GuardCommand {
		return proc.Guard(args[2:])
	}
	if len(args) > 2 && args[1] == app.ServeCommand {
		return serveEngine(args[2])
	}
	a := &console{
		args:     args,
		clock:    clock,
		out:      os.Stdout,
		err:      os.Stderr,
		terminal: view.IsTerminal(os.Stdout) && !inCI(),
	}
	err := a.root().Run(untilSignal(), args)
	if err == nil {
		return 0
	}
	stop := rules.StopFor(err)
	if stop.Text != "" {
		view.Failure(a.err, stop)
	}
	return stop.Reason.ExitCode()
}

func inCI() bool { return os.Getenv("CI") != "" && os.Getenv("CI") != "false" }

// untilSignal ends at the first signal, which leaves time for a checkpoint. A
// second Ctrl-C ends the process at once.
func untilSignal() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // nohup must keep its meaning.
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		if <-signals == os.Interrupt {
			cancel(interrupted())
			signal.Reset(os.Interrupt)
		} else {
			cancel(&rules.Stop{Reason: rules.Terminated, Text: "terminated by a signal", Next: "`goal run` carries on"})
		}
	}()
	return ctx
}

func interrupted() *rules.Stop {
	return &rules.Stop{Reason: rules.Interrupted, Text: "interrupted", Next: "`goal run` carries on"}
}

func (a *console) root() *cli.Command {
	cli.HelpPrinter, cli.ShowCommandHelp = printHelp, showCommandHelp
	root := &cli.Command{
		Name: "goal", Usage: "Keep a coding agent working until a job is really done", Version: version(),
		ArgsUsage: "[ARGUMENTS]",
		Description: `With no command, it shows where the goal stands. Flags go before or after the text.
Text that starts with a dash goes last, after --.

goal demo    needs no account
goal set "make the tests pass" --check "go test ./..."    start work
goal help set    flags and examples`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "C", Usage: "act as if started in `DIR`", TakesFile: true},
			&cli.StringFlag{
				Name:        "session",
				Usage:       "act as session `NAME`, which holds the goals that it runs",
				DefaultText: "your user name",
				Sources:     cli.EnvVars("GOAL_SESSION"),
			},
		},
		Commands: []*cli.Command{
			a.setCommand(),
			a.runCommand(),
			a.statusCommand(),
			a.listCommand(),
			a.takeCommand(),
			a.clearCommand(),
			a.pauseCommand(),
			a.resumeCommand(),
			a.sayCommand(),
			a.editCommand(),
			a.acceptCommand(),
			a.rejectCommand(),
			a.approveCommand(),
			a.modeCommand(),
			a.attachCommand(),
			a.logCommand(),
			a.showCommand(),
			a.diffCommand(),
			a.reportCommand(),
			a.undoCommand(),
			a.squashCommand(),
			a.mergeCommand(),
			a.loopCommand(),
			a.scheduleCommand(),
			a.remindCommand(),
			a.stopCommand(),
			a.threadCommand(),
			a.demoCommand(),
			a.initCommand(),
			a.doctorCommand(),
			a.enginesCommand(),
			a.mcpCommand(),
			a.slackCommand(),
		},
		Before:                          changeDirectory,
		Action:                          a.bare,
		EnableShellCompletion:           true,
		ConfigureShellCompletionCommand: a.completionCommand,
		Writer:                          a.out,
		ErrWriter:                       a.err,
		// Main prints errors and chooses exit codes.
		ExitErrHandler: func(context.Context, *cli.Command, error) {},
	}
	_ = root.Walk(func(cmd *cli.Command) error {
		// A comma belongs to the command or the pattern that holds it, and "help" may be a goal's text.
		cmd.DisableSliceFlagSeparator, cmd.HideHelpCommand, cmd.OnUsageError = true, cmd != root, usageError
		cmd.ShellComplete = a.completer(cmd.ShellComplete)
		if cmd.Action != nil {
			cmd.Action = a.refusingLostFlags(cmd.Action)
		}
		return nil
	})
	return root
}

// bare is goal with no command, or with one that it does not know.
func (a *console) bare(ctx context.Context, cmd *cli.Command) error {
	if !cmd.Args().Present() {
		return a.status(ctx, cmd)
	}
	word := cmd.Args().First()
	if slices.Contains(verdicts, word) {
		if c, err := a.open(cmd); err == nil {
			return c.Redirect(rules.Stopf(rules.Invalid, "there is no command %q", word), "")
		}
	}
	return unknownCommand(cmd, word)
}
