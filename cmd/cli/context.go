package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"strconv"

	"github.com/urfave/cli/v3"

	"goal/cmd/view"
	"goal/core/app"
	"goal/core/rules"
	"goal/core/text"
	"goal/core/workspace"
)

// action is a command that works on a checkout.
type action func(ctx context.Context, cmd *cli.Command, c app.App) error

// anyArgs is the argument count of a command that takes text.
const anyArgs = -1

// in opens the checkout for a command that takes at most this many arguments.
func (a *console) in(mostArgs int, do action) cli.ActionFunc {
	return func(ctx context.Context, cmd *cli.Command) error {
		if err := atMost(mostArgs, cmd); err != nil {
			return err
		}
		c, err := a.open(cmd)
		if err != nil {
			return err
		}
		return do(ctx, cmd, c)
	}
}

// anywhere is for a command that needs no checkout and takes no arguments.
func anywhere(do cli.ActionFunc) cli.ActionFunc {
	return func(ctx context.Context, cmd *cli.Command) error {
		if err := atMost(0, cmd); err != nil {
			return err
		}
		return do(ctx, cmd)
	}
}

func atMost(args int, cmd *cli.Command) error {
	if args != anyArgs && cmd.NArg() > args {
		return usagef(cmd, "%s does not expect %q", cmd.Name, cmd.Args().Get(args))
	}
	return nil
}

func (a *console) open(cmd *cli.Command) (app.App, error) {
	caller := a.caller(cmd)
	caller.Emit = view.Remarks(a.out, a.clock.Now)
	return app.Open(".", caller)
}

func (a *console) caller(cmd *cli.Command) app.Caller {
	return app.Caller{Session: session(cmd), Clock: a.clock, Engines: builtinEngines(), Registry: workspace.UserRegistry()}
}

// changeDirectory carries out -C, before any command looks at its directory.
func changeDirectory(ctx context.Context, cmd *cli.Command) (context.Context, error) {
	if !cmd.IsSet("C") {
		return ctx, nil
	}
	if err := os.Chdir(cmd.String("C")); err != nil {
		return ctx, rules.Stopf(rules.Invalid, "%v: give -C a directory that exists", err)
	}
	return ctx, nil
}

func session(cmd *cli.Command) string {
	if name := text.Line(cmd.String("session"), 80); name != "" {
		return name
	}
	if me, err := user.Current(); err == nil {
		return me.Username
	}
	return cmp.Or(os.Getenv("USER"), "user "+strconv.Itoa(os.Getuid()))
}

// say prints a line of goal's own, which may quote a user's text.
func (a *console) say(format string, args ...any) {
	view.Say(a.out, fmt.Sprintf(format, args...))
}

func printJSON[T any](w io.Writer, value T) error { return view.JSON(w, value, "  ") }

func jsonFlag() cli.Flag { return &cli.BoolFlag{Name: "json", Usage: "print JSON"} }

// positive is a flag that takes a count.
func positive(name, usage string, aliases ...string) cli.Flag {
	return &cli.IntFlag{
		Name:        name,
		Aliases:     aliases,
		Usage:       usage,
		HideDefault: true,
		Config:      cli.IntegerConfig{Base: 10},
		Validator: func(n int) error {
			if n < 1 {
				return errors.New("it must be a positive whole number")
			}
			return nil
		},
	}
}
