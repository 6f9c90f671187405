// Package report gathers all that is known of one goal, for a page or a summary.
package report

import (
	"slices"
	"strings"
	"time"

	"goal/core/checkpoint"
	"goal/core/git"
	"goal/core/progress"
	"goal/core/review"
	"goal/core/status"
	"goal/core/workspace"
)

// Limits in bytes, which keep a page quick to open whatever the agent wrote.
const (
	largestPatch = 200 << 10
	allPatches   = 4 << 20
	largestStat  = 16 << 10
)

// Report is the story of a goal, whether it is in force or has ended.
type Report struct {
	Name, Objective string
	// Status is that of a goal in force, or else Done or Cleared.
	Status string
	// Reason says why it stands so: what blocks it, or the evidence that it is done.
	Reason string
	progress.Counters
	TurnsLimit *int
	Checks     []string
	Metric     *progress.Metric
	// Stat lists the files that it changed.
	Stat string
	// Steps is oldest first.
	Steps []Step
	Made  time.Time

	history review.History
}

// The statuses of a goal that has ended.
const (
	Done    = "Done"
	Cleared = "Cleared"
)

// Step is a checkpoint and, after [Report.LoadPatches], what it changed or tried to.
type Step struct {
	review.Step
	Patch string
	// Cut is set when Patch is not all of it.
	Cut bool
}

// Of reports on the named goal, or on the only or the last.
func Of(ws *workspace.Workspace, name string) (*Report, error) {
	h, err := review.Of(ws, name)
	if err != nil {
		return nil, err
	}
	r := &Report{Name: h.Steps[0].Name, Made: ws.Clock.Now(), history: h}
	for _, step := range slices.Backward(h.Steps) {
		r.Steps = append(r.Steps, Step{Step: step})
		// The trailers stand in for a progress file that is gone or was never committed.
		r.Turns, r.Seconds, r.Tokens, r.Cost = max(r.Turns, step.Turn), r.Seconds+step.Seconds, r.Tokens+step.Tokens, r.Cost+step.Cost
		if ended := map[checkpoint.Step]string{checkpoint.StepDone: Done, checkpoint.StepClear: Cleared}[step.Step]; ended != "" {
			r.Status = ended
		}
	}
	if span, err := h.Whole(); err == nil { // A shallow clone may lack the start, and the rest is still worth reading.
		span.Stat = true
		if r.Stat, _, err = h.Repo.DiffHead(span, largestStat); err != nil {
			return nil, err
		}
	} else {
		r.Stat = "Not known: " + err.Error()
	}
	if err := r.addProgress(); err != nil {
		return nil, err
	}
	return r, r.addStanding(ws)
}

func (r *Report) addProgress() error {
	v, err := r.history.Look()
	if err != nil {
		return err
	}
	record, _ := v.Record(r.Name) // Without one, the trailers tell.
	if p := record.Progress; p.ID == r.Steps[0].ID {
		if r.Counters, r.Metric = r.AtLeast(p.Counters), p.Metric; p.Outcome != nil {
			r.Objective, r.Reason = p.Outcome.Objective, string(p.Outcome.Evidence)
		}
	}
	if r.history.UndoneSinceDone() {
		r.Reason = review.Outdated
	}
	return nil
}

func (r *Report) addStanding(ws *workspace.Workspace) error {
	v, err := ws.Look()
	if err != nil {
		return err
	}
	described, _ := status.Goals(ws, v, r.Name) // A broken file hides no history.
	if len(described) > 0 {
		g := described[0]
		r.Objective, r.Status, r.Reason, r.TurnsLimit, r.Checks = g.Objective, string(g.Status), g.Reason, g.TurnsLimit, g.Checks
	}
	return nil
}

// LoadPatches reads each step's diff, the newest first while there is room.
func (r *Report) LoadPatches() (err error) {
	room := allPatches
	for i := range slices.Backward(r.Steps) {
		step := &r.Steps[i]
		if !slices.Contains([]checkpoint.Step{checkpoint.StepTurn, checkpoint.StepTick, checkpoint.StepUndo}, step.Step.Step) {
			continue
		}
		if step.Cut = room <= 0; step.Cut {
			continue
		}
		if step.Patch, step.Cut, err = r.patch(step.Step); err != nil {
			return err
		}
		room -= len(step.Patch)
	}
	return nil
}

// patch is a step's changes, as far as this clone has them. A discarded attempt stays in the clone that made it.
func (r *Report) patch(step review.Step) (diff string, cut bool, err error) {
	repo := r.history.Repo
	if strings.HasPrefix(step.Discarded, "refs/goal/") {
		if attempt := repo.Resolve(step.Discarded); attempt != "" {
			return repo.DiffHead(git.Range{From: step.Commit, To: attempt, Except: checkpoint.Dir, Partial: true}, largestPatch)
		}
	} else if span, err := r.history.Span(step); err == nil {
		return repo.DiffHead(span, largestPatch)
	}
	return "", true, nil
}
