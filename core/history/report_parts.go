package history

import (
	"slices"
	"time"

	"goal/core/config"
	"goal/core/rules"
)

// ReportPart is a part that has made a checkpoint.
type ReportPart struct {
	Name   string
	Merged bool
	rules.Counters
	// Began and Ended take in all its Steps, which are oldest first.
	Began, Ended time.Time
	Steps        []Step
}

// Began is when the work that a step records began, as near as a commit's time tells.
func (s Step) Began() time.Time { return s.Time.Add(-time.Duration(s.Seconds * float64(time.Second))) }

// addParts puts the steps of parts among the goal's own, and adds up what they spent.
func (r *Report) addParts() {
	h := r.history
	if len(h.Parts) == 0 {
		return
	}
	total := rules.Counters{}
	for _, step := range h.Steps {
		total.Turns += min(step.Turn, 1)
	}
	index := map[string]int{}
	var steps []ReportStep
	for _, step := range slices.Backward(h.Parts) {
		_, step.Part = config.SplitName(step.Name)
		if _, seen := index[step.Name]; !seen {
			index[step.Name] = len(r.Parts)
			r.Parts = append(r.Parts, ReportPart{Name: step.Part, Began: step.Began()})
		}
		part := &r.Parts[index[step.Name]]
		running := slices.ContainsFunc(h.Running, func(other History) bool { return other.Steps[0].Name == step.Name })
		part.Merged = !running && (part.Merged || step.Step == rules.StepDone)
		part.Counters = step.AddTo(part.Counters)
		part.Ended = step.Time
		part.Steps = append(part.Steps, step)
		steps = append(steps, ReportStep{Step: step})
	}
	for _, part := range r.Parts {
		total = total.Plus(part.Counters)
	}
	// The number of a goal's own turn counts those of its parts already.
	turns := max(r.Turns, total.Turns)
	r.Counters = r.Plus(total)
	r.Turns = turns
	slices.SortStableFunc(r.Parts, func(a, b ReportPart) int { return a.Began.Compare(b.Began) })
	// Within one second, a goal is set and planned before its parts work, and does the rest after.
	later := slices.IndexFunc(r.Steps, func(s ReportStep) bool { return s.works() && s.Step.Step != rules.StepPlan })
	if later < 0 {
		later = len(r.Steps)
	}
	r.Steps = slices.Insert(r.Steps, later, steps...)
	slices.SortStableFunc(r.Steps, func(a, b ReportStep) int { return a.Time.Compare(b.Time) })
}
