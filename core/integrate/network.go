package integrate

import (
	"context"
	"errors"
	"time"

	"github.com/sethvargo/go-retry"

	"goal/core/git"
	"goal/core/workspace"
)

const (
	// hangUpGrace lets a call that must give way end by itself, so that its result is known.
	hangUpGrace = 3 * time.Second
	// networkRetries rides out a short outage, with waits that double from firstRetry.
	networkRetries = 3
	firstRetry     = 2 * time.Second
	// races bounds how often a push is tried again because another clone was first.
	races = 30
)

// errGaveWay is a call that was ended for the sake of a command.
var errGaveWay = errors.New("a command was waiting")

// online makes a call to the remote, which must leave the work tree alone.
// What commands ask for meanwhile is committed, so that a hung remote hangs no pause.
func (s *Share) online(ctx context.Context, call func(context.Context) error) error {
	return s.onlineWith(ctx, call, func() error { return s.ws.PublishProgress(ctx, "", s.emit) })
}

// onlineWith runs meanwhile at each change of the files, and ends the call if that fails.
func (s *Share) onlineWith(ctx context.Context, call func(context.Context) error, meanwhile func() error) error {
	line, hangUp := context.WithCancelCause(context.WithoutCancel(ctx))
	defer hangUp(nil)
	answer := make(chan error, 1)
	go func() { answer <- insist(line, s.ws.Clock, call) }()

	var cause error
	for changed := s.pipeline.Watcher.Changed(); cause == nil; {
		select {
		case err := <-answer:
			return err
		case <-ctx.Done():
			cause = context.Cause(ctx)
			continue
		case <-changed:
		case <-time.After(time.Second):
		}
		changed = s.pipeline.Watcher.Changed()
		cause = meanwhile()
	}
	defer time.AfterFunc(hangUpGrace, func() { hangUp(cause) }).Stop()
	return <-answer
}

// insist tries a call again when git fails. The waits go by the run's clock.
func insist(ctx context.Context, clock workspace.Clock, call func(context.Context) error) error {
	pauses := retry.WithMaxRetries(networkRetries, retry.NewExponential(firstRetry))
	byClock := func(attempt uint64) (time.Duration, bool) {
		pause, stop := pauses(attempt)
		if !stop {
			select {
			case <-ctx.Done():
			case <-clock.Alarm(clock.Now().Add(pause), pause):
			}
		}
		return 0, stop
	}
	return retry.Do(ctx, byClock, func(ctx context.Context) error {
		err := call(ctx)
		if _, failed := errors.AsType[*git.Error](err); failed {
			return retry.RetryableError(err)
		}
		return err
	})
}

// race tries a push again for as long as other clones are first, within a bound.
// The pauses are random, since clones that waited alike would collide again.
func race(ctx context.Context, push func(context.Context) error) error {
	pauses := retry.WithFullJitter(retry.WithCappedDuration(500*time.Millisecond, retry.NewFibonacci(20*time.Millisecond)))
	return retry.Do(ctx, retry.WithMaxRetries(races-1, pauses), func(ctx context.Context) error {
		err := push(ctx)
		if errors.Is(err, git.ErrMoved) {
			return retry.RetryableError(err)
		}
		return err
	})
}
