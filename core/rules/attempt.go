package rules

import (
	"strings"
	"time"

	"goal/core/pacing"
	"goal/plugins"
)

// Ending is how the agent's part of a turn ended.
type Ending int

// The endings.
const (
	// Whole is a turn that the agent ended itself.
	Whole Ending = iota
	// Cut is one that a pause, a budget, a signal or a crash interrupted.
	Cut
	TimedOut
	// BrokeDown is one in which the agent failed.
	BrokeDown
)

// Attempt is what came of a turn or a tick, as far as the rules go by it.
type Attempt struct {
	Ending Ending
	Report *plugins.Report
	Wakeup *plugins.Wakeup
	// Summary is the agent's own account: its report's, or else its last words.
	Summary string
	Denied  []string
	// Changed is set when the turn changed any file.
	Changed bool
	// Files is those that it changed.
	Files []string
	// Checked is set when the checks ran after the turn, and Check is how they stood.
	Checked bool
	Check   Verdict
	// PutOff is set when they were left for later, so that nobody knows how they stand.
	PutOff bool
	// Before and After are fingerprints of the files. After is known once the turn has landed.
	Before, After string
	// Derailed says why no checkpoint could be made.
	Derailed string
	// Stranded is the nested repositories in which the turn left work uncommitted.
	Stranded []string
	// Secrets is the places at which a secret keeps the turn's work uncommitted.
	Secrets []string
	// Closing is what the user must still know of the turn when the goal is done.
	Closing []string
	// Refused is set when a hook turned the checkpoint down, and Retouched when one changed files.
	Refused, Retouched bool
}

// Says reports whether the agent ended the turn with a report of this status.
func (a Attempt) Says(status plugins.Status) bool {
	return a.Ending == Whole && a.Report != nil && a.Report.Status == status
}

// Tried reports whether the turn had its chance to make progress.
func (a Attempt) Tried() bool { return a.Ending != Cut && !a.Says(plugins.StatusWait) }

// wait is the delay that the report asks for. The bound only keeps the product from overflowing.
func (a Attempt) wait() time.Duration {
	return pacing.Clamp(time.Duration(min(a.Report.WaitSeconds, 1e6)) * time.Second)
}

func (a Attempt) keepNotes(p *Progress) {
	if a.Report != nil && a.Report.Notes != "" {
		p.Notes = Prose(a.Report.Notes)
	}
}

// TookOff notes who runs the turn or tick that begins.
type TookOff struct{ Session, Engine string }

func (e TookOff) apply(s *State, _ *Effects) {
	s.Holder = e.Session
	s.Engine = e.Engine
	s.PauseAfterTurn = false
}

// LeftUnfinished is the agent's work that a turn's checkpoint does not hold.
type LeftUnfinished struct{ Paths []string }

func (e LeftUnfinished) apply(s *State, _ *Effects) {
	s.Unfinished = nil
	for _, path := range e.Paths {
		s.Unfinished = append(s.Unfinished, []byte(path))
	}
}

// Reported is the part of what an agent said that may be committed. Without a
// report its last words may be raw output.
func (a Attempt) Reported() string {
	if a.Report == nil {
		return ""
	}
	return strings.TrimSpace(a.Report.Summary)
}
