package runner

import (
	"context"
	"errors"
	"time"

	"goal/core/git"
)

const (
	// hangUpGrace lets a call that must give way end by itself, so that its result is known.
	hangUpGrace = 3 * time.Second
	// networkTries rides out a short outage, with waits that double from firstRetry.
	networkTries = 4
	firstRetry   = 2 * time.Second
)

// errGaveWay is a call that was ended for the sake of a command.
var errGaveWay = errors.New("a command was waiting")

// online makes a call to the remote, which must leave the work tree alone.
// What commands ask for meanwhile is committed, so that a hung remote hangs no pause.
func (r *runner) online(ctx context.Context, call func(context.Context) error) error {
	return r.onlineWith(ctx, call, func() error {
		_, err := r.read(ctx)
		return err
	})
}

// onlineWith runs meanwhile at each change of the files, and ends the call if that fails.
func (r *runner) onlineWith(ctx context.Context, call func(context.Context) error, meanwhile func() error) error {
	// The user has time to type, and that must not be taken for an agent's work.
	r.Rest()
	line, hangUp := context.WithCancelCause(context.WithoutCancel(ctx))
	defer hangUp(nil)
	answer := make(chan error, 1)
	go func() { answer <- r.insist(line, call) }()
	var cause error
	for changed := r.Watcher.Changed(); cause == nil; {
		select {
		case err := <-answer:
			return err
		case <-ctx.Done():
			cause = context.Cause(ctx)
			continue
		case <-changed:
		case <-time.After(time.Second):
		}
		changed = r.Watcher.Changed()
		cause = meanwhile()
	}
	defer time.AfterFunc(hangUpGrace, func() { hangUp(cause) }).Stop()
	return <-answer
}

// insist tries a call again when git fails.
func (r *runner) insist(ctx context.Context, call func(context.Context) error) error {
	for try, pause := 1, firstRetry; ; try, pause = try+1, 2*pause {
		err := call(ctx)
		if _, failed := errors.AsType[*git.Error](err); !failed || try == networkTries {
			return err
		}
		select {
		case <-ctx.Done():
			return errors.Join(err, context.Cause(ctx))
		case <-r.Clock.Alarm(r.Clock.Now().Add(pause), pause):
		}
	}
}
