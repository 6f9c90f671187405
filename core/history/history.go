// Package history reads a goal's checkpoints back, reports on them, and undoes or
// squashes them. It goes by trailers, so it works after a rebase and for goals that have ended.
package history

import (
	"cmp"
	"context"
	"io"
	"slices"
	"time"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/event"
	"goal/core/git"
	"goal/core/integrate"
	"goal/core/rules"
	"goal/core/workspace"
)

// clockSkew is how far the clocks of the machines that commit may disagree.
const clockSkew = time.Hour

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

// Query says which checkpoints are wanted.
type Query struct {
	// Name is empty for the goals in force, or else the one that was worked on last.
	Name string
	// All takes in every goal, or every goal that had the name.
	All bool
	// Limit is the most steps to return, if it is not zero.
	Limit int
}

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

// find walks back only as far as the wanted goals' first commits.
func find(ws *workspace.Workspace, q Query) (History, error) {
	h := History{Workspace: ws}
	v, err := ws.Look()
	if err != nil {
		return h, err
	}
	isPart := func(name string) bool { return v.Has(workspace.GoalPath(config.ParentOf(name))) }
	names := slices.DeleteFunc(v.GoalNames(), isPart)
	if q.Name != "" {
		names = []string{q.Name}
	} else if q.All {
		names = nil
	}
	if len(names) == 1 {
		if linked, err := integrate.SiteOf(names[0]).Open(ws, v); err != nil {
			return h, err
		} else if linked != nil {
			h.Workspace = linked
		} else if record, _ := v.Record(names[0]); record.Last != nil { // Without a record, trailers tell.
			h.Kept = record.Last.Kept
		}
	} else {
		h.Elsewhere = slices.DeleteFunc(v.GoalNames(), func(name string) bool { return !integrate.SiteOf(name).Exists(ws) })
	}
	// open holds, by id, when each wanted goal whose first commit is still to come was set.
	open := map[string]time.Time{}
	for _, name := range names {
		if record, _ := v.Record(name); record.Progress.ID != "" && !q.All { // Without a record, trailers tell.
			open[record.Progress.ID] = record.Progress.Started
		}
	}
	unbegun := q.Name != "" && v.Has(workspace.GoalPath(q.Name))
	if len(open) == 0 && !q.All && unbegun {
		return h, h.unknown(v, q.Name)
	}
	if err := h.walk(v, q, open); err != nil || len(h.Steps) > 0 || len(open) > 0 {
		return h, err
	}
	return h, h.unknown(v, q.Name)
}

func (History) unknown(v *workspace.View, name string) error {
	if name == "" || v.Has(workspace.GoalPath(name)) || v.Has(workspace.LoopPath(name)) {
		return nil
	}
	return rules.Stopf(rules.Invalid, "this branch has no checkpoint of %q%s",
		name, config.DidYouMean(name, append(v.GoalNames(), v.LoopNames()...)))
}

func (h *History) walk(v *workspace.View, q Query, open map[string]time.Time) error {
	head, err := h.Workspace.Repo.Head()
	if err != nil {
		return err
	}
	if h.Kept != "" {
		head.Commit = h.Workspace.Repo.Resolve(h.Kept)
	}
	wanted := map[string]bool{}
	for id := range open {
		wanted[id] = true
	}
	var floor time.Time
	agents := agentsCommits{}
	return h.Workspace.Repo.Walk(head.Commit, func(c git.Commit) bool {
		// Commits of the same second come in any order.
		if c.Time.Before(floor) {
			return false
		}
		m, ours := checkpoint.Parse(c.Message)
		ours = !agents.claim(c, m, h.Steps) && ours
		ofPart := ours && config.ParentOf(m.Name) != "" && m.Name != q.Name
		ours = ours && (q.Name == "" || m.Name == q.Name || config.ParentOf(m.Name) == q.Name)
		id := m.ID
		if ofPart {
			id = cmp.Or(rules.ParentID(m.Name, m.ID), id)
		}
		if len(c.Parents) > 1 && len(open) > 0 && mergesPart.MatchString(c.Message) {
			h.merges++
		}
		if ours && !q.All && len(wanted) == 0 {
			record, _ := v.Record(m.Name) // Without one, only the set commit ends the walk.
			wanted[id], open[id] = true, record.Progress.Started
		}
		if ours && (q.All || wanted[id] || wanted[m.ID]) {
			h.Steps = append(h.Steps, Step{Commit: c.ID, Time: c.Authored, Message: m})
			if m.Commits > 0 {
				agents[c.Parent()] = run{step: len(h.Steps) - 1}
			}
		}
		for id, started := range open {
			// A goal that was squashed, or whose files are ignored, has no set commit.
			isSet := ours && m.ID == id && m.Step == rules.StepSet
			predates := !ours && c.Time.Before(started.Add(-clockSkew))
			if isSet || predates {
				delete(open, id)
				if len(open) == 0 {
					floor = c.Time
				}
			}
		}
		return q.Limit == 0 || len(h.Steps) < q.Limit
	})
}

// agentsCommits holds, by id, the commits ahead that a step counts as its agent's own.
type agentsCommits map[string]run

// run is a step, and how many of its agent's commits have been passed.
type run struct{ step, passed int }

// claim reports whether the agent made a commit, whatever trailers it copied
// from the log. Where a rebase has dropped some, it corrects the step's count.
func (a agentsCommits) claim(c git.Commit, m checkpoint.Message, steps []Step) bool {
	r, counted := a[c.ID]
	if !counted {
		return false
	}
	step := &steps[r.step]
	tooLate := step.Turn > 0 && m.Turn >= step.Turn
	copied := m.Step == rules.StepDone || m.Step == rules.StepClear || tooLate
	anothers := m.ID != step.ID && m.ID != ""
	if m.Step != "" && (anothers || !copied) {
		step.Commits = r.passed
		return false
	}
	r.passed++
	if r.passed < step.Commits {
		a[c.Parent()] = r
	}
	return true
}

// Of returns the history of one goal: the named one, or the only or the last.
func Of(ws *workspace.Workspace, name string) (History, error) {
	h, err := Find(ws, Query{Name: name})
	h.setPartsApart()
	switch {
	case err != nil:
		return h, err
	case len(h.Steps) == 0:
		return h, rules.Stopf(rules.Invalid, "there are no checkpoints yet: `goal set` and `goal run` make them")
	case slices.ContainsFunc(h.Steps, func(s Step) bool { return s.ID != h.Steps[0].ID }):
		return h, rules.Stopf(rules.Invalid, "there are several goals: name one, as `goal list` shows them")
	}
	return h, nil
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
	span := git.Range{
		From:   h.Workspace.Repo.Resolve(step.before()),
		To:     step.Commit,
		Except: checkpoint.Dir,
	}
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
	span, err := h.Span(h.Steps[h.first()])
	if oldest := h.Steps[h.first()]; err == nil && oldest.Turn > 1 && h.Workspace.Repo.Shallow() {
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
