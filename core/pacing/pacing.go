// Package pacing decides when loops, schedules and reminders tick. Everything
// here is a pure function of saved state and the wall clock.
//
// A runner saves [Arm]'s state when it first sees a file. Each time it looks
// again it saves [Rebase]'s state if that changed, and asks [Due]. Before a tick
// it saves [Fire]'s state, or [Skip]'s, and afterwards [Finish]'s.
package pacing

import (
	"time"

	"goal/core/config"
)

// State is what is saved between ticks.
type State struct {
	// Runs counts calls of the agent, including a loop's first run.
	Runs int `toml:"runs,omitzero"`
	// Next is the saved wakeup. [Due] also allows for edits made since.
	Next time.Time `toml:"next_at,omitempty"`
	// Last is what the next tick is measured from: the last tick, fired or skipped,
	// or a schedule's arming. On a fixed cadence it is the time at which that tick
	// was due, so that lateness does not add up.
	Last time.Time `toml:"last_at,omitempty"`
}

// Same reports whether two states are one, whatever the zones of their times.
func (s State) Same(other State) bool {
	return s.Runs == other.Runs && s.Next.Equal(other.Next) && s.Last.Equal(other.Last)
}

// Due returns when the next tick is due; a time not after now means at once.
// It is zero when nothing is armed by time: the budget is spent, a self-paced
// loop did not ask to be woken, or the loop waits for files. Whether the loop is
// paused is for the caller to check.
func Due(loop config.Loop, s State, now time.Time) time.Time {
	now = wall(now)
	due := planned(loop, s, now)
	if !due.IsZero() && setBack(loop, s, now) {
		// Without a saved Rebase, a tick is the only thing that brings the state back.
		return now
	}
	return due
}

func planned(loop config.Loop, s State, now time.Time) time.Time {
	switch {
	case Spent(loop, s):
		return time.Time{}
	case loop.Kind == config.KindReminder:
		return loop.At
	case s.Last.IsZero() && s.Next.IsZero():
		return Arm(loop, s, now).Next
	case s.Last.IsZero() || SelfPaced(loop):
		return s.Next
	}
	return following(loop, s.Last)
}

// following is the first time on the loop's cadence after last, or zero if it has none.
func following(loop config.Loop, last time.Time) time.Time {
	switch {
	case loop.Cron != nil:
		return loop.Cron.Next(last)
	case loop.Every > 0:
		return last.Add(loop.Every)
	}
	return time.Time{}
}

// Arm returns the state on arming or re-arming. A loop runs now, a schedule waits
// for its first slot and a reminder for its time. What is spent stays spent.
func Arm(loop config.Loop, s State, now time.Time) State {
	now = wall(now)
	switch loop.Kind {
	case config.KindReminder:
		return State{Runs: s.Runs, Next: loop.At}
	case config.KindSchedule:
		return State{Runs: s.Runs, Next: following(loop, now), Last: now}
	default:
		return State{Runs: s.Runs, Next: now}
	}
}

// Fire counts a tick and moves past it, and past any that were missed. Saving
// the result before the tick runs means that a crash never replays it.
func Fire(loop config.Loop, s State, now time.Time) State {
	s = Skip(loop, s, now)
	s.Runs++
	return s
}

// Skip moves past a tick without counting it.
func Skip(loop config.Loop, s State, now time.Time) State {
	last := wall(now)
	if elapsed := last.Sub(s.Last); loop.Every > 0 && !s.Last.IsZero() && elapsed >= loop.Every {
		last = last.Add(-(elapsed % loop.Every))
	}
	return State{Runs: s.Runs, Next: following(loop, last), Last: last}
}

// Finish moves past the times that came due during a loop's own tick. Otherwise
// one that is slower than its cadence would leave no time for anything else.
func Finish(loop config.Loop, s State, now time.Time) State {
	if next := following(loop, s.Last); next.IsZero() || next.After(now) {
		return s
	}
	return Skip(loop, s, now)
}

// Earliest is the soonest that changed files may set off the next tick.
func Earliest(s State, minInterval time.Duration) time.Time {
	if s.Last.IsZero() {
		return time.Time{}
	}
	return s.Last.Add(minInterval)
}

// Left is how many more times the loop may call the agent, or a reminder be given.
// A loop has its first run and then Ticks; a schedule has Ticks in all.
func Left(loop config.Loop, s State) int {
	total := loop.Ticks + 1
	switch loop.Kind {
	case config.KindSchedule:
		total = loop.Ticks
	case config.KindReminder:
		total = 1
	default:
	}
	return max(total-s.Runs, 0)
}

// Spent reports whether no tick is left.
func Spent(loop config.Loop, s State) bool { return Left(loop, s) == 0 }

// SelfPaced reports whether the agent decides when a loop ticks.
func SelfPaced(loop config.Loop) bool {
	return loop.Kind != config.KindReminder && loop.Every == 0 && loop.Cron == nil && len(loop.On) == 0
}

// wall drops the monotonic reading, which stands still while a machine sleeps.
func wall(t time.Time) time.Time { return t.Round(0) }
