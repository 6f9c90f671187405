package runner

import (
	"context"
	"crypto/rand"
	"errors"
	"os"

	"goal/core/agent"
	"goal/core/checkpoint"
	"goal/core/event"
	"goal/core/lifecycle"
	"goal/core/proc"
	"goal/core/state"
	"goal/core/text"
	"goal/core/turn"
	"goal/core/watch"
	"goal/core/workspace"
)

// Owner has the runner lock of a work tree: it alone runs agents and commits there.
type Owner struct {
	*turn.Pipeline
	*state.Ownership
	closers []func()
}

// Own takes a work tree for a command that must commit. It fails with
// [ErrBusy] while a runner is live.
func Own(ctx context.Context, ws *workspace.Workspace, engines []string, emit event.Sink) (*Owner, error) {
	return own(ctx, ws, Options{Engines: engines}, emit, false)
}

// ErrBusy marks the error of a work tree that a runner owns.
var ErrBusy = errors.New("a runner is live")

type busyError struct{ *lifecycle.Stop }

func (e busyError) Unwrap() []error { return []error{e.Stop, ErrBusy} }

func own(ctx context.Context, ws *workspace.Workspace, options Options, emit event.Sink, serving bool) (*Owner, error) {
	scope := proc.Scope{Marker: rand.Text(), Env: []string{workspace.InsideVariable + "=" + ws.Repo.CommonDir}}
	ownership, err := ws.Store.Own(ctx, state.Runner{
		PID: os.Getpid(), Session: ws.Session, Marker: scope.Marker, Serving: serving, Only: options.Only, Watch: options.Watch || options.Stay, Mode: options.Permission,
	})
	if busy := new(state.BusyError); errors.As(err, &busy) {
		return nil, busyError{lifecycle.Stopf(lifecycle.HeldElsewhere, "%v", busy)}
	} else if err != nil {
		return nil, err
	}
	v, err := ws.Refresh()
	if err != nil {
		return nil, errors.Join(err, ownership.Release())
	}
	redact := text.Redactor(os.Environ(), v.Defaults.Notify.WebhookEnv)
	o := &Owner{Ownership: ownership, Pipeline: &turn.Pipeline{
		Workspace: ws, Scope: scope, Redact: redact, Watcher: watch.New(),
		Pool: agent.NewPool(ws.Repo.Root, options.Engines, scope),
	}}
	sinks := []event.Sink{emit}
	if serving {
		// A command stays on the terminal, where signing may need to ask for a passphrase.
		ws.Repo.Prepare = scope.Tie
		o.watchFiles()
		journal, err := ws.Store.OpenJournal()
		if err != nil {
			return nil, errors.Join(err, o.Release())
		}
		sinks, o.closers = append(sinks, journal.Write), append(o.closers, func() { journal.Close() })
		if options.relay == nil {
			sinks = append(sinks, o.notifier(v.Defaults.Notify, emit))
		}
	}
	o.Emit = func(e event.Event) {
		e.Time, e.Text, e.Tool, e.Next = ws.Clock.Now(), redact(e.Text), redact(e.Tool), redact(e.Next)
		for _, sink := range sinks {
			sink(e)
		}
	}
	return o, nil
}

func (o *Owner) watchFiles() {
	o.Watcher.Add(o.Repo.Root, func(name string) bool { return name == checkpoint.ConfigFile })
	o.Watcher.Add(o.Repo.Abs(checkpoint.Dir), func(string) bool { return false })
	for _, dir := range []string{o.Store.SignalDir(), o.Repo.Abs(workspace.GoalDir), o.Repo.Abs(workspace.LoopDir), o.Repo.Abs(workspace.PlanDir)} {
		o.Watcher.Add(dir, nil)
	}
}

// Settle lands any turn that a crash cut short, and commits every step that waits.
func (o *Owner) Settle(ctx context.Context) error {
	if err := o.Recover(ctx); err != nil {
		return err
	}
	var v *workspace.View
	if err := o.Update(func(view *workspace.View) error {
		v = view
		v.Retry()
		return nil
	}); err != nil || o.Repo.Operation() != "" {
		return err
	}
	return o.Publish(context.WithoutCancel(ctx), v, o.Emit)
}

// Release gives the work tree up, with nothing left running.
func (o *Owner) Release() error {
	o.Pool.Dismiss(agent.Worker, agent.Judge)
	for _, closer := range o.closers {
		closer()
	}
	o.Watcher.Close()
	o.Repo.Prepare = nil
	return o.Ownership.Release()
}
