package rules

import (
	"fmt"
	"slices"

	"goal/core/text"
)

// A round takes in this much, and leaves the rest to the next.
const (
	mostAsks   = 20
	largestAsk = 8 << 10
)

// Request is a goal's pull request, from before its first turn until it is merged or closed.
type Request struct {
	// Branch shows the work, and is to be merged into Base.
	Base   string `toml:"base"`
	Branch string `toml:"branch"`
	// Number is zero until it has been opened.
	Number int    `toml:"number,omitzero"`
	URL    string `toml:"url,omitempty"`
	// Head is the commit that was last delivered.
	Head string `toml:"head,omitempty"`
	// Met is a digest of what the user had asked for when the work was found done. It is empty during a round.
	Met string `toml:"met,omitempty"`
	// Empty is set when the goal was done with no change to propose.
	Empty bool `toml:"empty,omitempty"`
	// Answered has the id of every ask of the earlier rounds.
	Answered []string `toml:"answered,omitempty"`
	// Asks is what this round is about.
	Asks []Ask `toml:"asks,omitempty"`
	// Ready and Merging are what has been decided and not yet carried out.
	Ready   *Proposal `toml:"ready,omitempty"`
	Merging *Incoming `toml:"merging,omitempty"`
}

// Ask is a reviewer's remark, a job that failed or a conflict.
type Ask struct {
	ID   string `toml:"id"`
	Text Prose  `toml:"text"`
	// Path, Line and Root place a remark on a line, and are zero for all else.
	Path string `toml:"path,omitempty"`
	Line int    `toml:"line,omitzero"`
	Root int64  `toml:"root,omitzero"`
}

// Proposal is work that passed the checks and the judge at a commit.
type Proposal struct {
	Commit   string `toml:"commit"`
	Summary  Prose  `toml:"summary"`
	Evidence Prose  `toml:"evidence"`
}

// Incoming is a branch to merge into the goal's, by way of Commit.
type Incoming struct {
	Branch string `toml:"branch"`
	Tip    string `toml:"tip"`
	Commit string `toml:"commit"`
	// Conflicts is set once the merge has been tried.
	Conflicts []string `toml:"conflicts,omitempty"`
}

// InReview reports whether the agent has nothing to do until someone else acts.
func (p Progress) InReview() bool { return p.Request != nil && p.Request.Met == p.asked() }

// asked changes when the user speaks or changes the aim, which takes a goal out of review.
func (p Progress) asked() string { return Digest(append([]string{p.Aim}, p.Said...)...) }

// Unheard leaves out the asks that have had their round.
func (r Request) Unheard(asks []Ask) []Ask {
	asks = slices.DeleteFunc(slices.Clone(asks), func(ask Ask) bool { return slices.Contains(r.Answered, ask.ID) })
	return asks[:min(len(asks), mostAsks)]
}

func (r Request) standing() Standing {
	if r.Number == 0 {
		return Standing{InReview, "its pull request has yet to be opened", "`goal run`"}
	}
	return Standing{InReview, r.URL, "`goal run` handles what has happened there, and `goal run --watch` waits for it"}
}

// request gives an event a copy of the request to change.
func (s *State) request() *Request {
	r := *s.Progress.Request
	r.Asks, r.Answered = slices.Clip(r.Asks), slices.Clip(r.Answered)
	s.Progress.Request = &r
	return &r
}

// ReviewOnly is the objective of a goal that takes up a request, and has no work of its own.
func ReviewOnly(number int) string {
	return fmt.Sprintf("See pull request #%d through its review.", number)
}

// RequestBegun says where a goal's work is to go. It starts from the commit From.
type RequestBegun struct {
	Request Request
	From    string
}

func (e RequestBegun) apply(s *State, _ *Effects) {
	s.Progress.Request, s.Progress.Base = &e.Request, e.From
	if s.Goal.Objective == ReviewOnly(e.Request.Number) && len(s.Progress.Said) == 0 {
		s.request().Met = s.Progress.asked()
	}
}

// Followed gives a checkout the goal that it has found on a branch.
type Followed struct{ Progress Progress }

func (e Followed) apply(s *State, _ *Effects) { s.Record = s.succeededBy(e.Progress) }

// Proposed is a claim that was confirmed at a commit, of a goal that is done only once it is merged.
type Proposed struct {
	Commit    string
	Confirmed ClaimConfirmed
}

func (e Proposed) apply(s *State, out *Effects) {
	p, r := &s.Progress, s.request()
	r.Ready = &Proposal{Commit: e.Commit, Summary: p.Claim, Evidence: Prose(summary(*p) + ".\n" + e.Confirmed.Evidence)}
	r.Met = p.asked()
	p.Claim = ""
	out.Commit = e.Confirmed.Judgement.commit(s, StepEdit, "propose "+s.Name, string(r.Ready.Evidence))
	out.Commit.Replaces = true
}

// Shown is a proposal that has been pushed, with its request open and every ask answered.
// Head is empty when there was nothing to propose.
type Shown struct {
	Number    int
	URL, Head string
}

func (e Shown) apply(s *State, out *Effects) {
	r := s.request()
	switch {
	case e.Head == "":
		r.Empty = true
	case r.Number == 0:
		out.notice("Opened " + e.URL)
	case e.Head != r.Head:
		out.notice(fmt.Sprintf("Pushed %.7s to %s.", e.Head, r.Branch))
	}
	for _, ask := range r.Asks {
		r.Answered = append(r.Answered, ask.ID)
	}
	r.Number, r.URL, r.Head = e.Number, e.URL, e.Head
	r.Asks, r.Ready = nil, nil
	out.edit("deliver "+s.Name, "")
}

// Rebased is a request that someone has pointed at another base.
type Rebased struct{ Base string }

func (e Rebased) apply(s *State, _ *Effects) { s.request().Base = e.Base }

// Asked begins a round, or adds to one. Logs are for the agent alone, since raw output is never committed.
type Asked struct {
	Asks []Ask
	Logs []string
}

func (e Asked) apply(s *State, out *Effects) {
	r := s.request()
	for _, ask := range e.Asks {
		ask.Text = Prose(text.Clip(string(ask.Text), largestAsk))
		r.Asks = append(r.Asks, ask)
		out.notice(text.Line(string(ask.Text), 200))
	}
	s.leaveReview("")
	out.Tell = e.Logs
	out.edit("take up the review of "+s.Name, "")
}

// leaveReview has a claim verified or, with none, the agent take a turn.
func (s *State) leaveReview(claim Prose) {
	r := s.request()
	r.Met, r.Ready = "", nil
	s.Progress = s.Progress.unblocked()
	s.Progress.Claim = claim
}

// MergeBegun notes a merge before it touches the work tree, so that a kill cannot leave half of one.
type MergeBegun struct{ Incoming Incoming }

func (e MergeBegun) apply(s *State, _ *Effects) { s.request().Merging = &e.Incoming }

// MergeEnded is that merge, committed with its conflicts marked in the files, or else not made at all.
type MergeEnded struct{ Made bool }

func (e MergeEnded) apply(s *State, out *Effects) {
	r := s.request()
	in := *r.Merging
	r.Merging = nil
	if !e.Made {
		return
	}
	s.Progress.Conflicts = in.Conflicts
	if in.Branch == r.Base {
		s.Progress.Base = in.Tip // What the base brought is no part of the goal's work.
	}
	switch {
	case len(in.Conflicts) > 0:
		said := fmt.Sprintf("%s was merged in, and conflicts in %s.", in.Branch, text.List(in.Conflicts))
		Asked{Asks: []Ask{{ID: "conflict-" + in.Commit, Text: Prose(said)}}}.apply(s, out)
		return
	case r.Ready != nil:
		s.leaveReview(r.Ready.Summary)
	case in.Branch == r.Base:
		s.leaveReview(Prose(fmt.Sprintf("Merge %s into %s", r.Base, r.Branch)))
	}
	out.edit("record the progress of "+s.Name, "")
}

// RequestEnded ends a goal in the main work tree, as its own work tree had it.
type RequestEnded struct {
	From Last
	// Merged is also set when there was nothing to propose.
	Merged bool
}

func (e RequestEnded) apply(s *State, out *Effects) {
	Recounted{e.From.Progress.Counters}.apply(s, out)
	request := e.From.Progress.Request
	url := request.URL
	s.Last = &e.From
	s.Last.Progress.Request = &Request{} // A follow-up opens another.
	if !e.Merged {
		out.End = &Commit{Step: StepClear, What: "clear " + s.Name, Body: url + " was closed.", LeavesFile: true}
		out.notice(fmt.Sprintf("Cleared %s: %s was closed.", s.Name, url))
		return
	}
	how := url + " was merged"
	if request.Empty {
		how = "Nothing needed to change, so no pull request was opened"
	}
	evidence := fmt.Sprintf("%s.\n%s.", summary(s.Progress), how)
	out.End = &Commit{Step: StepDone, What: "finish " + s.Name, Body: evidence}
	out.Stop = &Stop{Reason: Finished, Text: "Done. " + evidence}
}

// RefuseRequest says why a goal that is to be delivered as a pull request cannot be, or is nil.
func RefuseRequest(s State) error {
	switch {
	case s.Goal.Metric != nil:
		return Stopf(Invalid,
			"a goal with a metric keeps nothing but gains, so it could answer no review: use --worktree instead")
	case s.Progress.Request == nil && s.Progress.Turns > 0:
		return NotFromBase()
	}
	return nil
}

// NotFromBase is the stop of a goal that was told to open a pull request only after it had begun.
func NotFromBase() *Stop {
	return &Stop{
		Reason: Invalid, Text: "its work began from your own branch, which a pull request would publish",
		Next: "take deliver out again with `goal edit`, or start over with `goal set --replace --pr`",
	}
}
