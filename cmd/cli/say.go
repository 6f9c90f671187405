package cli

import (
	"context"

	"github.com/urfave/cli/v3"

	"goal/cmd/view"
	"goal/core/app"
)

func (a *console) sayCommand() *cli.Command {
	return &cli.Command{
		Name:      "say",
		Category:  groupSteer,
		Usage:     "Steer the agent, answer its question, or reopen a finished goal",
		ArgsUsage: "[NAME] TEXT",
		Description: `goal say "use the standard library for this"
goal say --thread build "what failed last time?"
goal say --thread build stop`,
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "name", Usage: "speak to the goal `NAME`"},
			&cli.StringFlag{Name: "thread", Usage: "speak in the thread `NAME`; a stop word cancels its loop"},
		}, startFlags()...),
		ShellComplete: a.completeNames,
		Action:        a.in(anyArgs, a.speak),
	}
}

func (a *console) speak(ctx context.Context, cmd *cli.Command, c app.App) error {
	args, name, thread := cmd.Args().Slice(), cmd.String("name"), cmd.String("thread")
	// Unquoted words are all text, so only a name and one quoted text are taken for both.
	if name == "" && thread == "" && len(args) > 0 && len(args) <= 2 && c.Hears(args[0]) {
		name, args = args[0], args[1:]
	}
	message, err := a.text(cmd, args)
	if err != nil {
		return err
	} else if message == "" {
		return usagef(cmd, "there is nothing to say: say takes %s", cmd.ArgsUsage)
	}
	var said app.Said
	if thread != "" {
		said, err = c.SayInThread(ctx, thread, message)
	} else {
		said, err = c.Say(ctx, name, message)
	}
	switch {
	case err != nil:
		return err
	case said.Thread != "" && said.Awaited:
		return a.answer(ctx, cmd, c, said.Thread)
	case said.Thread != "":
		return nil
	}

	view.Said(a.out, said, message)
	if said.Awaited || cmd.Bool("run") || cmd.Bool("detach") {
		return a.start(ctx, cmd, c, said.Goal)
	}
	if said.Unattended {
		a.say("Nothing is running, so the agent hears it when work goes on.")
	}
	return nil
}
