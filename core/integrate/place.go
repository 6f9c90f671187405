package integrate

import (
	"cmp"
	"fmt"

	"goal/core/rules"
	"goal/core/workspace"
)

// Place is a goal where it is worked on.
type Place struct {
	Workspace *workspace.Workspace
	View      *workspace.View
	// Goal is as that work tree has it, or as the main one does once it is done there.
	Goal *workspace.Goal
	// Site is nil for the main work tree.
	Site *Site
	// Done is set when the goal awaits merging.
	Done bool
}

// Dir is the top of the work tree.
func (p Place) Dir() string { return p.Workspace.Repo.Root }

// Standing is the goal's status. inTurn is set while its last turn is still running.
func (p Place) Standing(inTurn bool) rules.Standing {
	if p.Done {
		return rules.Standing{
			Status: rules.AwaitingMerge,
			Reason: "done on branch " + p.Site.Branch,
			Next:   fmt.Sprintf("`goal merge %s`", p.Goal.Name),
		}
	}
	facts := p.Goal.Facts()
	facts.InTurn = inTurn
	return rules.Stand(facts)
}

// AwaitsForge reports whether the goal has a pull request, and only news from there can move it on or end it.
func (p Place) AwaitsForge() bool {
	if p.Goal == nil || p.Goal.Progress.Request == nil {
		return false
	}
	status := p.Standing(false).Status
	return status != rules.Active && status != rules.Paused
}

// Locate follows a goal into its work tree, if it has one.
func Locate(ws *workspace.Workspace, v *workspace.View, g *workspace.Goal) (Place, error) {
	site := SiteOf(g.Name)
	linked, err := site.Open(ws, v)
	if linked == nil {
		return Place{Workspace: ws, View: v, Goal: g}, err
	}
	return site.locate(linked, g)
}

// Follow is [Locate] for the runner: it first passes on any edit of the goal's file or its tasks, and any word.
func Follow(ws *workspace.Workspace, v *workspace.View, g *workspace.Goal) (Place, error) {
	site := SiteOf(g.Name)
	linked, err := site.Open(ws, v)
	if linked == nil {
		return Place{Workspace: ws, View: v, Goal: g}, err
	}
	if mayHaveNews(v, g) {
		if _, err := NewRelay(ws, linked, g.Name).Pass(); err != nil {
			return Place{}, err
		}
	}
	// A new task may be what a blocked goal waits for.
	if g.Goal.Tasks != "" {
		linked.TakeTasksOf(g.Name)
		if err := linked.FollowTasks(); err != nil {
			return Place{}, err
		}
	}
	return site.locate(linked, g)
}

func (s Site) locate(linked *workspace.Workspace, g *workspace.Goal) (Place, error) {
	v, err := linked.Look()
	place := Place{Workspace: linked, View: v, Goal: g, Site: &s}
	if err != nil {
		return place, err
	}
	record, err := place.record()
	switch id := record.Progress.ID; {
	case err != nil:
		return place, err
	case id != "" && id != g.Progress.ID:
		return place, rules.Stopf(rules.NeedsPerson,
			"%s holds the work of an earlier goal named %s: merge what you want of it, then run "+
				"`git worktree remove %[1]s && git branch -D %[3]s`, and delete that branch on the remote if it was pushed",
			place.Dir(), g.Name, s.Branch)
	case record.Progress.Outcome == nil:
		inside, err := v.Goal(g.Name)
		place.Goal = cmp.Or(inside, g) // Its file may have yet to be passed on.
		return place, err
	case !record.Done():
		return place, &rules.Stop{
			Reason:  rules.NeedsPerson,
			Text:    "Cleared in " + place.Dir(),
			Next:    fmt.Sprintf("`goal clear %s`", g.Name),
			Known:   true,
			Cleared: true,
		}
	}
	place.Goal = new(*g)
	place.Goal.Record = record
	place.Done = true
	return place, nil
}

// record is the goal's record in its work tree. A merge detaches HEAD there and
// for a moment shows the main branch's files, in which the goal is not done.
func (p Place) record() (rules.Record, error) {
	kept, err := p.Workspace.Store.Record(p.Goal.Name)
	if err == nil && kept.Progress.Outcome != nil {
		if head, err := p.Workspace.Repo.Head(); err == nil && head.Branch == "" {
			return kept, nil
		}
	}
	return p.View.Record(p.Goal.Name)
}
