package history

import (
	"cmp"
	"slices"
	"time"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/git"
	"goal/core/integrate"
	"goal/core/rules"
	"goal/core/workspace"
)

// clockSkew is how far the clocks of the machines that commit may disagree.
const clockSkew = time.Hour

// Query says which checkpoints are wanted.
type Query struct {
	// Name is empty for the goals in force, or else the one that was worked on last.
	Name string
	// All takes in every goal, or every goal that had the name.
	All bool
	// Limit is the most steps to return, if it is not zero.
	Limit int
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

// Find returns checkpoints, with those of a goal's parts among the goal's own, merged or not.
func Find(ws *workspace.Workspace, q Query) (History, error) {
	v, err := ws.Look()
	if err != nil {
		return History{Workspace: ws}, err
	}
	// A part is known where its parent is worked on.
	if parent := config.ParentOf(q.Name); parent != "" && v.Has(workspace.GoalPath(parent)) {
		linked, err := integrate.SiteOf(parent).Open(ws, v)
		if err != nil {
			return History{Workspace: ws}, err
		}
		ws = cmp.Or(linked, ws)
	}
	h, err := find(ws, q)
	if err != nil {
		return h, err
	}
	return h, h.addRunning(q)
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
		return h, unknown(v, q.Name)
	}
	if err := h.walk(v, q, open); err != nil || len(h.Steps) > 0 || len(open) > 0 {
		return h, err
	}
	return h, unknown(v, q.Name)
}

func unknown(v *workspace.View, name string) error {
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
	// names has the latest name of each id, by which a goal that was renamed goes in all its steps.
	names := map[string]string{}
	return h.Workspace.Repo.Walk(head.Commit, func(c git.Commit) bool {
		// Commits of the same second come in any order.
		if c.Time.Before(floor) {
			return false
		}
		m, ours := checkpoint.Parse(c.Message)
		ours = !agents.claim(c, m, h.Steps) && ours
		if ours && m.ID != "" {
			names[m.ID] = cmp.Or(names[m.ID], m.Name)
			m.Name = names[m.ID]
		}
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
