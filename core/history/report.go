package history

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"goal/core/checkpoint"
	"goal/core/git"
	"goal/core/rules"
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
	Status rules.Status
	// Reason says why it stands so: what blocks it, or the evidence that it is done.
	Reason string
	rules.Counters
	TurnsLimit *int
	Checks     []string
	Metric     *rules.Metric
	// Stat lists the files that it changed.
	Stat string
	// Steps is oldest first.
	Steps []ReportStep
	// Parts is in the order in which they began.
	Parts []ReportPart
	Made  time.Time

	history History
}

// The statuses of a goal that has ended.
const (
	Done    rules.Status = "Done"
	Cleared rules.Status = "Cleared"
)

var endings = map[rules.Step]rules.Status{rules.StepDone: Done, rules.StepClear: Cleared}

// ReportStep is a checkpoint and, after [Report.LoadPatches], what it changed or tried to.
type ReportStep struct {
	Step
	Patch string
	// Cut is set when Patch is not all of it.
	Cut bool
}

// Report tells what the history and the record show. How a goal in force stands is for the caller to add.
func (h History) Report() (*Report, error) {
	r := &Report{Name: h.Steps[0].Name, Made: h.Workspace.Clock.Now(), history: h}
	for _, step := range slices.Backward(h.Steps) {
		r.Steps = append(r.Steps, ReportStep{Step: step})
		// The trailers stand in for a progress file that is gone or was never committed.
		r.Counters = step.AddTo(r.Counters)
		r.Status = cmp.Or(endings[step.Step], r.Status)
	}
	r.addParts()
	if span, err := h.Whole(); err == nil { // A shallow clone may lack the start, and the rest is still worth reading.
		span.Stat = true
		stat, err := h.Workspace.Repo.DiffHeads([]git.Range{span}, largestStat, largestStat)
		if err != nil {
			return nil, err
		}
		r.Stat = stat[0].Text
	} else {
		r.Stat = "Not known: " + err.Error()
	}
	return r, r.addProgress()
}

func (r *Report) addProgress() error {
	v, err := r.history.Workspace.Look()
	if err != nil {
		return err
	}
	record, _ := v.Record(r.Name) // Without one, the trailers tell.
	if p := record.Progress; p.ID == r.history.Steps[0].ID {
		r.Counters = r.AtLeast(p.Counters)
		r.Metric = p.Metric
		if p.Outcome != nil {
			r.Objective, r.Reason = p.Outcome.Objective, string(p.Outcome.Evidence)
		}
	}
	if r.history.UndoneSinceDone() {
		r.Reason = Outdated
	}
	return nil
}

// LoadPatches reads each step's diff, the newest first while there is room.
func (r *Report) LoadPatches() error {
	repo := r.history.Workspace.Repo
	var changing []*ReportStep
	var names []string
	for i := range slices.Backward(r.Steps) {
		step := &r.Steps[i]
		if slices.Contains([]rules.Step{rules.StepTurn, rules.StepTick, rules.StepUndo}, step.Step.Step) {
			changing, names = append(changing, step), append(names, cmp.Or(step.attempt(), step.before()))
		}
	}
	ids, err := repo.ResolveEach(names)
	if err != nil {
		return err
	}
	var present []*ReportStep
	var spans []git.Range
	for i, step := range changing {
		step.Cut = true
		span := git.Range{From: ids[names[i]], To: step.Commit, Except: checkpoint.Dir}
		if step.attempt() != "" {
			span.From, span.To, span.Partial = step.Commit, ids[names[i]], true
		}
		beyondClone := span.From == "" && repo.Shallow()
		if span.To != "" && !beyondClone {
			present, spans = append(present, step), append(spans, span)
		}
	}
	patches, err := repo.DiffHeads(spans, largestPatch, allPatches)
	for i, patch := range patches {
		present[i].Patch, present[i].Cut = patch.Text, patch.Cut
	}
	return err
}

// attempt is the ref of what a step tried and discarded, or "". It stays in the clone that made it.
func (s Step) attempt() string {
	if !savedAside.MatchString(s.Discarded) {
		return ""
	}
	return s.Discarded
}

var savedAside = regexp.MustCompile(`^refs/goal/[\w/-]+$`)
