package rules

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"goal/core/config"
	"goal/core/text"
	"goal/plugins"
)

// TurnStarted counts a goal's turn before it runs. Aim is a digest of its objective and plan.
type TurnStarted struct{ Aim string }

func (e TurnStarted) apply(s *State, _ *Effects) {
	s.Progress = Retarget(s.Progress, e.Aim)
	s.Progress.Turns++
	s.Progress.WaitUntil = time.Time{}
}

// TurnRefunded gives back a turn that a fault of the engine kept from running.
type TurnRefunded struct{}

func (TurnRefunded) apply(s *State, _ *Effects) { s.Progress.Turns-- }

// TurnCrashed is a goal's turn whose runner died.
type TurnCrashed struct {
	Number   int
	Derailed string
}

func (e TurnCrashed) apply(s *State, out *Effects) {
	// The crash may have come between recording the flight and counting it.
	Recounted{Counters{Turns: e.Number}}.apply(s, out)
	s.Progress.Blocked += Prose(e.Derailed)
}

// mostClosing keeps the closing summary short. Every checkpoint has its own remarks.
const mostClosing = 5

// TurnEnded is a turn of work, checked and about to be committed.
type TurnEnded struct {
	Attempt Attempt
	// Reaimed is set when the objective or the plan changed under the turn, and Aim is its digest now.
	Reaimed bool
	Aim     string
	// Marked is the conflicts that still have their markers.
	Marked []string
	// Trial is set when a metric goal's attempt is kept or discarded.
	Trial *Trial
	// Untouched is set when the files are as the goal found them.
	Untouched bool
	// Failure stands for how the checks fail. Endless is set when one is not worth waiting for again, and says why.
	Failure, Endless string
	Now              time.Time
}

func (e TurnEnded) apply(s *State, out *Effects) {
	a, p := e.Attempt, &s.Progress
	s.Denied = a.Denied
	a.keepNotes(p)
	for _, remark := range a.Closing {
		if !slices.Contains(s.Closing, remark) {
			s.Closing = recent(mostClosing, s.Closing, remark)
		}
	}
	p.Conflicts = e.Marked
	if a.Ending == Whole {
		p.Review = ""
	}
	if a.Checked || a.PutOff {
		p.Check = a.Check
	}
	if a.Tried() && s.Goal.Metric == nil {
		p.Trees = recent(treesKept, p.Trees, a.Before)
		if !a.PutOff {
			p.Rut = p.Rut.after(e.Failure, p.Notes, a.Files)
		}
	}
	if len(a.Stranded) > 0 {
		out.Tell = []string{"The goal cannot finish while there is uncommitted work in " + text.List(a.Stranded) +
			". In a submodule, commit it there. In a repository that you made for this work, remove its .git. " +
			"Leave any other as it is, and add it to .gitignore."}
	}
	e.decide(s, out)
	if e.Trial != nil && p.Metric != nil {
		e.Trial.apply(s, out, a)
	}
}

// decide says what follows the turn: a person, a wait, the judge or another turn.
func (e TurnEnded) decide(s *State, out *Effects) {
	a, p := e.Attempt, &s.Progress
	switch {
	case a.Derailed != "":
		p.Blocked = Prose(a.Derailed)
		// The objective of another branch is no answer to being left on it.
		p.Aim = cmp.Or(e.Aim, p.Aim)
	case len(a.Stranded) > 0 && s.Goal.Metric != nil:
		p.Blocked = Prose("an attempt left work in " + text.List(a.Stranded) + ", which can be neither kept nor put back")
	case a.Says(plugins.StatusBlocked):
		p.Blocked = question(a)
	case e.Endless != "":
		p.Blocked = Prose(e.Endless)
	case a.Says(plugins.StatusWait):
		p.WaitUntil = e.Now.Add(a.wait()).UTC()
	case s.Goal.Metric != nil, !e.claims(*p):
	case e.Reaimed:
		out.notice("The agent says it is done, but the objective or plan changed under that turn.")
	case len(e.Marked) > 0:
		out.notice("The agent says it is done, but conflict markers are left in " + text.List(e.Marked) + ": claim rejected.")
	case a.Check == Fail:
		out.notice("The agent says it is done, but a check fails: claim rejected.")
		out.Tell = append(out.Tell, rejected+" A check fails.")
	case a.Report == nil:
		// Its last words may be raw output, which is never committed.
		p.Claim = "The agent gave no report, but the checks now pass."
	default:
		p.Claim = Prose(cmp.Or(text.Clip(strings.TrimSpace(a.Summary), 4<<10), "done"))
		p.Description = Prose(text.Clip(a.Reported(), 4<<10))
	}
}

// claims reports whether a turn says that the goal is done.
func (e TurnEnded) claims(p Progress) bool {
	a := e.Attempt
	switch {
	case a.Ending != Whole:
		return false
	case a.Report != nil:
		return a.Report.Status == plugins.StatusDone
	}
	// A check that has come to pass on the same files is flaky, or tests something else.
	return p.Check == Pass && p.StartedFailing && !e.Untouched
}

func question(a Attempt) Prose {
	return Prose(cmp.Or(strings.TrimSpace(a.Report.Summary), "the agent needs a person, and did not say why"))
}

// TurnLanded is a turn of work whose checkpoint has been made, or could not be.
type TurnLanded struct {
	Attempt Attempt
	// Kept is set when a metric goal's attempt was a gain. Metric is the ratchet from before the turn.
	Kept   bool
	Metric *Metric
}

func (e TurnLanded) apply(s *State, out *Effects) {
	a, p := e.Attempt, &s.Progress
	if s.Goal.Metric != nil {
		e.settleMetric(s)
	}
	if a.Refused || len(a.Stranded)+len(a.Secrets) > 0 {
		p.Claim = ""
	}
	if !a.Changed && a.After != "" {
		p.Trees = alias(p.Trees, a.Before, a.After)
	}
	goesOn := a.Tried() && a.Ending != BrokeDown && p.Claim == "" && p.Blocked == ""
	if goesOn && Stalled(p.Trees, a.After) {
		Block{stallReason(s.Record, a)}.apply(s, out)
	} else if goesOn && p.Rut.Turns >= rutTurns {
		Block{p.Rut.reason()}.apply(s, out)
	}
}

// PlanEnded is a planning turn that has ended. Written is set when it gave a plan.
type PlanEnded struct {
	Attempt Attempt
	Written bool
}

func (e PlanEnded) apply(s *State, _ *Effects) {
	a, p := e.Attempt, &s.Progress
	s.Denied = a.Denied
	switch {
	case e.Written && s.Goal.Plan == config.PlanAuto:
		p.Plan = PlanApproved
	case e.Written:
		p.Plan = PlanProposed
	case a.Says(plugins.StatusBlocked):
		p.Blocked = question(a)
	case a.Ending == Whole, a.Ending == BrokeDown:
		p.Blocked = "the planning turn ended without a plan"
	}
}

// Planning reports whether the goal's next turn is a read-only one that writes its plan.
func Planning(goal config.Goal, p Progress) bool {
	unwritten := p.Plan == "" && goal.Plan != config.PlanOff
	return unwritten || p.Plan == PlanRevising
}

// Block stops a goal until a person has seen the reason.
type Block struct{ Reason string }

func (e Block) apply(s *State, out *Effects) {
	s.Progress.Blocked = Prose(e.Reason)
	out.edit("block "+s.Name, e.Reason)
}
