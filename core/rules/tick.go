package rules

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"goal/core/pacing"
	"goal/core/text"
	"goal/plugins"
)

const (
	// afterCut is when a self-paced loop wakes if its tick never got to say.
	afterCut = 5 * time.Minute
	// deniedTicks in a row pause a loop.
	deniedTicks = 2
)

// TickSkipped moves past a tick for which there was no cause.
type TickSkipped struct{ Begun, Now time.Time }

func (e TickSkipped) apply(s *State, _ *Effects) {
	loop := s.Progress.Loop
	loop.State = pacing.Skip(s.Loop, loop.State, e.Begun)
	loop.State = pacing.Finish(s.Loop, loop.State, e.Now)
}

// TickStarted counts a tick before it runs, so that a crash never replays it.
// Seen is a digest of what set it off.
type TickStarted struct {
	// Before is the loop as it was found due.
	Before Loop
	Seen   string
	Now    time.Time
}

func (e TickStarted) apply(s *State, _ *Effects) {
	loop := &e.Before
	s.Progress.Loop = loop
	loop.State = pacing.Fire(s.Loop, loop.State, e.Now)
	if pacing.SelfPaced(s.Loop) {
		loop.State = pacing.Wake(loop.State, e.Now, afterCut)
	}
	loop.Seen = e.Seen
	s.Progress.Blocked = ""
}

// TickRefunded gives back a tick that a fault of the engine kept from running.
type TickRefunded struct {
	// Before is the progress from before the tick, and Fired the pacing once it was counted.
	Before Progress
	Fired  pacing.State
}

func (e TickRefunded) apply(s *State, _ *Effects) {
	switch loop := s.Progress.Loop; {
	case s.Progress.ID != e.Before.ID, loop == nil:
	case loop.Same(e.Fired):
		s.Progress.Loop = e.Before.Loop
	default: // It has been armed again.
		loop.Runs--
	}
}

// TickEnded is a tick that is about to be committed.
type TickEnded struct {
	Attempt Attempt
	// Fired is the pacing once the tick was counted, and Seen what the loop had seen before it.
	Fired pacing.State
	Seen  string
	Now   time.Time
}

func (e TickEnded) apply(s *State, out *Effects) {
	a, loop := e.Attempt, s.Progress.Loop
	// What the tick asks for does not bind a loop that has been armed again.
	if loop == nil || !loop.Same(e.Fired) {
		return
	}
	a.keepNotes(&s.Progress)
	loop.State = pacing.Finish(s.Loop, loop.State, e.Now)
	if pacing.SelfPaced(s.Loop) {
		loop.State = pacing.Wake(loop.State, e.Now, afterCut)
	}
	why := e.decide(s, out)
	why = cmp.Or(countDenials(s, a), why)
	if why == "" || out.Ending != "" {
		return
	}
	pause(s, out)
	out.Stop = &Stop{
		Reason: NeedsPerson,
		Text:   fmt.Sprintf("The %s is paused: %s", s.Loop.Kind, why),
		Next:   fmt.Sprintf("`goal resume %s` carries on", s.Name),
	}
	if s.Progress.Blocked != "" {
		out.Stop.Next = fmt.Sprintf("`goal say --thread %s TEXT` answers, and carries on", s.Loop.Thread)
	}
}

// decide sets the next wakeup or the ending, or returns why the loop must pause.
func (e TickEnded) decide(s *State, out *Effects) (pausing string) {
	a, loop := e.Attempt, s.Progress.Loop
	switch {
	case a.Derailed != "":
		return a.Derailed + "."
	case a.Ending != Whole:
		loop.Seen = e.Seen // The change has yet to be dealt with.
	case a.Says(plugins.StatusDone), a.Wakeup != nil && a.Wakeup.Stop:
		out.Ending = cmp.Or(a.Reported(), "The agent ended it.")
	case a.Says(plugins.StatusBlocked):
		s.Progress.Blocked = Prose("the agent asks: " + cmp.Or(a.Reported(), "(it gave no question)"))
		return string(s.Progress.Blocked)
	case !pacing.SelfPaced(s.Loop):
	case a.Wakeup != nil:
		loop.State = pacing.Wake(loop.State, e.Now, a.Wakeup.Delay)
	case a.Says(plugins.StatusWait):
		loop.State = pacing.Wake(loop.State, e.Now, a.wait())
	default:
		out.Ending = "The agent asked for no wakeup, so nothing is armed."
		if a.Reported() != "" {
			out.Ending += " It last said: " + a.Reported()
		}
	}
	return ""
}

// countDenials returns why the loop must pause, if tools keep being denied.
func countDenials(s *State, a Attempt) (pausing string) {
	loop := s.Progress.Loop
	if len(a.Denied) > 0 {
		loop.Denials++
	} else if a.Ending == Whole {
		loop.Denials = 0
	}
	if loop.Denials < deniedTicks {
		return ""
	}
	loop.Denials = 0
	return fmt.Sprintf("tools were denied in %d ticks running (%s). "+
		"To permit them, give `goal %s` again with --name %s and --allow 'COMMAND' or a wider --mode.",
		deniedTicks, text.List(a.Denied), s.Loop.Kind, s.Name)
}

// FilesSeen is a digest of the files that are to set off no further tick.
type FilesSeen struct{ Digest string }

func (e FilesSeen) apply(s *State, _ *Effects) { s.Progress.Loop.Seen = e.Digest }

// Finding is what a tick reported, in a form that compares with the last one. It
// is empty for a tick that reported nothing, or that nothing has changed.
func Finding(reported string) string {
	words := strings.Join(strings.Fields(strings.ToLower(strings.Trim(reported, " \n.!`*"))), " ")
	if words == "no change" || words == "no changes" {
		return ""
	}
	return words
}
