package cli

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"

	"goal/cmd/view"
	"goal/core/control"
	"goal/core/event"
	"goal/core/status"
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
	// watching is set when the run is another process's.
	watching  bool
	interrupt func()
}

// screen returns JSON lines, the live view where a person can use it, or else plain lines.
func (a *app) screen(ctx context.Context, c control.Control, to audience) screen {
	if to.json {
		return &jsonScreen{app: a}
	}
	if a.terminal {
		if live, err := a.live(ctx, c, to); err == nil {
			return live
		}
	}
	printer := view.NewPrinter(a.out, a.clock.Now)
	printer.Fold = view.OnGitHub()
	return printer
}

type jsonScreen struct {
	*app
	mu sync.Mutex
}

func (s *jsonScreen) Print(e event.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = view.JSON(s.out, e, "") // A reader that has gone does not stop the run.
}

func (*jsonScreen) Close() {}

func (a *app) live(ctx context.Context, c control.Control, to audience) (*view.Live, error) {
	// The keys act as a command in another terminal would, sharing nothing with the runner.
	open := func() (*workspace.Workspace, error) { return workspace.Open(c.Repo.Root, c.Session, a.clock) }
	shown, err := open()
	if err != nil {
		return nil, err
	}
	act := func(do func(control.Control) (string, error)) (string, error) {
		ws, err := open()
		if err != nil {
			return "", err
		}
		return do(control.Control{Workspace: ws, Engines: c.Engines, Emit: func(event.Event) {}})
	}
	live, err := view.NewLive(os.Stdin, a.out, a.clock.Now, view.Controls{
		Watching: to.watching, Interrupt: to.interrupt,
		Look: func() view.Overview {
			o, _ := overview(shown, to.only) // The runner reports what is broken.
			return o
		},
		Pause: func(name string) (string, error) {
			return act(func(c control.Control) (string, error) {
				_, err := c.Pause(context.WithoutCancel(ctx), name, false)
				return "", err // The run's own stop says so.
			})
		},
		Say: func(name, message string) (string, error) {
			return act(func(c control.Control) (string, error) {
				_, _, err := c.Say(ctx, name, message)
				return "You said: " + message, err
			})
		},
		Accept: func(holds []workspace.Hold) (string, error) {
			return act(func(c control.Control) (string, error) { return "Accepted.", acceptShown(ctx, c, to.only, holds) })
		},
	})
	if err == nil {
		// A second Ctrl-C ends the process at once, so the terminal is given back at the first.
		context.AfterFunc(ctx, live.Close)
	}
	return live, err
}

// acceptShown accepts held edits only if they are still the ones that a person read.
func acceptShown(ctx context.Context, c control.Control, only string, shown []workspace.Hold) error {
	o, _ := overview(c.Workspace, only) // Accepting a broken file says what is wrong with it.
	if !slices.Equal(o.Holds(), shown) {
		return errors.New("the held edits have changed, so nothing was accepted: press a to see them again")
	}
	_, err := c.Resolve(ctx, only, true)
	return err
}

// overview describes one goal or loop, or all. It describes what it can even when it returns an error.
func overview(ws *workspace.Workspace, only string) (view.Overview, error) {
	o := view.Overview{Now: ws.Clock.Now()}
	v, err := ws.Look()
	if err != nil {
		return o, err
	}
	var names []string
	if only != "" {
		names = []string{only}
	}
	goals, goalErr := status.Goals(ws, v, names...)
	loops, loopErr := status.Loops(ws, v)
	other := func(name string) bool { return only != "" && name != "" && name != only }
	o.Goals = goals
	o.Loops = slices.DeleteFunc(loops, func(row status.Row) bool { return other(row.Name) })
	o.Held = slices.DeleteFunc(v.Holds(), func(hold workspace.Hold) bool { return other(hold.Name()) })
	return o, errors.Join(goalErr, loopErr, v.Broken())
}
