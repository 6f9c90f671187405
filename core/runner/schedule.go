package runner

import (
	"cmp"
	"fmt"
	"sync/atomic"
	"time"

	"goal/core/agent"
	"goal/core/event"
	"goal/core/rules"
	"goal/core/turn"
)

// schedule decides whose step is next. It is told what is ready, and does nothing itself.
type schedule struct {
	// jobs is how many goals may be worked on at once, or zero for the default.
	jobs int
	// inHand is the goal that is worked on in this work tree, until it cannot go on.
	inHand string
	// round holds the last tick of each loop that has been due since a goal's step or a sleep, from before that.
	round map[string]time.Time
}

func newSchedule(jobs int) schedule {
	return schedule{jobs: jobs, round: map[string]time.Time{}}
}

// mayTick gives each loop one tick in a round: slow loops could otherwise take
// turns without end, and leave a goal none. One that is armed again starts afresh.
func (s *schedule) mayTick(name string, last time.Time) bool {
	was, seen := s.round[name]
	if seen && !last.Equal(was) && !last.IsZero() {
		return false
	}
	s.round[name] = last
	return true
}

func (s *schedule) newRound() { clear(s.round) }

// candidate is a goal that could be worked on now.
type candidate struct {
	name string
	// apart is set when it works in a work tree of its own, and begun once it has its id.
	apart, begun bool
	part         bool
}

// choice is what to do about goals in one pass.
type choice struct {
	// launch is to start in their own work trees.
	launch []string
	// adopt gets its id here before it is launched, so that both work trees share one.
	adopt string
	// here is to be worked on in this work tree.
	here string
}

// hasRoom reports whether a goal may start, beside the running ones and the one here, if any.
func (s *schedule) hasRoom(next candidate, here string, running int) bool {
	if here != "" {
		running++
	}
	if next.part {
		return running < cmp.Or(s.jobs, partsAtOnce)
	}
	return running < max(s.jobs, 1)
}

// choose keeps to the goal in hand, and fills the free slots from the queue, in its order.
func (s *schedule) choose(queue []candidate, running int) choice {
	chosen := choice{here: s.inHand}
	for _, next := range queue {
		switch {
		case !s.hasRoom(next, chosen.here, running+len(chosen.launch)):
		case next.apart && next.begun:
			chosen.launch = append(chosen.launch, next.name)
		case next.apart:
			chosen.adopt = next.name
			return chosen
		case chosen.here == "":
			chosen.here = next.name
		}
	}
	return chosen
}

// findings is what one pass over the files came to.
type findings struct {
	// worked is set when the pass changed anything, so that another must follow.
	worked bool
	// next is what a goal's step handed over to the pass that follows.
	next turn.Handover
	// wait is the soonest that something which the run stays for can go on.
	wait   agent.Wait
	waiter string
	// armed is set while any loop may yet tick, the first of them at nextTick.
	armed    bool
	nextTick time.Time
	// capped is set when a goal needs a turn that --turns does not leave it.
	capped bool
}

func (f *findings) waitFor(name string, wait agent.Wait) {
	if earliest(f.wait.Until, wait.Until).Equal(wait.Until) {
		f.wait, f.waiter = wait, name
	}
}

// stays reports whether a run that has nothing to do now will have later.
func (f findings) stays(options Options) bool {
	if !f.wait.Until.IsZero() {
		return true
	}
	forLoops := options.Stay && f.armed
	return !f.capped && (options.Watch || forLoops)
}

// tooLong is the stop for a wait that the run does not sit out, or nil.
func (o Options) tooLong(wait agent.Wait, longest time.Duration, now time.Time) *rules.Stop {
	if o.Patient || wait.Until.Sub(now) <= longest {
		return nil
	}
	return &rules.Stop{
		Reason: rules.Limited,
		Text:   fmt.Sprintf("Waiting until %s, which is longer than max_wait: %s", event.Moment(wait.Until, now), wait.Why),
		Next:   "`goal run` after that time, or `goal run --watch` to wait for it",
	}
}

// earliest takes the zero time for never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}

// allowance is the turns that a run and the runs of its work trees may still take.
type allowance struct {
	capped bool
	left   atomic.Int64
}

func newAllowance(turns int) *allowance {
	a := &allowance{capped: turns > 0}
	a.left.Store(int64(turns))
	return a
}

func (a *allowance) Take() bool {
	if a.left.Add(-1) < 0 && a.capped {
		a.Return()
		return false
	}
	return true
}

func (a *allowance) Return() { a.left.Add(1) }

func (a *allowance) spent() bool { return a.capped && a.left.Load() <= 0 }
