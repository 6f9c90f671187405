// Package history reads a goal's checkpoints back, reports on them, and undoes or
// squashes them. It goes by trailers, so it works after a rebase and for goals that have ended.
package history

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"goal/core/checkpoint"
	"goal/core/event"
	"goal/core/git"
	"goal/core/rules"
	"goal/core/workspace"
)

// Step is one checkpoint.
type Step struct {
	Commit string    `json:"commit"`
	Time   time.Time `json:"time"`
	checkpoint.Message
	// Part is set in the report of a goal, for a step of one of its parts.
	Part string `json:"-"`
}

// works reports whether a step is more than a change to the goal's own files.
func (s Step) works() bool {
	return s.Step != rules.StepSet && s.Step != rules.StepEdit && s.Step != rules.StepJudge
}

// before names the commit that a step began from.
func (s Step) before() string { return fmt.Sprintf("%s~%d", s.Commit, s.Commits+1) }

// History is checkpoints, newest first, and the work tree whose branch has them.
type History struct {
	Workspace *workspace.Workspace
	Steps     []Step
	// Elsewhere names the goals whose turns are left out, being in their own work trees.
	Elsewhere []string
	// Kept is the ref that has the steps in place of the branch, for a goal that ended in a pull request.
	Kept string
	// Parts is the steps of a goal's parts, where [Of] has set them apart from its own.
	Parts []Step
	// Running is the parts that have a work tree, each with the steps that it has yet to merge.
	Running []History

	// merges counts the commits among the steps that merge a part.
	merges int
}

// Turn returns the checkpoint of a turn or tick, or of the last one for zero.
func (h History) Turn(number int) (Step, error) {
	for _, step := range h.Steps {
		if step.Turn > 0 && (number == 0 || step.Turn == number) {
			return step, nil
		}
	}
	if len(h.Parts) > 0 {
		return Step{}, rules.Stopf(rules.Invalid,
			"%s has no such turn of its own: name one of its parts, as `goal log %[1]s` lists them", h.Steps[0].Name)
	}
	if h.squashed() {
		return Step{}, rules.Stopf(rules.Invalid, "%s is one commit, with no turns of its own: `goal diff %[1]s` shows it",
			h.Steps[0].Name)
	}
	if number == 0 {
		return Step{}, rules.Stopf(rules.Invalid, "%s has had no turn yet: `goal run` starts it", h.Steps[0].Name)
	}
	return Step{}, rules.Stopf(rules.Invalid, "%s has no checkpoint of turn %d: `goal log` lists them",
		h.Steps[0].Name, number)
}

// Verdicts returns the steps in which a judge answered the claim of a turn, oldest first.
func (h History) Verdicts(turn Step) (verdicts []Step) {
	at := slices.IndexFunc(h.Steps, func(s Step) bool { return s.Commit == turn.Commit })
	for _, step := range slices.Backward(h.Steps[:at]) {
		if step.Turn > 0 {
			break
		}
		if step.Step == rules.StepJudge || (step.Step == rules.StepDone && step.Engine != "") {
			verdicts = append(verdicts, step)
		}
	}
	return verdicts
}

func (h History) squashed() bool {
	return h.Steps[0].Step == rules.StepDone && len(h.Parts) == 0 && !slices.ContainsFunc(h.Steps[1:], Step.works)
}

// Outdated stands in for the evidence of a goal that is no longer as it finished.
const Outdated = "A turn was undone after the goal had finished, and nothing has been checked since."

// UndoneSinceDone reports whether the last step is an undo that follows the goal's finish.
func (h History) UndoneSinceDone() bool {
	return h.Steps[0].Step == rules.StepUndo &&
		slices.ContainsFunc(h.Steps, func(s Step) bool { return s.Step == rules.StepDone })
}

// Span is what a step changed, the agent's own commits included and goal's own files not.
func (h History) Span(step Step) (git.Range, error) {
	span := git.Range{From: h.Workspace.Repo.Resolve(step.before()), To: step.Commit, Except: checkpoint.Dir}
	if span.From == "" && h.Workspace.Repo.Shallow() {
		return span, rules.Stopf(rules.Invalid, "this shallow clone lacks what came before %.7s: run `git fetch --unshallow`",
			step.Commit)
	}
	return span, nil
}

// Plan returns the plan that a planning turn wrote, or "" for any other step.
func (h History) Plan(step Step) string {
	if step.Step != rules.StepPlan {
		return ""
	}
	return string(h.Workspace.Repo.FileAt(step.Commit, workspace.PlanPath(step.Name)))
}

// Whole is what the goal has changed, from before its first turn.
func (h History) Whole() (git.Range, error) {
	if len(h.Parts) > 0 {
		return h.wholeWithParts()
	}
	oldest := h.Steps[h.first()]
	span, err := h.Span(oldest)
	if err == nil && oldest.Turn > 1 && h.Workspace.Repo.Shallow() {
		err = rules.Stopf(rules.Invalid, "this shallow clone lacks the turns before turn %d: run `git fetch --unshallow`",
			oldest.Turn)
	}
	span.To = h.Steps[0].Commit
	return span, err
}

// first is the index of the oldest step that could have changed code.
func (h History) first() (index int) {
	for i, step := range h.Steps {
		if step.works() {
			index = i
		}
	}
	return index
}

// Others counts the commits within [History.Whole] that are not the goal's.
func (h History) Others(span git.Range) (int, error) {
	others, err := h.Workspace.Repo.Distance(span.From, span.To)
	steps := h.Steps[:h.first()+1]
	if len(h.Parts) > 0 {
		steps = slices.Concat(h.Steps[:len(h.Steps)-1], h.mergedParts())
		others -= h.merges
	}
	for _, step := range steps {
		others -= step.Commits + 1
	}
	return max(others, 0), err
}

// Diff writes a span of the history.
func (h History) Diff(ctx context.Context, w io.Writer, span git.Range) error {
	return h.Workspace.Repo.Diff(ctx, w, span)
}

// Transcript returns what happened in a turn or tick, which need not have made a
// commit, or in the last one that did for zero.
func (h History) Transcript(number int) ([]event.Event, error) {
	if number == 0 {
		last, err := h.Turn(0)
		if err != nil {
			return nil, err
		}
		number = last.Turn
	}
	events := h.Workspace.Store.Transcript(h.Steps[0].ID, number)
	if len(events) == 0 {
		return nil, rules.Stopf(rules.Invalid,
			"this clone has no transcript of turn %d: transcripts stay where they were made, and the oldest are pruned", number)
	}
	return events, nil
}
