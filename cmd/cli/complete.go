package cli

import (
	"context"
	_ "embed"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"goal/core/app"
	"goal/plugins"
)

// The parser's own script for bash needs the bash-completion package, and evaluates the line.
//
//go:embed completion.bash
var bashCompletion string

// completionCommand dresses the command that the parser adds.
func (a *console) completionCommand(cmd *cli.Command) {
	cmd.Hidden, cmd.HideHelpCommand, cmd.OnUsageError = false, true, usageError
	cmd.Category, cmd.Usage = groupSetup, "Print a script that completes commands, flags and names in a shell"
	cmd.Description = `For bash, put "source <(goal completion bash)" in ~/.bashrc, and likewise for zsh.

goal completion fish > ~/.config/fish/completions/goal.fish`
	for _, shell := range cmd.Commands {
		shell.Usage = "Print the script for " + shell.Name
	}
	cmd.Command("bash").Action = func(context.Context, *cli.Command) error {
		_, err := io.WriteString(a.out, bashCompletion)
		return err
	}
}

// completer offers flags and their values, and leaves a command's arguments to
// its own function, if it has one.
func (a *console) completer(arguments cli.ShellCompleteFunc) cli.ShellCompleteFunc {
	return func(ctx context.Context, cmd *cli.Command) {
		// The last argument is the request itself. A shell passes the word being typed only if it is a flag.
		last := a.args[len(a.args)-2]
		if strings.HasPrefix(last, "-") {
			switch flag := flagNamed(cmd, strings.TrimLeft(last, "-")); {
			case flag == nil:
				a.offerFlags(cmd)
				return
			case flag.TakesValue():
				a.offerValues(ctx, cmd, strings.TrimLeft(last, "-"))
				return
			}
		}
		switch {
		case arguments != nil:
			arguments(ctx, cmd)
		case cmd.Name == "mode":
			a.offerValues(ctx, cmd, cmd.Name)
		}
		for _, sub := range cmd.VisibleCommands() {
			a.offer(sub.Name + ":" + sub.Usage)
		}
	}
}

func flagNamed(cmd *cli.Command, name string) cli.DocGenerationFlag {
	for _, flag := range slices.Concat(cmd.Flags, cmd.VisiblePersistentFlags()) {
		if doc, ok := flag.(cli.DocGenerationFlag); ok && slices.Contains(flag.Names(), name) {
			return doc
		}
	}
	return nil
}

func (a *console) offerFlags(cmd *cli.Command) {
	for _, flag := range slices.Concat(cmd.VisibleFlags(), cmd.VisiblePersistentFlags()) {
		a.offer(dashed(flag.Names()[0]) + ":" + entryOf(flag).meaning)
	}
}

func (a *console) offerValues(ctx context.Context, cmd *cli.Command, flag string) {
	switch flag {
	case "mode", "permission":
		a.offer(plain(plugins.Modes())...)
	case "engine", "judge":
		a.offer(app.EngineNames(builtinEngines())...)
	case "name", "after", "thread":
		a.completeNames(ctx, cmd)
	}
}

// completeNames offers the names of goals and loops.
func (a *console) completeNames(_ context.Context, cmd *cli.Command) {
	if c, err := a.open(cmd); err == nil {
		a.offer(c.Names()...)
	}
}

// offer prints choices, each with any explanation after a colon.
func (a *console) offer(choices ...string) {
	for _, choice := range choices {
		a.say("%s", choice)
	}
}
