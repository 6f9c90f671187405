package rules

import (
	"cmp"
	"fmt"
	"time"

	"goal/core/config"
	"goal/core/text"
)

// Checked is how the checks stood before a run's first turn, on the commit Head.
type Checked struct {
	Verdict Verdict
	Head    string
}

func (e Checked) apply(s *State, _ *Effects) {
	p := &s.Progress
	p.Check = e.Verdict
	if p.Turns == 0 {
		p.Base = e.Head
		p.StartedFailing = e.Verdict == Fail
	}
}

// ClaimWithdrawn is a claim that calls for another turn before it can be judged.
type ClaimWithdrawn struct{}

func (ClaimWithdrawn) apply(s *State, _ *Effects) { s.Progress.Claim = "" }

// ClaimRefused is a claim that failed a check or, with Review set, the judge.
type ClaimRefused struct {
	Check  Verdict
	Review string
	// Tree is the fingerprint of the files that were claimed.
	Tree string
}

func (e ClaimRefused) apply(s *State, out *Effects) {
	p := &s.Progress
	p.Claim = ""
	p.Check = e.Check
	p.Review = Prose(text.Clip(e.Review, 8<<10))
	if e.Review == "" {
		out.notice("A check fails now: claim rejected.")
	} else {
		out.notice("The judge refused the claim: " + e.Review)
	}
	if s.Goal.Metric != nil {
		// Undoing what gamed the number would lose to the ratchet, so only a person can.
		Block{"the best result was refused: " + cmp.Or(text.Line(e.Review, 400), "a check fails on it")}.apply(s, out)
	} else if Stalled(p.Trees, e.Tree) {
		Block{stallReason(s.Record, Attempt{})}.apply(s, out)
	}
}

// ClaimConfirmed finishes a goal. Its stop stands once the last commit does.
type ClaimConfirmed struct {
	Evidence string
	// File and Plan are the goal's own, which go with it.
	File, Plan []byte
}

func (e ClaimConfirmed) apply(s *State, out *Effects) {
	evidence := summary(s.Progress) + ".\n" + e.Evidence
	s.Last = &Last{File: e.File, Plan: e.Plan, Progress: s.Progress}
	out.End = &Commit{Step: StepDone, What: "finish " + s.Name, Body: evidence}
	out.Stop = &Stop{
		Reason: Finished,
		Text:   "Done. " + evidence,
		Next:   fmt.Sprintf("`goal log %s` or `goal diff %[1]s` to review", s.Name),
	}
}

// Merged finishes a goal as its own work tree did, where git does not carry goal's files back.
type Merged struct{ From Progress }

func (e Merged) apply(s *State, out *Effects) {
	Recounted{e.From.Counters}.apply(s, out)
	out.End = &Commit{Step: StepDone, What: "finish " + s.Name, Body: string(e.From.Outcome.Evidence)}
}

// summary says what a goal took.
func summary(p Progress) string {
	took := fmt.Sprintf("%s in %s", text.Count(p.Turns, "turn"), config.FormatDuration(p.Elapsed().Round(time.Second)))
	if p.Cost > 0 {
		took += fmt.Sprintf(", $%.2f", p.Cost)
	}
	if m := p.Metric; m != nil {
		took += fmt.Sprintf("; the metric went from %s to %s", FormatMetric(m.Start), FormatMetric(m.Best))
	}
	return took
}
