package rules

import (
	"cmp"
	"fmt"

	"goal/core/config"
	"goal/core/text"
)

// Last is a finished goal as it was just before, which is what reopening it goes on from.
type Last struct {
	File     []byte   `json:"file"`
	Plan     []byte   `json:"plan,omitempty"`
	Progress Progress `json:"progress"`
	// Kept is the ref that has its checkpoints, where only a pull request reached the branch.
	Kept string `json:"kept,omitempty"`
}

// Remembered keeps what a goal's own work tree knew of it, once that has been merged.
type Remembered struct{ Last *Last }

func (e Remembered) apply(s *State, _ *Effects) { s.Last = e.Last }

// Reopened takes up a finished goal again, with its id and its counters.
type Reopened struct{ Before Progress }

func (e Reopened) apply(s *State, out *Effects) {
	ended := s.Progress
	s.Progress = e.Before.unblocked()
	s.Progress.Counters = ended.AtLeast(e.Before.Counters)
	s.Progress.Revision = ended.Revision
	s.Progress.Outcome = nil
	s.Progress.Claim = ""
	s.Last = nil
	s.Forwarded = nil
	out.Commit = &Commit{Step: StepEdit, What: "reopen " + s.Name, Replaces: true}
}

// FollowedUp gives a goal that a person has reopened the turns to act on that.
type FollowedUp struct{}

func (FollowedUp) apply(s *State, out *Effects) {
	// The checks passed when it finished, so only the agent's word can say that the follow-up is done.
	s.Progress.StartedFailing = false
	s.Progress.MergeAsked = ""
	Resume{}.grantTurns(s, out)
}

// Merging is a way to merge.
type Merging string

// The ways to merge.
const (
	KeepSteps Merging = "steps"
	Squash    Merging = "squash"
)

// MergesItself reports whether a goal, once it is done in its own work tree, is merged with no person.
func (s State) MergesItself() bool {
	return s.Goal.Deliver == config.DeliverMerge || s.Progress.MergeAsked != ""
}

// Delivered is the stop of a goal that has merged itself.
func Delivered(name string) *Stop {
	return &Stop{Reason: Finished, Text: "Merged", Next: howToReview(name)}
}

// HandedBack gives the agent a merge that did not work. The other side has been
// merged into its branch, with the markers of any conflicts.
type HandedBack struct {
	// Conflicts is the files that both sides changed. With none, a check fails on the merged files.
	Conflicts []string
	// Base, if set, is where the goal's own changes are now measured from.
	Base string
	// Asked is how a person asked for the merge, which is then made with no further word.
	Asked Merging
}

func (e HandedBack) apply(s *State, out *Effects) {
	p := &s.Progress
	p.Claim = ""
	p.Trees = nil
	p.Conflicts = e.Conflicts
	p.Base = cmp.Or(e.Base, p.Base)
	p.MergeAsked = cmp.Or(e.Asked, p.MergeAsked)
	what := "a check fails on the merged files"
	task := "Make the checks pass, keeping what both sides meant."
	if len(e.Conflicts) > 0 {
		what = "they conflict in " + text.List(e.Conflicts)
		task = "Resolve each conflict by editing the files, keeping what both sides meant. " +
			"`git log --merges -1 --cc` shows the merge, which is committed already."
	}
	out.Tell = []string{fmt.Sprintf("Other people's commits have been merged with your work, and %s. %s", what, task)}
	out.notice(fmt.Sprintf("Other commits came first, and %s. That is the agent's next turn.", what))
	out.edit("hand a merge back to "+s.Name, "")
}

// TakesConflicts reports whether a goal's agent could resolve a conflict in its next turn.
// A metric goal's ratchet would discard the resolution.
func (s State) TakesConflicts() bool {
	p := s.Progress
	p.Claim = ""
	works := s.Goal.Metric == nil && !s.AwaitsParts() && !Planning(s.Goal, p)
	return works && Stand(Facts{Goal: s.Goal, Progress: p}).Status == Active
}
