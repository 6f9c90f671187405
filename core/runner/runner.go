// Package runner owns a work tree and decides what runs next. What a step
// does is the business of packages goals and loops.
package runner

import (
	"cmp"
	"context"
	"time"

	"goal/core/agent"
	"goal/core/checkpoint"
	"goal/core/event"
	"goal/core/goals"
	"goal/core/lifecycle"
	"goal/core/loops"
	"goal/core/workspace"
	"goal/core/worktree"
	"goal/plugins"
)

const (
	// idlePoll is how late an idle runner notices a missed event, or a suspend.
	idlePoll = 5 * time.Second
	// warmFor is the longest wait through which an agent's process is kept.
	warmFor = 30 * time.Second
)

// Options is what a run was asked to do.
type Options struct {
	// Only limits the run to one goal or loop.
	Only string
	// Turns caps the run's turns, if it is not zero.
	Turns int
	// Watch stays for ever. Stay does so while a loop is armed.
	Watch, Stay bool
	// Patient sits out waits of any length.
	Patient bool
	Push    bool
	// Jobs is how many goals may be worked on at once.
	Jobs       int
	Permission plugins.Mode
	// Engines names the engines that are built in.
	Engines []string

	// relay is set for the nested run of a goal's own work tree, which shares its parent's allowance.
	relay     *worktree.Relay
	allowance *allowance
}

type runner struct {
	*Owner
	Options
	goals goals.Worker
	loops loops.Worker
	share *sharing
	trees worktrees
	stops stops
	// abort ends the run.
	abort context.CancelCauseFunc
	// serving is whether commands have been told that new work will be noticed.
	serving bool
	// inHand is the goal that is worked on in this work tree, until it cannot go on.
	inHand string
	// surveyed is closed once anything has changed since the queue was last looked at.
	surveyed <-chan struct{}
	// round holds the last tick of each loop that has been due since a goal's step or a sleep, from before that.
	round map[string]time.Time
	// waiting is the wait that was announced last.
	waiting agent.Wait
}

// Run works all that is ready in a work tree, and returns the most pressing
// reason for which anything stopped. Every stop has been sent to emit.
func Run(ctx context.Context, ws *workspace.Workspace, options Options, emit event.Sink) (lifecycle.Reason, error) {
	options.allowance = newAllowance(options.Turns)
	worst, err := run(ctx, ws, options, emit)
	switch {
	case err != nil:
		return lifecycle.Failed, err
	case worst == nil:
		return lifecycle.Finished, nil
	}
	return worst.Reason, nil
}

// run returns the most pressing stop, or nil if there was none.
func run(ctx context.Context, ws *workspace.Workspace, options Options, emit event.Sink) (*lifecycle.Stop, error) {
	options.Only = cmp.Or(worktree.Of(ws), options.Only)
	owner, err := own(ctx, ws, options, emit, true)
	if err != nil {
		return nil, err
	}
	r := &runner{Owner: owner, Options: options, stops: newStops(owner.Emit), trees: worktrees{}, round: map[string]time.Time{}, serving: true}
	r.goals = goals.Worker{Pipeline: owner.Pipeline, Permission: options.Permission, Turns: options.allowance}
	r.loops = loops.Worker{Pipeline: owner.Pipeline, Watch: options.Watch, Stay: options.Stay}
	ctx, r.abort = context.WithCancelCause(ctx)
	go r.yieldOnRequest(ctx)

	if err = r.begin(ctx); err == nil {
		err = r.loop(ctx)
	}
	r.abort(err)
	if err != nil {
		err = context.Cause(ctx) // A signal is the reason for whatever it cut short.
	}
	if ending := r.end(context.WithoutCancel(ctx), err); err == nil {
		err = ending
	} else if ending != nil && ending.Error() != err.Error() {
		r.Emit.Warn("%v", ending)
	}
	if err != nil {
		r.stops.report("", lifecycle.StopFor(err))
	}
	return r.stops.worst(), owner.Release()
}

func (r *runner) begin(ctx context.Context) error {
	if err := r.Widen(r.Emit); err != nil {
		return err
	}
	if err := r.Settle(ctx); err != nil {
		return err
	}
	v, err := r.Refresh()
	if err != nil {
		return err
	}
	if err := v.Problem(checkpoint.ConfigFile); err != nil {
		return err
	}
	r.stops.brokenAtStart = v.Problems()
	if r.Push {
		if err := r.startSharing(ctx, v); err != nil {
			return err
		}
	}
	worktree.Sweep(r.Workspace, v, r.Emit)
	return nil
}

// loop takes one step at a time, and reads the files again before each.
func (r *runner) loop(ctx context.Context) error {
	for ctx.Err() == nil {
		changed := r.Watcher.Changed()
		found, err := r.pass(ctx, changed)
		switch {
		case err != nil:
		case found.worked:
		case r.stays(found):
			err = r.sleep(ctx, changed, found)
		case r.share.mayLag():
			// Others may have finished what this run waits for, or given up what it was refused.
			err = r.share.catchUp(ctx)
		case r.serving:
			// One more pass follows, for anything handed over just before this.
			r.Rest()
			err = r.serve(false)
		default:
			return nil
		}
		if err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

// stays reports whether a run that has nothing to do now will have later.
func (r *runner) stays(found findings) bool {
	return len(r.trees) > 0 || !found.wait.Until.IsZero() || !found.capped && (r.Watch || r.Stay && found.armed)
}

// serve tells commands whether to hand work over, or to wait for the run's end.
func (r *runner) serve(serving bool) error {
	if r.serving == serving {
		return nil
	}
	r.serving = serving
	return r.Serve(serving)
}

// read returns what is in force, once all that waits for a commit has had it.
func (r *runner) read(ctx context.Context) (v *workspace.View, err error) {
	for {
		if err := r.Update(func(view *workspace.View) error {
			if v = view; r.Watch || len(r.stops.worked) > 0 {
				r.Announce(v)
			}
			return nil
		}); err != nil {
			return nil, err
		}
		if len(v.Unpublished()) == 0 || r.Repo.Operation() != "" {
			return v, nil
		}
		r.Rest()
		if err := r.Publish(context.WithoutCancel(ctx), v, r.Emit); err != nil {
			return nil, err
		}
	}
}

func (r *runner) sleep(ctx context.Context, changed <-chan struct{}, found findings) error {
	r.Rest()
	clear(r.round)
	if err := r.serve(true); err != nil {
		return err
	}
	until := earliest(found.wait.Until, found.nextTick)
	if until.IsZero() || until.Sub(r.Clock.Now()) > warmFor {
		r.Pool.Dismiss(agent.Worker)
	}
	if found.wait != r.waiting && !found.wait.Until.IsZero() {
		r.Emit(event.Event{Kind: event.Wait, Name: found.waiter, Until: found.wait.Until, Text: found.wait.Why})
	}
	r.waiting = found.wait
	select {
	case <-ctx.Done():
		return nil
	case <-changed:
	case <-r.Clock.Alarm(until, idlePoll):
	}
	return r.share.poll(ctx)
}

// end leaves the work tree with everything committed, and pushed if it may be.
// The cause is what cut the run short, if anything did.
func (r *runner) end(ctx context.Context, cause error) error {
	r.Pool.Dismiss(agent.Worker, agent.Judge)
	r.awaitWorktrees(cause)
	if r.Store.InFlight() {
		return nil // It could not be landed, and the cause says so.
	}
	if err := r.record(ctx, r.inHand); err != nil {
		return err
	}
	return r.share.finish(ctx)
}

// record commits what a name has spent since its last checkpoint, such as on a
// judge or a quiet tick, and any other step that waits.
func (r *runner) record(ctx context.Context, name string) error {
	if name != "" {
		if err := r.Update(func(v *workspace.View) error { return v.NoteProgress(name) }); err != nil {
			return err
		}
	}
	_, err := r.read(ctx)
	return err
}

// yieldOnRequest ends the run when another session takes over.
func (r *runner) yieldOnRequest(ctx context.Context) {
	for {
		changed := r.Watcher.Changed()
		if session := r.Store.YieldTo(); session != "" {
			r.abort(lifecycle.Stopf(lifecycle.HeldElsewhere, "%s has taken over", session))
		}
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-time.After(idlePoll):
		}
	}
}

func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
