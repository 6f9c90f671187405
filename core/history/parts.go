package history

import (
	"regexp"
	"slices"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/git"
	"goal/core/integrate"
	"goal/core/rules"
	"goal/core/workspace"
)

// mergesPart matches the message of a merge into or out of a part's branch, which has no trailers.
var mergesPart = regexp.MustCompile(`^` + regexp.QuoteMeta(checkpoint.OwnSubject("merge")) + ` .*--`)

// addRunning takes in the steps that parts have yet to merge.
func (h *History) addRunning(q Query) error {
	v, err := h.Workspace.Look()
	if err != nil {
		return err
	}
	known, parents := map[string]bool{}, map[string]bool{}
	for _, step := range h.Steps {
		known[step.Commit], parents[step.Name] = true, true
		parents[config.ParentOf(step.Name)] = true
	}
	for _, name := range v.GoalNames() {
		parent := config.ParentOf(name)
		wanted := parent != "" && parents[parent] && (q.Name == "" || q.Name == parent)
		if !wanted || !integrate.SiteOf(name).Exists(h.Workspace) {
			continue
		}
		part, err := find(h.Workspace, Query{Name: name})
		if err != nil {
			return err
		}
		part.Steps = slices.DeleteFunc(part.Steps, func(s Step) bool { return known[s.Commit] })
		h.Elsewhere = slices.DeleteFunc(h.Elsewhere, func(other string) bool { return other == name })
		if len(part.Steps) > 0 {
			h.Running = append(h.Running, part)
			h.Steps = slices.Concat(part.Steps, h.Steps)
		}
	}
	if len(h.Running) > 0 {
		slices.SortStableFunc(h.Steps, func(a, b Step) int { return b.Time.Compare(a.Time) })
	}
	if q.Limit > 0 {
		h.Steps = h.Steps[:min(len(h.Steps), q.Limit)]
	}
	return nil
}

// setPartsApart leaves a goal's own steps in Steps.
func (h *History) setPartsApart() {
	ids := map[string]bool{}
	for _, step := range h.Steps {
		ids[step.ID] = step.ID != ""
	}
	var own []Step
	for _, step := range h.Steps {
		if ids[rules.ParentID(step.Name, step.ID)] {
			h.Parts = append(h.Parts, step)
		} else {
			own = append(own, step)
		}
	}
	h.Steps = own
}

// mergedParts returns the steps of parts that are on the goal's branch.
func (h History) mergedParts() []Step {
	return slices.DeleteFunc(slices.Clone(h.Parts), func(step Step) bool {
		return slices.ContainsFunc(h.Running, func(part History) bool {
			return slices.ContainsFunc(part.Steps, func(s Step) bool { return s.Commit == step.Commit })
		})
	})
}

// wholeWithParts goes from a goal's oldest step, since its parts fork from several
// commits, and to the branch's tip while they are still being merged.
func (h History) wholeWithParts() (git.Range, error) {
	span := git.Range{From: h.Steps[len(h.Steps)-1].Commit, To: h.Steps[0].Commit, Except: checkpoint.Dir}
	v, err := h.Workspace.Look()
	if err != nil || !v.Has(workspace.GoalPath(h.Steps[0].Name)) {
		return span, err
	}
	head, err := h.Workspace.Repo.Head()
	span.To = head.Commit
	return span, err
}

// Unmerged is what a running part has changed that the goal's branch lacks.
func (h History) Unmerged(part History) (git.Range, error) {
	span := git.Range{To: part.Steps[0].Commit, Except: checkpoint.Dir}
	bases, err := h.Workspace.Repo.MergeBases(span.To)
	if err != nil || len(bases) == 0 {
		return part.Whole()
	}
	span.From = bases[0]
	return span, nil
}
