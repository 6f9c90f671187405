// Package runner owns a work tree and decides what runs next. What a step
// does is the business of packages goals and loops.
package runner

import (
	"cmp"
	"context"
	"errors"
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
	// saveGrace lets a file that is being written be written to its end.
	saveGrace = 40 * time.Millisecond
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

	// nested is set for the run of a goal's own work tree, which shares its parent's allowance.
	nested    bool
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
	// current is the goal that was worked on last, and inHand is set until it cannot go on.
	current string
	inHand  bool
	// stamp changes when a command or an edit does anything.
	stamp string
	// abort ends the run.
	abort   context.CancelCauseFunc
	waiting agent.Wait
}

// Run works all that is ready in a work tree, and returns the most pressing
// reason for which anything stopped. Every stop has been sent to emit.
func Run(ctx context.Context, ws *workspace.Workspace, options Options, emit event.Sink) (lifecycle.Reason, error) {
	options.Only = cmp.Or(worktree.Of(ws), options.Only)
	if !options.nested {
		options.allowance = newAllowance(options.Turns)
	}
	owner, err := own(ctx, ws, options, emit, true)
	if err != nil {
		return lifecycle.Failed, err
	}
	r := &runner{Owner: owner, Options: options, stops: newStops(owner.Emit)}
	r.goals = goals.Worker{Pipeline: owner.Pipeline, Permission: options.Permission, Turns: options.allowance}
	r.loops = loops.Worker{Pipeline: owner.Pipeline, Watch: options.Watch, Stay: options.Stay}
	ctx, r.abort = context.WithCancelCause(ctx)
	defer r.abort(nil)
	go r.yieldOnRequest(ctx)

	if err = r.begin(ctx); err == nil {
		err = r.loop(ctx)
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	r.abort(err)
	if err = cmp.Or(err, r.end(context.WithoutCancel(ctx))); err != nil {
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
	return r.runSetup(ctx, v)
}

// loop takes one step at a time, and reads the files again before each.
func (r *runner) loop(ctx context.Context) error {
	for closing := false; ctx.Err() == nil; {
		changed := r.Watcher.Changed()
		v, err := r.read(ctx)
		if err != nil {
			return err
		}
		// Only a person's word undoes a failure: any other wake would retry it without end.
		if stamp := r.Store.Woken().String() + v.LastEdit().String(); stamp != r.stamp {
			r.stamp = stamp
			r.stops.retry()
		}
		found, err := r.pass(ctx, v)
		if err != nil {
			return err
		}
		stay := found.worked || !found.wait.Until.IsZero() || r.Watch || r.Stay && found.armed || r.trees.busy()
		if !stay && closing {
			return nil
		}
		// One more pass follows the last, for anything handed over just before it.
		if closing != !stay {
			if closing = !stay; closing {
				r.Rest()
			}
			if err := errors.Join(r.Serve(stay), r.share.catchUp(ctx, closing)); err != nil {
				return err
			}
		}
		if stay && !found.worked {
			r.sleep(ctx, changed, found)
		}
	}
	return nil
}

// read returns what is in force, once all that waits for a commit has had it.
func (r *runner) read(ctx context.Context) (v *workspace.View, err error) {
	for {
		if err := r.Update(func(view *workspace.View) error {
			v = view
			if r.Watch || r.current != "" {
				r.Announce(v)
			}
			return nil
		}); err != nil {
			return nil, err
		}
		if age := time.Since(v.LastEdit()); age >= 0 && age < saveGrace {
			r.Rest()
			time.Sleep(saveGrace - age)
			continue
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

func (r *runner) sleep(ctx context.Context, changed <-chan struct{}, found findings) {
	r.Rest()
	now, pause := r.Clock.Now(), idlePoll
	until := earliest(found.wait.Until, found.nextTick)
	if until.IsZero() || until.Sub(now) > warmFor {
		r.Pool.Dismiss(agent.Worker)
	}
	if found.wait != r.waiting && !found.wait.Until.IsZero() {
		r.Emit(event.Event{Kind: event.Wait, Name: found.waiter, Until: found.wait.Until, Text: found.wait.Why})
	}
	r.waiting = found.wait
	select {
	case <-ctx.Done():
	case <-changed:
	case <-r.Clock.Alarm(until, pause):
	}
	if r.Watch {
		r.share.poll(ctx)
	}
}

// end leaves the work tree with everything committed, and pushed if it may be.
func (r *runner) end(ctx context.Context) error {
	r.Pool.Dismiss(agent.Worker, agent.Judge)
	r.trees.wait()
	r.collect(nil)
	if r.Store.InFlight() {
		return nil // It could not be landed, and the error has said so.
	}
	if err := r.recordProgress(ctx); err != nil {
		return err
	}
	return r.share.finish(ctx)
}

// recordProgress commits what was spent since the last checkpoint, such as on a judge.
func (r *runner) recordProgress(ctx context.Context) error {
	if r.current != "" {
		if err := r.Update(func(v *workspace.View) error { return v.NoteProgress(r.current) }); err != nil {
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
