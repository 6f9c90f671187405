// Package runner owns a work tree and decides what runs next. What a step does
// is the business of package work.
package runner

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"goal/core/agent"
	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/event"
	"goal/core/integrate"
	"goal/core/rules"
	"goal/core/turn"
	"goal/core/work"
	"goal/core/workspace"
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
	// Requests takes up the goals of pull requests that others have pushed.
	Requests bool
	// AllowOverage lets every agent go on with paid usage beyond its plan.
	AllowOverage bool
	// Jobs is how many goals may be worked on at once.
	Jobs       int
	Permission plugins.Mode
	// Engines names the engines that are built in.
	Engines []string

	// relay is set for the nested run of a goal's own work tree, which shares its parent's allowance.
	relay     *integrate.Relay
	allowance *allowance
	limits    *agent.Limits
	// parent is set for the run of a part.
	parent  *integrate.Parent
	reviews *integrate.Reviews
}

func (o Options) covers(name string) bool { return config.Within(o.Only, name) }

type runner struct {
	options  Options
	owner    *Owner
	ws       *workspace.Workspace
	pipeline *turn.Pipeline
	goals    *work.Goals
	loops    *work.Loops
	share    *integrate.Share
	schedule schedule
	stops    stops
	// untended is the goals whose parts need making or taking in, and parents the tie of each to its parts' runs.
	untended []string
	parents  map[string]*integrate.Parent
	merges   mergeQueue
	// trees is the goals that are running in work trees of their own.
	trees map[string]*nestedRun
	// requests is the goals whose pull requests this run follows.
	requests map[string]bool
	// passedOver is those that others have pushed, and that it has said it leaves alone.
	passedOver map[string]bool
	// serving is whether commands have been told that new work will be noticed.
	serving bool
	// surveyed is closed once anything has changed since the queue was last looked at.
	surveyed <-chan struct{}
	// waiting is the wait that was announced last.
	waiting agent.Wait
	// deepenFailed is set once a shallow clone could not be given more history.
	deepenFailed bool
}

// Run works all that is ready in a work tree, and returns the most pressing
// reason for which anything stopped. Every stop has been sent to emit.
func Run(ctx context.Context, ws *workspace.Workspace, options Options, emit event.Sink) (rules.Reason, error) {
	options.allowance, options.limits = newAllowance(options.Turns), &agent.Limits{}
	options.reviews = integrate.NewReviews(ws)
	worst, err := run(ctx, ws, options, emit)
	switch {
	case err != nil:
		return rules.Failed, err
	case worst == nil:
		return rules.Finished, nil
	}
	return worst.Reason, nil
}

// run returns the most pressing stop, or nil if there was none.
func run(ctx context.Context, ws *workspace.Workspace, options Options, emit event.Sink) (*rules.Stop, error) {
	if resident := integrate.Resident(ws); resident != "" && config.ParentOf(options.Only) != resident {
		options.Only = resident
	}
	as := workspace.Runner{
		Serving: true,
		Only:    options.Only,
		Watch:   options.Watch || options.Stay,
		Mode:    options.Permission,
	}
	owner, err := own(ctx, ws, as, options, emit)
	if err != nil {
		return nil, err
	}
	owner.Pipeline.AllowOverage = options.AllowOverage
	owner.Pipeline.Agents.Limits = options.limits
	r := &runner{
		options: options, owner: owner, ws: ws, pipeline: owner.Pipeline, serving: true,
		schedule: newSchedule(options.Jobs), merges: newMergeQueue(), parents: map[string]*integrate.Parent{},
		stops: newStops(owner.Pipeline.Emit), trees: map[string]*nestedRun{},
		requests: map[string]bool{}, passedOver: map[string]bool{},
	}
	ctx, abort := context.WithCancelCause(ctx)
	go r.yieldOnRequest(ctx, abort)

	stopMonitor := r.monitor()
	err = r.begin(ctx, abort)
	if err == nil {
		err = r.loop(ctx)
	}
	abort(err)
	if err != nil {
		err = context.Cause(ctx) // A signal is the reason for whatever it cut short.
	}
	ending := r.end(context.WithoutCancel(ctx), err)
	if err != nil && ending != nil && ending.Error() != err.Error() {
		r.pipeline.Emit.Warn("%v", ending)
	}
	if err := cmp.Or(err, ending); err != nil {
		r.stops.report("", rules.StopFor(err))
	}
	stopMonitor()
	worst := r.stops.worst()
	return worst, errors.Join(r.keepFailure(worst), owner.Release())
}

func (r *runner) begin(ctx context.Context, abort func(error)) error {
	if err := r.ws.Widen(r.pipeline.Emit); err != nil {
		return err
	}
	if err := r.ws.FinishPull(ctx, r.pipeline.Emit); err != nil {
		return err
	}
	if err := r.owner.Settle(ctx); err != nil {
		return err
	}
	v, err := r.ws.Refresh()
	if err != nil {
		return err
	}
	if err := v.Problem(checkpoint.ConfigFile); err != nil {
		return err
	}
	r.stops.brokenAtStart = v.Problems()
	if r.options.Push {
		if err := r.startSharing(ctx, v, abort); err != nil {
			return err
		}
	}
	if err := r.discover(ctx); err != nil {
		return err
	}
	if r.options.Push {
		if err := r.refuseUnknown(r.options.Only); err != nil {
			return err
		}
	}
	r.goals = &work.Goals{
		Pipeline: r.pipeline, Share: r.share, Reviews: r.options.reviews, Parent: r.options.parent,
		Permission: r.options.Permission, Turns: r.options.allowance,
	}
	r.loops = &work.Loops{Pipeline: r.pipeline, Share: r.share, Watch: r.options.Watch, Stay: r.options.Stay}
	integrate.Sweep(r.ws, v, r.pipeline.Emit)
	return r.ws.Tidy(ctx, r.pipeline.Emit)
}

func (r *runner) startSharing(ctx context.Context, v *workspace.View, abort func(error)) (err error) {
	hasTurns := func() bool { return ctx.Err() == nil && !r.options.allowance.spent() }
	r.share, err = integrate.NewShare(ctx, r.pipeline, v, hasTurns, abort)
	if err != nil {
		return err
	}
	return r.share.CatchUp(ctx)
}

// refuseUnknown fails for a name that even the remote has never had.
func (r *runner) refuseUnknown(name string) error {
	v, err := r.ws.Refresh()
	if err != nil || name == "" || r.options.Watch || v.HasFile(name) || slices.Contains(r.ws.Store.Threads(), name) {
		return err
	}
	if r.leadsToOnly(config.ParentOf(name)) {
		return nil // The run in that work tree knows.
	}
	if config.ValidName(name) == nil {
		if record, err := v.Record(name); err != nil || record.Progress.ID != "" {
			return err
		}
	}
	return rules.Stopf(rules.Invalid, "there is no goal named %q%s", name, config.DidYouMean(name, v.GoalNames()))
}

// loop takes one step at a time, and reads the files again before each.
func (r *runner) loop(ctx context.Context) error {
	var found findings
	for ctx.Err() == nil {
		changed := r.pipeline.Watcher.Changed()
		asking := r.loops.Asking() != ""
		var err error
		found, err = r.pass(ctx, changed, found.next)
		switch {
		case err != nil:
		case found.worked:
		case len(r.trees) > 0, asking, found.stays(r.options):
			err = r.sleep(ctx, changed, found)
		case r.share.MayLag():
			// Others may have finished what this run waits for, or given up what it was refused.
			r.stops.retryLeased()
			err = r.share.CatchUp(ctx)
		case r.serving:
			// One more pass follows, for anything handed over just before this.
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

// serve tells commands whether to hand work over, or to wait for the run's end.
func (r *runner) serve(serving bool) error {
	if r.serving == serving {
		return nil
	}
	r.serving = serving
	return r.owner.ownership.Serve(serving)
}

func (r *runner) sleep(ctx context.Context, changed <-chan struct{}, found findings) error {
	r.schedule.newRound()
	if err := errors.Join(r.pipeline.Rescan(), r.serve(true)); err != nil {
		return err
	}
	if len(r.trees) == 0 {
		r.owner.ownership.Start()
	}
	until := earliest(found.wait.Until, found.nextTick)
	if until.IsZero() || until.Sub(r.ws.Clock.Now()) > warmFor {
		r.pipeline.Agents.Dismiss(agent.Worker)
	}
	if found.wait != r.waiting && !found.wait.Until.IsZero() {
		r.pipeline.Emit(event.Event{Kind: event.Wait, Name: found.waiter, Until: found.wait.Until, Text: found.wait.Why})
	}
	r.waiting = found.wait
	err := r.loops.Idle(ctx, func() {
		select {
		case <-ctx.Done():
		case <-changed:
		case <-r.ws.Clock.Alarm(until, idlePoll):
		}
	})
	if err != nil || ctx.Err() != nil || !r.share.PollDue() {
		return err
	}
	r.stops.retryLeased()
	if err := r.share.Poll(ctx, r.schedule.inHand); err != nil {
		return err
	}
	_ = r.discover(ctx) // The poll has told of an outage, and the next one tries again.
	return nil
}

// end leaves the work tree with everything committed, and pushed if it may be.
// The cause is what cut the run short, if anything did.
func (r *runner) end(ctx context.Context, cause error) error {
	r.pipeline.Agents.Dismiss(agent.Worker, agent.Judge)
	r.awaitWorktrees(cause)
	if r.loops != nil {
		r.loops.Close()
	}
	if r.ws.Store.InFlight() {
		return nil // It could not be landed, and the cause says so.
	}
	if err := r.pipeline.Rescan(); err != nil {
		return err
	}
	if err := r.ws.PublishProgress(ctx, r.schedule.inHand, r.pipeline.Emit); err != nil {
		return err
	}
	return r.share.Finish(ctx)
}

// yieldOnRequest ends the run when another session takes over.
func (r *runner) yieldOnRequest(ctx context.Context, abort func(error)) {
	r.pipeline.Watcher.Each(ctx, idlePoll, func() {
		if session := r.ws.Store.YieldTo(); session != "" {
			abort(rules.Stopf(rules.HeldElsewhere, "%s has taken over", session))
		}
	})
}
