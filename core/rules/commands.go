package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"goal/core/config"
	"goal/core/text"
	"goal/plugins"
)

// The events here are what people ask for.

// Adopted has a goal that has just begun committed as set.
type Adopted struct{}

func (Adopted) apply(s *State, out *Effects) {
	out.Commit = &Commit{Step: StepSet, What: "set " + s.Name, Body: text.Clip(s.Goal.Objective, 4<<10)}
}

// Granted gives a goal more access in this checkout.
type Granted struct{ Grant Grant }

func (e Granted) apply(s *State, _ *Effects) {
	s.Grant.Allow = append(slices.Clip(s.Grant.Allow), e.Grant.Allow...)
	s.Grant.Overage = cmp.Or(e.Grant.Overage, s.Grant.Overage)
	s.Grant.PassEnv = append(slices.Clip(s.Grant.PassEnv), e.Grant.PassEnv...)
	s.Grant.NoSandbox = s.Grant.NoSandbox || e.Grant.NoSandbox
	// Any mode but full is in the goal's file, which an earlier grant must then not outrank.
	if e.Grant.Mode == plugins.ModeFull {
		s.Grant.Mode = plugins.ModeFull
	} else if e.Grant.Mode != "" {
		s.Grant.Mode = ""
	}
}

// Pause stops a goal or a loop.
type Pause struct{ AfterTurn bool }

func (e Pause) apply(s *State, out *Effects) {
	s.PauseAfterTurn = e.AfterTurn
	s.answerLoop(out)
	pause(s, out)
	out.Commit.ByPerson = true
}

func pause(s *State, out *Effects) {
	out.edit("pause "+s.Name, "")
	out.set(config.KeyPaused, config.Bool(true))
}

func unpause(s *State, out *Effects) {
	if s.Goal.Paused || s.Loop.Paused {
		out.set(config.KeyPaused, config.Bool(false))
	}
}

// answerLoop drops a loop's question: whatever its agent asked, a person has decided.
func (s *State) answerLoop(out *Effects) {
	if s.isLoop() && s.Progress.Blocked != "" {
		speak(s, out, Word{Kind: WordResume})
	}
}

// Resume lets a goal or a loop go on. A goal at its turn limit gets more turns: as
// many as asked for, or else its last allowance again.
type Resume struct {
	Turns int
	// InTurn is set while the turn that was counted last is still running.
	InTurn bool
}

func (e Resume) apply(s *State, out *Effects) {
	out.personsEdit("resume " + s.Name)
	if s.isLoop() {
		s.answerLoop(out)
		s.reviveLoop()
	} else {
		s.PauseAfterTurn = false
		speak(s, out, Word{Kind: WordResume, Allowance: e.grantTurns(s, out)})
	}
	unpause(s, out)
}

func (e Resume) grantTurns(s *State, out *Effects) (allowance int) {
	p := s.Progress
	if e.Turns == 0 && !(Facts{Goal: s.Goal, Progress: p, InTurn: e.InTurn}).OutOfTurns() {
		return 0
	}
	allowance = cmp.Or(e.Turns, p.Allowance, TurnLimit(s.Goal.Limits))
	limit := p.Turns + allowance
	out.set(config.KeyTurns, config.Int(int64(limit)))
	out.notice(fmt.Sprintf("Granted %s, which makes the limit %d.", text.Count(allowance, "turn"), limit))
	return allowance
}

// mostSaid keeps the progress file, which holds all that was said, well within its limit.
const mostSaid = 256 << 10

// Say is a message to a goal's agent. It answers a question, withdraws a claim
// and sends a plan back.
type Say struct{ Text string }

func (e Say) apply(s *State, out *Effects) {
	if len(strings.Join(s.Progress.Said, ""))+len(e.Text) > mostSaid {
		out.Refusal = Stopf(Invalid,
			"what is said to a goal may come to 256 KiB in all: put long text in a file of the project, and name that")
		return
	}
	speak(s, out, Word{Kind: WordSay, Text: Prose(text.Clean(e.Text))})
	out.personsEdit("note what the user said to " + s.Name)
}

// AwaitsAnswer reports whether a message would let a goal go on.
func (p Progress) AwaitsAnswer() bool { return p.Blocked != "" || p.Plan == PlanProposed }

// Approve lets a goal's plan be carried out.
type Approve struct{}

func (Approve) apply(s *State, out *Effects) {
	if s.Progress.Plan != PlanProposed {
		out.Refusal = Stopf(Invalid, "%s has no plan that awaits approval", s.Name)
		return
	}
	speak(s, out, Word{Kind: WordApprove})
	out.Commit = &Commit{Step: StepPlan, What: "approve the plan of " + s.Name, ByPerson: true}
	unpause(s, out)
}

// Clear removes a goal that is not done, or stops a loop.
type Clear struct{}

func (Clear) apply(s *State, out *Effects) {
	out.End = &Commit{Step: StepClear, What: "clear " + s.Name}
	if s.isLoop() {
		s.endLoop()
		out.End.What = fmt.Sprintf("stop %s %s", s.Loop.Kind, s.Name)
	}
}

// Undone is a turn that the user took back. What was known of the files no longer holds.
type Undone struct {
	Turn    int
	Subject string
	Paths   []string
}

func (e Undone) apply(s *State, out *Effects) {
	s.Progress.Claim = ""
	s.Progress.Check = ""
	s.Progress.Trees = nil
	if s.Progress.InReview() {
		s.leaveReview("")
	}
	out.Tell = []string{fmt.Sprintf("The user undid turn %d (%s). These files no longer have its changes: %s.",
		e.Turn, e.Subject, text.List(e.Paths))}
}

// Retarget notes that the agent is given another objective or plan. What was
// concluded about the old one no longer holds.
func Retarget(p Progress, aim string) Progress {
	if p.Aim != "" && p.Aim != aim {
		p = p.unblocked()
		p.Claim = ""
		p.Review = ""
	}
	p.Aim = aim
	return p
}

// unblocked lets a goal go on at once, with a clean slate for stalls.
func (p Progress) unblocked() Progress {
	p.Blocked = ""
	p.WaitUntil = time.Time{}
	p.Trees = nil
	p.Rut = Rut{}
	p.Doubted = ""
	if p.Metric != nil {
		p.Metric = new(*p.Metric)
		p.Metric.Misses = 0
	}
	return p
}
