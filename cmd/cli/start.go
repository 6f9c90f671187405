package cli

import (
	"context"

	"github.com/urfave/cli/v3"

	"goal/core/app"
)

func startFlags() []cli.Flag {
	return []cli.Flag{
		&cli.BoolFlag{Name: "run", Usage: "start work now, also off a terminal"},
		&cli.BoolFlag{Name: "no-run", Usage: "do not start work"},
		&cli.BoolFlag{Name: "detach", Usage: "start work in the background"},
	}
}

// wish reads the start flags. With none, work starts only on a terminal.
func (a *console) wish(cmd *cli.Command) app.Wish {
	switch {
	case cmd.Bool("no-run"):
		return app.Later
	case cmd.Bool("detach"):
		return app.Background
	case cmd.Bool("run"):
		return app.Now
	case a.terminal:
		return app.IfReady
	}
	return app.Later
}

// start is what follows a command that leaves work to do.
func (a *console) start(ctx context.Context, cmd *cli.Command, c app.App, name string) error {
	next, err := c.NextFor(name, a.wish(cmd))
	if err != nil {
		return err
	}
	next.Options.Push = cmd.Bool("push")
	next.Options.Permission, err = runPermission(cmd)
	switch {
	case next.Action == app.Stopped:
		a.say("It is %s. Next: %s", next.Stop.Text, next.Stop.Next)
	case err != nil:
		return err
	case next.Action == app.HandedOver:
		a.say("The runner that is live (process %d) takes it from here.", next.Runner.PID)
	case next.Action == app.Passed:
		a.say("The runner that is live (process %d) will not stay for it. Start `goal run --watch` once that has ended.",
			next.Runner.PID)
	case next.Action == app.Left && next.Options.Stay:
		a.say("No runner is alive for it: start `goal run --watch`, or have cron call `goal run`.")
	case next.Action == app.Left:
		a.say("`goal run` starts work.")
	default:
		return a.launch(ctx, c, next)
	}
	return nil
}

// launch starts the run that a command has left work for.
func (a *console) launch(ctx context.Context, c app.App, next app.Next) (err error) {
	if next.Action == app.RunDetached {
		err = a.detach(ctx, c, next.Options)
	} else {
		err = a.run(ctx, c, next.Options, false)
	}
	if app.IsBusy(err) {
		a.say("Another runner has just started, and takes it from here.")
		return nil
	}
	return err
}
