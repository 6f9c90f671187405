package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"goal/cmd/view"
	"goal/core/app"
	"goal/core/event"
	"goal/core/workspace"
)

// screen is where a run's events go.
type screen interface {
	Print(event.Event)
	Close()
}

// audience is what a screen is opened for.
type audience struct {
	// only is the one goal or loop of interest, if it is not empty.
	only string
	json bool
	// several is set when goals may work at the same time.
	several bool
	// watching is set when the run is another process's.
	watching  bool
	interrupt func()
}

// screen returns JSON lines, the live view where a person can use it, or else plain lines.
func (a *console) screen(ctx context.Context, c app.App, to audience) screen {
	if to.json {
		return &jsonScreen{out: a.out}
	}
	if a.terminal {
		if live, err := a.live(ctx, c, to); err == nil {
			return live
		}
	}
	printer := view.NewPrinter(a.out, a.clock.Now)
	printer.Several = to.several
	printer.Fold = view.OnGitHub()
	return printer
}

type jsonScreen struct {
	out io.Writer
	mu  sync.Mutex
}

func (s *jsonScreen) Print(e event.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = view.JSON(s.out, e, "") // A reader that has gone does not stop the run.
}

func (*jsonScreen) Close() {}

func (a *console) live(ctx context.Context, c app.App, to audience) (*view.Live, error) {
	// The keys act as a command in another terminal would, sharing nothing with the runner.
	open := func() (app.App, error) {
		return app.Open(c.Root(), app.Caller{Session: c.Session(), Clock: a.clock, Engines: builtinEngines()})
	}
	shown, err := open()
	if err != nil {
		return nil, err
	}
	act := func(do func(app.App) (string, error)) (string, error) {
		c, err := open()
		if err != nil {
			return "", err
		}
		return do(c)
	}
	live, err := view.NewLive(os.Stdin, a.out, a.clock.Now, view.Controls{
		Watching: to.watching, Several: to.several, Interrupt: to.interrupt,
		Look: func() app.Overview {
			o, _ := shown.Overview(to.only) // The runner reports what is broken.
			return o
		},
		Pause: func(name string) (string, error) {
			return act(func(c app.App) (string, error) {
				_, err := c.Pause(context.WithoutCancel(ctx), name, false)
				return "", err // The run's own stop says so.
			})
		},
		Say: func(name, message string) (string, error) {
			return act(func(c app.App) (string, error) {
				_, err := c.Say(ctx, name, message)
				return "You said: " + message, err
			})
		},
		Accept: func(holds []workspace.Hold) (string, error) {
			return act(func(c app.App) (string, error) {
				err := c.AcceptShown(ctx, to.only, holds)
				if errors.Is(err, app.ErrHoldsChanged) {
					err = fmt.Errorf("%w: press a to see them again", err)
				}
				return "Accepted.", err
			})
		},
	})
	if err == nil {
		// A second Ctrl-C ends the process at once, so the terminal is given back at the first.
		context.AfterFunc(ctx, live.Close)
	}
	return live, err
}
