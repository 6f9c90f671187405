package runner

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"goal/core/agent"
	"goal/core/config"
	"goal/core/event"
	"goal/core/goals"
	"goal/core/lifecycle"
	"goal/core/loops"
	"goal/core/progress"
	"goal/core/workspace"
)

// findings is what one pass over the files came to.
type findings struct {
	worked bool
	// wait is the soonest that something which the run stays for can go on.
	wait   agent.Wait
	waiter string
	// armed is set while any loop may yet tick, the first of them at nextTick.
	armed    bool
	nextTick time.Time
}

// pass takes the one step that is most due: a message, a tick, or a goal's.
func (r *runner) pass(ctx context.Context, v *workspace.View) (found findings, err error) {
	r.collect(v)
	r.noteGone(v)
	for _, step := range []func(context.Context, *workspace.View, *findings) error{r.answerThreads, r.tickLoops, r.workGoals} {
		if err := step(ctx, v, &found); err != nil || found.worked {
			return found, err
		}
	}
	r.noteBroken(v)
	return found, nil
}

func (r *runner) covers(name string) bool { return r.Only == "" || r.Only == name }

// attempt takes a step on a name, and notes what came of it.
func (r *runner) attempt(ctx context.Context, name string, work config.Work, found *findings, step func() (agent.Wait, error)) error {
	var wait agent.Wait
	fatal, err := r.share.around(ctx, name, func() (err error) {
		wait, err = step()
		return err
	})
	now := r.Clock.Now()
	switch {
	case fatal != nil:
		return fatal
	case ctx.Err() != nil && (err == nil || lifecycle.StopFor(err).Reason != lifecycle.Finished):
		// The run's own end is the reason.
	case err != nil && r.Store.InFlight():
		return err // Nothing else may run until that turn has landed.
	case err != nil:
		r.stops.setAside(name, err)
	case wait.Until.IsZero():
		delete(r.stops.byName, name)
	case !r.Patient && wait.Until.Sub(now) > work.MaxWait:
		r.stops.setAside(name, &lifecycle.Stop{
			Reason: lifecycle.Limited, Text: fmt.Sprintf("Waiting until %s, which is longer than max_wait: %s", event.Moment(wait.Until, now), wait.Why),
			Next: "`goal run` after that time, or `goal run --watch` to wait for it",
		})
	default:
		if earliest(found.wait.Until, wait.Until).Equal(wait.Until) {
			found.wait, found.waiter = wait, name
		}
		return nil
	}
	found.worked = true
	return nil
}

func (r *runner) answerThreads(ctx context.Context, v *workspace.View, found *findings) error {
	for _, name := range r.Store.Threads() {
		thread, err := r.Store.Thread(name)
		if err != nil {
			return err
		}
		if !thread.Unanswered() || r.stops.aside[name] {
			continue
		}
		if l := loops.OfThread(v, name); !r.covers(name) && (l == nil || !r.covers(l.Name)) {
			continue
		}
		step := func() (agent.Wait, error) { return r.loops.Answer(ctx, v, name) }
		if err := r.attempt(ctx, name, v.Defaults.Goal.Work, found, step); err != nil || found.worked {
			return err
		}
	}
	return nil
}

func (r *runner) tickLoops(ctx context.Context, v *workspace.View, found *findings) error {
	for _, name := range v.LoopNames() {
		if !r.covers(name) || r.stops.aside[name] || r.refusesBroken(v, workspace.LoopPath(name)) {
			continue
		}
		l, err := v.Loop(name)
		if err == nil {
			err = v.MayChange(name, l.Record)
		}
		if err != nil {
			r.stops.report(name, lifecycle.StopFor(err))
			continue
		}
		due := r.loops.Due(v, l)
		if found.armed = found.armed || !due.IsZero(); due.IsZero() || due.After(r.Clock.Now()) {
			found.nextTick = earliest(found.nextTick, due)
			if err := r.share.leave(ctx, name); err != nil {
				return err
			}
			continue
		}
		step := func() (agent.Wait, error) { return r.loops.Step(ctx, v, l) }
		if err := r.attempt(ctx, name, l.Work, found, step); err != nil || found.worked {
			return err
		}
	}
	return nil
}

// workGoals keeps to the goal in hand while it can go on, and otherwise takes
// the next in the queue. A goal that waits keeps its place.
func (r *runner) workGoals(ctx context.Context, v *workspace.View, found *findings) error {
	g := r.ready(v, r.current)
	if g == nil || r.Jobs > 1 {
		if g == nil && r.inHand {
			r.inHand = false
			r.Pool.Dismiss(agent.Worker)
			if err := r.share.leave(ctx, r.current); err != nil {
				return err
			}
		}
		for _, next := range r.queue(v) {
			if !r.wantsWorktree(next) {
				g = cmp.Or(g, next)
			} else if (g == nil || r.Jobs > 1) && r.trees.count() < r.slots(g) {
				found.worked = r.launch(ctx, v, next) || found.worked
			}
		}
	}
	if g == nil || found.worked || r.trees.count() >= max(r.Jobs, 1) {
		return nil
	}
	r.current, r.inHand, r.stops.worked[g.Name] = g.Name, true, true
	return r.attempt(ctx, g.Name, g.Work, found, func() (agent.Wait, error) { return r.goals.Step(ctx, v, g) })
}

// slots is how many work trees may be busy beside the goal that is worked on here.
func (r *runner) slots(here *workspace.Goal) int {
	if here != nil {
		return r.Jobs - 1
	}
	return max(r.Jobs, 1)
}

func (r *runner) queue(v *workspace.View) (queue []*workspace.Goal) {
	for _, name := range v.GoalNames() {
		if g := r.ready(v, name); g != nil {
			queue = append(queue, g)
		}
	}
	slices.SortFunc(queue, goals.Compare)
	return queue
}

// ready returns a goal that can be worked on, and reports why any other cannot.
func (r *runner) ready(v *workspace.View, name string) *workspace.Goal {
	if name == "" || !r.covers(name) || r.stops.aside[name] || r.refusesBroken(v, workspace.GoalPath(name)) {
		return nil
	}
	g, err := v.Goal(name)
	if g == nil && err == nil {
		return nil
	}
	if err == nil {
		err = r.hindrance(v, g)
	}
	if err != nil {
		r.stops.report(name, lifecycle.StopFor(err))
		return nil
	}
	if r.trees.runs(name) {
		return nil
	}
	return g
}

func (r *runner) hindrance(v *workspace.View, g *workspace.Goal) error {
	place, err := r.locate(v, g)
	if err != nil || r.trees.runs(g.Name) {
		return err
	}
	if err := place.View.MayChange(g.Name, place.Goal.Record); err != nil && !place.Done {
		return err
	}
	if standing := place.Standing(); standing.Status != lifecycle.Active {
		return standing.Stop()
	}
	awaited, err := goals.Awaits(v, g)
	if err != nil || awaited == "" {
		return err
	}
	// The goal that it waits for gives the run its reason, if it is part of the run.
	reason := lifecycle.Finished
	if r.Only != "" {
		reason = lifecycle.NeedsPerson
	}
	return &lifecycle.Stop{Reason: reason, Text: "Waiting for " + awaited, Known: true}
}

// refusesBroken keeps a new run from working by a version that its user has since replaced.
func (r *runner) refusesBroken(v *workspace.View, file string) bool {
	if r.stops.brokenAtStart[file] != nil && v.Problem(file) == nil {
		delete(r.stops.brokenAtStart, file)
	}
	return r.stops.brokenAtStart[file] != nil
}

// noteBroken reports the broken files that keep something from running.
func (r *runner) noteBroken(v *workspace.View) {
	for file, problem := range v.Problems() {
		name := strings.TrimSuffix(path.Base(file), ".toml")
		if !r.Watch && r.covers(name) && (!v.Has(file) || r.stops.brokenAtStart[file] != nil) {
			r.stops.report(name, lifecycle.StopFor(problem))
		}
	}
	for _, hold := range v.Holds() {
		if name := hold.Name(); name != "" && !v.Has(hold.File) && r.covers(name) && r.stops.byName[name] == nil {
			r.stops.report(name, &lifecycle.Stop{Reason: lifecycle.NeedsPerson, Text: "Held: its file was written during a turn", Next: "`goal accept` or `goal reject`"})
		}
	}
}

// noteGone says what became of the goals that are no longer there.
func (r *runner) noteGone(v *workspace.View) {
	for name, stop := range r.stops.byName {
		if stop.Reason == lifecycle.HeldElsewhere && name != "" && !v.Has(workspace.GoalPath(name)) && !v.Has(workspace.LoopPath(name)) {
			delete(r.stops.byName, name) // Its holder has ended it.
		}
	}
	name := r.current
	if name == "" || v.Has(workspace.GoalPath(name)) {
		return
	}
	if record, err := v.Record(name); err != nil || record.Progress.Outcome == nil || record.Progress.Outcome.Result != progress.Done {
		r.stops.report(name, &lifecycle.Stop{Reason: lifecycle.NeedsPerson, Text: "Cleared while it was being worked on. Its commits stay", Known: true})
	}
}
