// Package app is the one API of every front end. Its methods return data, the next
// step included, and the front end words it. One that changes a goal or a loop does
// so in the files, and then either tells the live runner or commits the change itself.
package app

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/sethvargo/go-retry"

	"goal/core/agent"
	"goal/core/event"
	"goal/core/rules"
	"goal/core/runner"
	"goal/core/secret"
	"goal/core/workspace"
)

// ServeCommand is the first argument of a goal process that serves a built-in engine.
const ServeCommand = agent.ServeCommand

// Caller is who uses the API, and with what.
type Caller struct {
	// Session holds the goals that it runs.
	Session string
	Clock   workspace.Clock
	// Engines names the engines that are built in.
	Engines []string
	// Emit takes what happens along the way. Nil drops it.
	Emit event.Sink
	// Registry is told of each checkout that the caller works in. It may be empty.
	Registry workspace.Registry
}

// App acts on one checkout.
type App struct {
	ws       *workspace.Workspace
	emit     event.Sink
	engines  []string
	registry workspace.Registry
}

// Open finds the checkout that holds dir.
func Open(dir string, caller Caller) (App, error) {
	ws, err := workspace.Open(dir, caller.Session, caller.Clock)
	a := App{ws: ws, emit: caller.Emit, engines: caller.Engines, registry: caller.Registry}
	if a.emit == nil {
		a.emit = func(event.Event) {}
	}
	if err != nil {
		return a, err
	}
	ws.Emit = a.emit
	return a, ws.MendKilledMerge(a.emit)
}

// Root is the top of the checkout.
func (a App) Root() string { return a.ws.Repo.Root }

// Session is who the caller is.
func (a App) Session() string { return a.ws.Session }

// in returns the same API for another work tree.
func (a App) in(ws *workspace.Workspace) App {
	a.ws = ws
	return a
}

func invalid(format string, args ...any) error { return rules.Stopf(rules.Invalid, format, args...) }

// commit has what waits committed: by the runner if one is live, or else here.
func (a App) commit(ctx context.Context) error {
	a.register()
	if err := a.ws.Store.Wake(); err != nil {
		return err
	}
	if err := a.owning(ctx, func(*runner.Owner) error { return nil }); !workspace.IsBusy(err) {
		return err
	}
	return nil
}

// owning runs work with the work tree owned and settled.
func (a App) owning(ctx context.Context, work func(*runner.Owner) error) error {
	owner, err := runner.Own(ctx, a.ws, a.engines, a.emit)
	if err != nil {
		return err
	}
	err = owner.Settle(ctx)
	if err == nil {
		err = work(owner)
	}
	return errors.Join(err, owner.Release())
}

// answerTime is how long a runner gets to interrupt a turn and checkpoint it.
const answerTime = 30 * time.Second

// await polls until done, and reports whether that came within patience.
func await(ctx context.Context, patience time.Duration, done func() bool) bool {
	if done() {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return retry.Constant(ctx, 10*time.Millisecond, func(context.Context) error {
		if done() {
			return nil
		}
		return retry.RetryableError(errors.New("not yet"))
	}) == nil
}

// awaitLanding waits until the runner has ended a name's turn and committed its last step.
func (a App) awaitLanding(ctx context.Context, name string) error {
	if !await(ctx, answerTime, func() bool { return a.landed(name) }) {
		return rules.Stopf(rules.Failed,
			"the change is saved, but the runner has not answered: it may be in a git hook, and `goal take --force` ends it")
	}
	// The runner may have ended, or died, before it got to the commit.
	return a.commit(ctx)
}

func (a App) landed(name string) bool {
	flight, _ := a.ws.Store.Flight() // An unreadable one is the runner's to report.
	if a.ws.Store.Runner() == nil {
		return true
	}
	if flight != nil {
		return flight.Name != name
	}
	v, err := a.ws.Look()
	return err != nil || !slices.Contains(v.Unpublished(), name)
}

func redact(v *workspace.View, said string) string {
	said = secret.Redactor(os.Environ(), v.Defaults.Notify.WebhookEnv)(said)
	return strings.TrimSpace(v.Redact(said))
}
