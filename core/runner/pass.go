package runner

import (
	"context"
	"fmt"
	"time"

	"goal/core/agent"
	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/event"
	"goal/core/lifecycle"
	"goal/core/loops"
	"goal/core/workspace"
)

// findings is what one pass over the files came to.
type findings struct {
	// worked is set when the pass changed anything, so that another must follow.
	worked bool
	// wait is the soonest that something which the run stays for can go on.
	wait   agent.Wait
	waiter string
	// armed is set while any loop may yet tick, the first of them at nextTick.
	armed    bool
	nextTick time.Time
	// capped is set when a goal needs a turn that --turns does not leave it.
	capped bool
}

// pass is one look at the files.
type pass struct {
	*runner
	findings
	v *workspace.View
	// changed is closed by any change, and woken moved by any command, that v may not show.
	changed <-chan struct{}
	woken   time.Time
}

// task is one step of a goal, a loop or a thread.
type task struct {
	name string
	work config.Work
	// local is set for a thread, which is this checkout's own and needs no lease.
	local bool
	step  func() (agent.Wait, error)
}

// pass takes the one step that is most due: a message, a tick, or a goal's.
func (r *runner) pass(ctx context.Context, changed <-chan struct{}) (_ findings, err error) {
	p := &pass{runner: r, changed: changed, woken: r.Store.Woken()}
	// What an ended run left behind must be in the files that are read.
	r.collectWorktrees()
	if p.v, err = r.read(ctx); err != nil {
		return findings{}, err
	}
	r.stops.settleGone(p.v)
	for _, try := range []func(context.Context) error{p.answerThreads, p.tickLoops, p.workGoals} {
		if err := try(ctx); err != nil || p.worked {
			return p.findings, err
		}
	}
	p.noteBroken()
	return p.findings, r.share.keepOnly(ctx, r.inHand, p.waiter)
}

func (r *runner) covers(name string) bool { return r.Only == "" || r.Only == name }

// stamp changes with a person's word on a name: a command, or an edit of what
// it runs by. Nothing else undoes a failure, or it would be retried without end.
func (p *pass) stamp(name string) string {
	files := append(workspace.Paths(name), checkpoint.ConfigFile)
	parts := []string{p.woken.String()}
	for _, file := range files {
		parts = append(parts, string(p.v.Accepted(file)))
	}
	return workspace.Digest(parts...)
}

func (p *pass) isAside(name string) bool {
	stamp, aside := p.stops.aside[name]
	return aside && stamp == p.stamp(name)
}

// attempt takes a task's step, and notes what came of it. Its error ends the run.
func (p *pass) attempt(ctx context.Context, t task) error {
	if p.heldBack(t.name) {
		return nil
	}
	if err := p.serve(true); err != nil {
		return err
	}
	result, err := p.share.around(ctx, t, func() outcome {
		done := p.relay.Distrust()
		defer done()
		wait, err := t.step()
		return outcome{wait, err}
	})
	wait, now := result.wait, p.Clock.Now()
	switch {
	case err != nil:
		return err
	case result.err != nil && lifecycle.StopFor(result.err).Reason == lifecycle.Finished:
		p.stops.report(t.name, lifecycle.StopFor(result.err))
	case result.err != nil && p.Store.InFlight():
		return result.err // Nothing else may run until that turn has landed.
	case ctx.Err() != nil:
		// The run's own end is the reason.
	case result.err != nil:
		p.stops.setAside(t.name, p.stamp(t.name), lifecycle.StopFor(result.err))
	case wait.Until.IsZero():
		p.stops.drop(t.name)
	case !p.Patient && wait.Until.Sub(now) > t.work.MaxWait:
		p.stops.setAside(t.name, p.stamp(t.name), &lifecycle.Stop{
			Reason: lifecycle.Limited, Text: fmt.Sprintf("Waiting until %s, which is longer than max_wait: %s", event.Moment(wait.Until, now), wait.Why),
			Next: "`goal run` after that time, or `goal run --watch` to wait for it",
		})
	default:
		p.stops.drop(t.name)
		if earliest(p.wait.Until, wait.Until).Equal(wait.Until) {
			p.wait, p.waiter = wait, t.name
		}
		return nil
	}
	p.worked = true
	return nil
}

// heldBack reports whether another's turn has left the work tree unfit for a name, and says so.
func (p *pass) heldBack(name string) bool {
	astray := p.Astray() != ""
	if astray {
		p.stops.setAside(name, p.stamp(name), &lifecycle.Stop{
			Reason: lifecycle.NeedsPerson, Text: "Not worked on, since another turn has left the branch in need of a person",
			Next: "put the branch right, then `goal resume`", Known: true,
		})
		p.worked = true
	}
	return astray
}

// outcome is how a step ended. Its error concerns only the step's own name.
type outcome struct {
	wait agent.Wait
	err  error
}

func (p *pass) answerThreads(ctx context.Context) error {
	for _, name := range p.Store.Threads() {
		thread, err := p.Store.Thread(name)
		if err != nil {
			return err
		}
		if !thread.Unanswered() || p.isAside(name) {
			continue
		}
		if l := loops.OfThread(p.v, name); !p.covers(name) && (l == nil || !p.covers(l.Name)) {
			continue
		}
		step := func() (agent.Wait, error) { return p.loops.Answer(ctx, p.v, name) }
		if err := p.attempt(ctx, task{name: name, work: p.v.Defaults.Goal.Work, local: true, step: step}); err != nil || p.worked {
			return err
		}
	}
	return nil
}

func (p *pass) tickLoops(ctx context.Context) error {
	for _, name := range p.v.LoopNames() {
		if !p.covers(name) || p.isAside(name) || p.stops.refusesBroken(p.v, workspace.LoopPath(name)) {
			continue
		}
		l, err := p.v.Loop(name)
		if err == nil {
			err = p.v.MayChange(name, l.Record)
		}
		if err != nil {
			p.stops.report(name, lifecycle.StopFor(err))
			continue
		}
		due := p.loops.Due(p.v, l)
		if p.armed = p.armed || !due.IsZero(); due.IsZero() || due.After(p.Clock.Now()) {
			if !l.Paused { // A loop that paused itself has said why, and that stands.
				p.stops.drop(name)
			}
			p.nextTick = earliest(p.nextTick, due)
			continue
		}
		// Slow loops could otherwise take turns without end, and leave a goal none. One that is armed again starts afresh.
		last := l.Progress.Loop.Last
		if was, seen := p.round[name]; seen && !last.Equal(was) && !last.IsZero() {
			p.nextTick = earliest(p.nextTick, due)
			continue
		}
		p.round[name] = last
		step := func() (agent.Wait, error) { return p.loops.Step(ctx, p.v, l) }
		if err := p.attempt(ctx, task{name: name, work: l.Work, step: step}); err != nil || p.worked {
			return err
		}
	}
	return nil
}

// noteBroken reports the files that keep something from running. A run that
// watches has announced them already.
func (p *pass) noteBroken() {
	problems := p.v.Problems()
	for file, problem := range problems {
		if name := nameOf(file); !p.Watch && p.covers(name) && (!p.v.Has(file) || p.stops.brokenAtStart[file] != nil) {
			p.stops.report(name, lifecycle.StopFor(problem))
		}
	}
	for _, hold := range p.v.Holds() {
		if name := hold.Name(); name != "" && !p.v.Has(hold.File) && p.covers(name) && p.stops.told[name] == nil {
			p.stops.report(name, &lifecycle.Stop{Reason: lifecycle.NeedsPerson, Text: "Held: its file was written during a turn", Next: "`goal accept` or `goal reject`"})
		}
	}
}
