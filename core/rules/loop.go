package rules

import (
	"cmp"
	"fmt"
	"time"

	"goal/core/config"
	"goal/core/pacing"
	"goal/core/text"
)

// Armed sets a loop's first wakeup. One that is armed again keeps what it has
// spent, and the access that Grant does not replace.
type Armed struct {
	// First is set for a loop that has just begun.
	First bool
	Grant Grant
	Now   time.Time
}

func (e Armed) apply(s *State, out *Effects) {
	step, spent := StepSet, pacing.State{}
	if !e.First {
		step = StepEdit
		spent.Runs = s.Progress.Loop.Runs
	}
	s.Progress.Blocked = ""
	s.Progress.Loop = &Loop{State: pacing.Arm(s.Loop, spent, e.Now)}
	if e.Grant.Author != "" {
		s.Grant = Grant{} // What was allowed for one prompt is not for another that came from a chat.
	}
	s.reviveLoop()
	s.Grant.Author = e.Grant.Author
	s.Grant.Overage = cmp.Or(e.Grant.Overage, s.Grant.Overage)
	s.Grant.Mode = cmp.Or(e.Grant.Mode, s.Grant.Mode)
	if len(e.Grant.Allow) > 0 {
		s.Grant.Allow = e.Grant.Allow
	}
	out.Commit = &Commit{
		Step:     step,
		Replaces: true,
		What:     fmt.Sprintf("arm %s %s", s.Loop.Kind, s.Name),
		Body:     fmt.Sprintf("%s\n\nPacing: %s.", text.Clip(s.Loop.Prompt, 4<<10), pacing.Describe(s.Loop)),
	}
}

// ClockSetBack starts a loop's wait again from now.
type ClockSetBack struct{ Now time.Time }

func (e ClockSetBack) apply(s *State, _ *Effects) {
	s.Progress.Loop.State, _ = pacing.Rebase(s.Loop, s.Progress.Loop.State, e.Now)
}

// LoopEnded finishes a loop or a schedule, or a reminder that has been given.
type LoopEnded struct{ Why string }

func (e LoopEnded) apply(s *State, out *Effects) {
	s.endLoop()
	out.End = &Commit{Step: StepDone, What: fmt.Sprintf("end %s %s", s.Loop.Kind, s.Name), Body: e.Why}
	if s.Loop.Kind == config.KindReminder {
		out.End.What = "give reminder " + s.Name
	}
}

// Admit refuses a loop that would be one too many beside others, in the checkout or in its thread.
func Admit(loop config.Loop, others []State, limits config.LoopLimits) error {
	enabled := 0
	for _, other := range others {
		bothTick := other.Loop.Kind != config.KindReminder && loop.Kind != config.KindReminder
		if bothTick && other.Loop.Thread == loop.Thread {
			return Stopf(Invalid,
				"thread %s has a loop already, %s: a thread has one loop, so stop that one or name another thread",
				loop.Thread, other.Name)
		}
		if !other.Loop.Paused {
			enabled++
		}
	}
	if enabled >= limits.MaxEnabled {
		return Stopf(Invalid, "one more would pass the limit loops.max_enabled = %d, "+
			"which counts loops, schedules and reminders together: `goal stop NAME` makes room", limits.MaxEnabled)
	}
	return nil
}
