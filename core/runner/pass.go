package runner

import (
	"context"
	"time"

	"goal/core/checkpoint"
	"goal/core/integrate"
	"goal/core/rules"
	"goal/core/turn"
	"goal/core/work"
	"goal/core/workspace"
)

// pass is one look at the files.
type pass struct {
	view *workspace.View
	// changed is closed by any change, and woken moved by any command, that the view may not show.
	changed <-chan struct{}
	woken   time.Time
	// after is what the pass before handed over.
	after turn.Handover
	// parents is how each goal with parts stands.
	parents map[string]rules.Standing
	found   findings
}

// stamp changes with a person's word on a name: a command, or an edit of what
// it runs by. Nothing else undoes a failure, or it would be retried without end.
func (p *pass) stamp(name string) string {
	parts := []string{p.woken.String()}
	for _, file := range append(workspace.Paths(name), checkpoint.ConfigFile) {
		parts = append(parts, string(p.view.Accepted(file)))
	}
	// Where the goal is worked on, an edit of its task file could be the agent's.
	if g, _ := p.view.Goal(name); g != nil && !g.TaskFile.Worked {
		parts = append(parts, g.TaskFile.Text)
	}
	return rules.Digest(parts...)
}

// task is one step of a goal, a loop or a thread.
type task struct {
	name    string
	maxWait time.Duration
	// local is set for a step that pushes nothing, such as a thread's, and so needs no lease.
	local bool
	step  func() (work.Result, error)
}

// pass takes the one step that is most due: a message, a tick, or a goal's.
func (r *runner) pass(ctx context.Context, changed <-chan struct{}, after turn.Handover) (findings, error) {
	p := &pass{changed: changed, woken: r.ws.Store.Woken(), parents: map[string]rules.Standing{}}
	// What an ended run left behind must be in the files that are read.
	r.collectWorktrees()
	v, published, err := r.ws.Publish(ctx, r.pipeline.Emit)
	if err != nil {
		return findings{}, err
	}
	p.view = v
	v.WatchTasks(r.pipeline.Watcher)
	// A commit or a push takes time, in which the user may have typed.
	if !published && r.share == nil {
		p.after = after
	}
	if r.options.Watch || len(r.stops.worked) > 0 {
		r.pipeline.Announcer.Announce(v, r.pipeline.Emit)
	}
	r.stops.settleGone(v)

	for _, try := range []func(context.Context, *pass) error{
		r.answerThreads, r.tickLoops, r.followRequests, r.mergeGoals, r.tendParts, r.workGoals,
	} {
		if err := try(ctx, p); err != nil || p.found.worked {
			return p.found, err
		}
	}
	r.noteBroken(v)
	return p.found, r.share.KeepOnly(ctx, r.schedule.inHand, p.found.waiter)
}

func (r *runner) isAside(p *pass, name string) bool {
	stamp, aside := r.stops.aside[name]
	return aside && stamp == p.stamp(name)
}

// attempt takes a task's step, and notes what came of it. Its error ends the run.
func (r *runner) attempt(ctx context.Context, p *pass, t task) error {
	if r.heldBack(p, t.name) {
		return nil
	}
	if err := r.serve(true); err != nil {
		return err
	}
	result, err := r.take(ctx, t)
	if err != nil {
		return err
	}
	waits := result.Stop == nil && !result.Wait.Until.IsZero()
	if waits {
		result.Stop = r.options.tooLong(result.Wait, t.maxWait, r.ws.Clock.Now())
	}
	switch stop := result.Stop; {
	case stop != nil && stop.Reason == rules.Finished:
		r.stops.report(t.name, stop)
	case ctx.Err() != nil:
		// The run's own end is the reason.
	case stop != nil:
		r.stops.setAside(t.name, p.stamp(t.name), stop)
	case waits:
		r.stops.drop(t.name)
		p.found.waitFor(t.name, result.Wait)
		return nil
	default:
		r.stops.drop(t.name)
	}
	p.found.worked, p.found.next = true, result.Next
	return nil
}

// take runs a task's step, under its lease if the branch is shared. A failure that
// concerns only the task becomes its stop, and any other ends the run.
func (r *runner) take(ctx context.Context, t task) (work.Result, error) {
	if err := r.share.Ready(ctx, t.name, r.schedule.inHand); err != nil {
		return work.Result{}, err
	}
	if !t.local && r.share.NeedsLease(t.name) {
		// The last holder may have moved it on, so the step is left to the next pass.
		refusal, err := r.share.Claim(ctx, t.name)
		return work.Result{Stop: refusal}, err
	}
	var result work.Result
	failure := r.ws.DoubtAbove(t.name, func() (err error) {
		result, err = t.step()
		return err
	})
	if r.options.relay != nil {
		// The next step must go by what was edited in this one.
		_, _ = r.options.relay.Pass() // Whoever passes edits on for the run meets any error too.
	}

	if err := r.share.After(ctx, t.name, failure, !result.Wait.Until.IsZero()); err != nil {
		return result, err
	}
	if failure != nil && !integrate.Postponed(failure) {
		result.Stop = rules.StopFor(failure)
	}
	if result.Stop != nil && r.ws.Store.InFlight() {
		return result, result.Stop // Nothing else may run until that turn has landed.
	}
	return result, nil
}

// heldBack reports whether another's turn has left the work tree unfit for a name, and says so.
func (r *runner) heldBack(p *pass, name string) bool {
	if r.ws.Derailed() == "" {
		return false
	}
	r.stops.setAside(name, p.stamp(name), &rules.Stop{
		Reason: rules.NeedsPerson, Text: "Not worked on, since another turn has left the branch in need of a person",
		Next: "put the branch right, then `goal resume`", Known: true,
	})
	p.found.worked = true
	return true
}

func (r *runner) answerThreads(ctx context.Context, p *pass) error {
	for _, name := range r.ws.Store.Threads() {
		thread, err := r.ws.Store.Thread(name)
		if err != nil {
			return err
		}
		if !thread.Unanswered() || r.isAside(p, name) {
			continue
		}
		l := p.view.LoopOf(name)
		coversLoop := l != nil && r.options.covers(l.Name)
		if !coversLoop && !r.options.covers(name) {
			continue
		}
		step := func() (work.Result, error) { return r.loops.Answer(ctx, p.view, name) }
		err = r.attempt(ctx, p, task{name: name, maxWait: p.view.Defaults.Goal.MaxWait, local: true, step: step})
		if err != nil || p.found.worked {
			return err
		}
	}
	return nil
}

func (r *runner) tickLoops(ctx context.Context, p *pass) error {
	for _, name := range p.view.LoopNames() {
		l := r.dueLoop(p, name)
		if l == nil {
			continue
		}
		step := func() (work.Result, error) { return r.loops.Step(ctx, p.view, l) }
		if err := r.attempt(ctx, p, task{name: name, maxWait: l.Loop.MaxWait, step: step}); err != nil || p.found.worked {
			return err
		}
	}
	return nil
}

// dueLoop returns a loop whose step is next, and notes when any other is due.
func (r *runner) dueLoop(p *pass, name string) *workspace.Loop {
	if !r.options.covers(name) || r.isAside(p, name) || r.stops.refusesBroken(p.view, workspace.LoopPath(name)) {
		return nil
	}
	l, err := p.view.Loop(name)
	if err == nil {
		err = p.view.MayChange(name)
	}
	if err != nil {
		r.stops.report(name, rules.StopFor(err))
		return nil
	}
	due := r.loops.Due(p.view, l)
	p.found.armed = p.found.armed || !due.IsZero()
	isDue := !due.IsZero() && !due.After(r.ws.Clock.Now())
	if isDue && r.schedule.mayTick(name, l.Progress.Loop.Last) {
		return l
	}
	if !isDue && !l.Loop.Paused { // A loop that paused itself has said why, and that stands.
		r.stops.drop(name)
	}
	p.found.nextTick = earliest(p.found.nextTick, due)
	return nil
}

// noteBroken reports the files that keep something from running. A run that
// watches has announced them already.
func (r *runner) noteBroken(v *workspace.View) {
	for file, problem := range v.Problems() {
		name := workspace.NameOf(file)
		unusable := !v.Has(file) || r.stops.brokenAtStart[file] != nil
		if unusable && !r.options.Watch && r.options.covers(name) {
			r.stops.report(name, rules.StopFor(problem))
		}
	}
	for _, hold := range v.HoldsToTell() {
		isNew := hold.TasksOf == "" && !v.Has(hold.File)
		if name := hold.Name(); name != "" && isNew && r.options.covers(name) && r.stops.told[name] == nil {
			r.stops.report(name, &rules.Stop{
				Reason: rules.NeedsPerson, Text: "Held: its file was written during a turn", Next: "`goal accept` or `goal reject`",
			})
		}
	}
}
