package runner

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"slices"

	"goal/core/agent"
	"goal/core/check"
	"goal/core/checkpoint"
	"goal/core/event"
	"goal/core/integrate"
	"goal/core/proc"
	"goal/core/secret"
	"goal/core/turn"
	"goal/core/workspace"
)

// Owner has the runner lock of a work tree: it alone runs agents and commits there.
type Owner struct {
	Pipeline *turn.Pipeline

	ownership *workspace.Ownership
	closers   []func()
}

// Own takes a work tree for a command that must commit. It fails with a
// [workspace.BusyError] while a runner is live.
func Own(ctx context.Context, ws *workspace.Workspace, engines []string, emit event.Sink) (*Owner, error) {
	return own(ctx, ws, workspace.Runner{}, Options{Engines: engines}, emit)
}

func own(
	ctx context.Context,
	ws *workspace.Workspace,
	as workspace.Runner,
	options Options,
	emit event.Sink,
) (*Owner, error) {
	scope := proc.Scope{Marker: rand.Text(), Env: []string{workspace.InsideVariable + "=" + ws.Repo.CommonDir}}
	scope.Hidden = options.reviews.HiddenTokens
	if f, apart := integrate.FurnishingOf(ws); apart {
		ws.Repo.BorrowHooks(f.Main)
		scope.Env = append(scope.Env, f.Environ(ctx)...)
	}
	as.PID, as.Session, as.Marker = os.Getpid(), ws.Session, scope.Marker
	ownership, err := ws.Store.Own(ctx, as)
	if err != nil {
		return nil, err
	}
	v, err := ws.Refresh()
	if err != nil {
		return nil, errors.Join(err, ownership.Release())
	}
	redact := secret.Redactor(os.Environ(), v.Defaults.Notify.WebhookEnv)
	// The checks keep the user's name, which a project's tests may look at.
	agents := scope
	agents.Env = append(slices.Clone(scope.Env), ws.Repo.AgentsEnv())
	o := &Owner{ownership: ownership, Pipeline: &turn.Pipeline{
		Workspace: ws,
		Agents:    agent.NewPool(ws.Repo.Root, options.Engines, agents),
		Site:      check.Site{Dir: ws.Repo.Root, Scope: scope, Redact: redact, Logs: ws.Store},
		Watcher:   workspace.NewWatcher(),
		Redact:    redact,
		Tokens:    check.Tokens(v.Defaults.Notify.WebhookEnv),
		Leeway:    v.Defaults.Checks,
	}}

	sinks := []event.Sink{emit}
	if integrate.Resident(ws) != "" {
		ws.Repo.Prepare = func(cmd *exec.Cmd) {
			cmd.Env = append(cmd.Env, scope.Env...) // For its hooks.
			o.Pipeline.Withhold(cmd)
		}
	}
	if as.Serving {
		// A command stays on the terminal, where signing may need to ask for a passphrase.
		ws.Repo.Prepare = func(cmd *exec.Cmd) {
			tieGit(scope, cmd)
			o.Pipeline.Withhold(cmd)
		}
		ws.Watch(o.Pipeline.Watcher)
		journal, err := ws.Store.OpenJournal()
		if err != nil {
			return nil, errors.Join(err, o.Release())
		}
		sinks = append(sinks, journal.Write, func(e event.Event) {
			if e.Kind == event.Turn || e.Kind == event.Wait {
				ownership.Start()
			}
		})
		o.closers = append(o.closers, func() { journal.Close() })
	}
	if as.Serving && !ws.Linked() {
		sinks = append(sinks, o.notifier(v.Defaults.Notify, emit))
	}
	o.Pipeline.Emit = func(e event.Event) {
		e.Time = ws.Clock.Now()
		e.Text, e.Tool, e.Next = redact(e.Text), redact(e.Tool), redact(e.Next)
		for _, sink := range sinks {
			sink(e)
		}
	}
	return o, nil
}

// Settle lands any turn that a crash cut short, and commits every step that waits.
func (o *Owner) Settle(ctx context.Context) error {
	if err := o.Pipeline.Recover(ctx); err != nil {
		return err
	}
	ws := o.Pipeline.Workspace
	if err := ws.EndStepsBeside(); err != nil {
		return err
	}
	waiting := false
	err := ws.Update(func(tx *workspace.Tx) error {
		tx.Retry()
		waiting = len(tx.Unpublished()) > 0
		return nil
	})
	if err == nil && waiting {
		_, _, err = ws.Publish(ctx, o.Pipeline.Emit)
	}
	return err
}

// Release gives the work tree up, with nothing left running.
func (o *Owner) Release() error {
	o.Pipeline.Agents.Dismiss(agent.Worker, agent.Judge)
	for _, closer := range o.closers {
		closer()
	}
	o.Pipeline.Watcher.Close()
	ws := o.Pipeline.Workspace
	ws.Repo.Prepare = nil
	if ws.Store.InFlight() {
		return o.ownership.Release() // Whoever lands that turn needs the links.
	}
	return errors.Join(checkpoint.DropLinks(ws.Repo), o.ownership.Release())
}
