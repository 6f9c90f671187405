package app

import (
	"context"
	"errors"
	"slices"

	"goal/core/config"
	"goal/core/integrate"
	"goal/core/rules"
	"goal/core/workspace"
)

// Part is where one part of a goal stands. Its JSON names are a promise to scripts.
type Part struct {
	// Name is the part's as a goal.
	Name string `json:"name"`
	// Status is a goal's, or else Waiting, Merged or Cleared.
	Status rules.Status `json:"status"`
	Turns  int          `json:"turns_used"`
	Cost   float64      `json:"cost"`
	// Goal is set while the part is a goal.
	Goal *Goal `json:"goal,omitempty"`
}

// The statuses of a part that is not a goal.
const (
	PartWaiting rules.Status = "Waiting"
	PartMerged  rules.Status = "Merged"
	PartCleared rules.Status = "Cleared"
)

// parts describes the parts of a goal, in the work tree where that is worked on.
func (a App) parts(place integrate.Place) (parts []Part) {
	g, there := place.Goal, a.in(place.Workspace)
	var live []Goal
	if names := place.View.LiveParts(g); len(names) > 0 {
		live, _ = there.goals(place.View, names...) // A broken part is reported by itself.
	}
	for _, known := range g.Progress.Parts {
		part := Part{Name: config.PartName(g.Name, known.Name), Status: PartWaiting}
		spent, merged := known.Spent, known.Stage == rules.PartMerged
		i := slices.IndexFunc(live, func(described Goal) bool { return described.Name == part.Name })
		if i < 0 && known.Stage == rules.PartBegun {
			record, _ := place.View.Record(part.Name) // One that cannot be read is not done.
			spent, merged = record.Progress.Counters, record.Done()
		}
		switch {
		case i >= 0:
			part.Goal, part.Status = &live[i], live[i].Status
			spent = rules.Counters{Turns: live[i].TurnsUsed, Cost: live[i].Cost}
		case merged:
			part.Status = PartMerged
		case known.Stage != "":
			part.Status = PartCleared
		}
		part.Turns, part.Cost = spent.Turns, spent.Cost
		parts = append(parts, part)
	}
	return parts
}

// withoutParts leaves out the goals that another one speaks for.
func withoutParts(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return slices.Contains(names, config.ParentOf(name))
	})
}

// partsOf names the parts of a goal that are goals now. a is the API of the work tree where the goal is worked on.
func (a App) partsOf(name string) ([]string, error) {
	v, err := a.ws.Look()
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(v.PresentGoals(), func(other string) bool { return config.ParentOf(other) != name }), nil
}

// forParts runs a command on each of them.
func (a App) forParts(name string, command func(part string) error) error {
	parts, err := a.partsOf(name)
	for _, part := range parts {
		err = errors.Join(err, command(part))
	}
	return err
}

func (a App) statusOf(name string) rules.Status {
	v, err := a.ws.Look()
	if err != nil {
		return ""
	}
	described, _ := a.goals(v, name) // A broken goal has no status.
	if len(described) == 0 {
		return ""
	}
	return described[0].Status
}

func (a App) stopped(name string) bool {
	status := a.statusOf(name)
	return status == rules.Paused || status == rules.Blocked
}

func (a App) awaitsMerge(name string) bool { return a.statusOf(name) == rules.AwaitingMerge }

// awaitParts waits until the turns of a goal's parts have landed.
func (a App) awaitParts(ctx context.Context, name string) error {
	return a.forParts(name, func(part string) error {
		v, err := a.ws.Look()
		if err != nil {
			return err
		}
		linked, err := integrate.SiteOf(part).Open(a.ws, v)
		if linked == nil {
			return err
		}
		await(ctx, answerTime, func() bool { return linked.Store.Runner() == nil })
		return nil
	})
}

// tendAtOnce makes the parts of a goal that can have them now, so that one commit holds the goal and its parts.
func tendAtOnce(tx *workspace.Tx, g *workspace.Goal) error {
	if g.Goal.Worktree || len(g.Goal.After) > 0 || !tx.NeedsTending(g) {
		return nil
	}
	return tx.Tend(g)
}

// home returns the API and the files of the work tree that has a name among its goals.
// That is this one, except for a part whose parent has a work tree of its own.
func (a App) home(name string) (App, *workspace.View, error) {
	v, err := a.ws.Look()
	parent := config.ParentOf(name)
	if err != nil || v.HasFile(name) || !v.Has(workspace.GoalPath(parent)) {
		return a, v, err
	}
	home, err := a.at(v, parent)
	if err == nil {
		v, err = home.ws.Look()
	}
	if err == nil && !v.HasFile(name) {
		err = invalid("%s has no part named %q under way%s", parent, name, config.DidYouMean(name, v.GoalNames()))
	}
	return home, v, err
}

// atPart is [App.at] for a part whose parent has a work tree of its own.
func (a App) atPart(name string) (App, error) {
	home, v, err := a.home(name)
	if err != nil || home.ws == a.ws {
		return a, err
	}
	return home.at(v, name)
}
