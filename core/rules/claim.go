package rules

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"goal/core/config"
	"goal/core/text"
)

// rejected opens what an agent is told of a claim that the checks did not bear out.
const rejected = "Your claim that the goal is done was rejected."

// ClaimWithdrawn is a claim that calls for another turn before it can be judged.
type ClaimWithdrawn struct{}

func (ClaimWithdrawn) apply(s *State, _ *Effects) { s.Progress.Claim = "" }

// Judgement is who judged a claim, and what the goal's steps so far say that they spent.
type Judgement struct {
	Engine string
	Logged Counters
}

// commit is a step that accounts for all that was spent outside turns.
func (j Judgement) commit(s *State, step Step, what, body string) *Commit {
	return &Commit{Step: step, What: what, Body: body, Engine: j.Engine, Spent: s.Progress.Beyond(j.Logged)}
}

// ClaimRefused is a claim that failed a check or, with Review set, the judge.
type ClaimRefused struct {
	Check Verdict
	// Why and Advice are set where the checks pass in the work tree, and only there.
	Why, Advice string
	Review      string
	Judgement   Judgement
	// Tree is the fingerprint of the files that were claimed.
	Tree string
}

func (e ClaimRefused) apply(s *State, out *Effects) {
	p := &s.Progress
	p.Claim = ""
	p.Check = e.Check
	p.Review = Prose(text.Clip(e.Review, 8<<10))
	why := cmp.Or(e.Why, "A check fails now")
	if e.Review == "" {
		out.notice(why + ": claim rejected.")
		out.Tell = []string{strings.TrimSpace(rejected + " " + why + ". " + e.Advice)}
	} else {
		out.notice("The judge refused the claim: " + e.Review)
	}
	if s.Goal.Metric != nil {
		// Undoing what gamed the number would lose to the ratchet, so only a person can.
		Block{"the best result was refused: " + cmp.Or(text.Line(e.Review, 400), e.Why, "a check fails on it")}.apply(s, out)
	} else if Stalled(p.Trees, e.Tree) {
		Block{stallReason(s.Record, Attempt{})}.apply(s, out)
	}
	if e.Review != "" {
		out.Commit = e.Judgement.commit(s, StepJudge, "refuse: "+text.Line(e.Review, 80), string(p.Review))
	}
}

// ClaimConfirmed finishes a goal. Its stop stands once the last commit does.
type ClaimConfirmed struct {
	Evidence string
	// File and Plan are the goal's own, which go with it.
	File, Plan []byte
	Judgement  Judgement
}

func (e ClaimConfirmed) apply(s *State, out *Effects) {
	evidence := summary(s.Progress) + ".\n" + e.Evidence
	for _, remark := range s.Closing {
		evidence += "\n" + remark
	}
	s.Last = &Last{File: e.File, Plan: e.Plan, Progress: s.Progress}
	out.End = e.Judgement.commit(s, StepDone, "finish "+s.Name, evidence)
	out.Stop = &Stop{Reason: Finished, Text: "Done. " + evidence, Next: howToReview(s.Name)}
}

func howToReview(name string) string {
	return fmt.Sprintf("`goal log %s` or `goal diff %[1]s` to review", name)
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
