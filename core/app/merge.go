package app

import (
	"cmp"
	"context"
	"slices"

	"goal/core/integrate"
	"goal/core/rules"
	"goal/core/runner"
	"goal/core/workspace"
)

// Merged is what came of a merge.
type Merged struct {
	Name string
	// HandedBack is set when nothing was merged, and the goal is Active again to mend what was in the way.
	HandedBack bool
}

// Merge brings a goal that is done in its own work tree into this branch.
func (a App) Merge(ctx context.Context, name string, squash bool) (Merged, error) {
	a, v, err := a.home(name)
	if err != nil {
		return Merged{}, err
	}
	if swept := integrate.Sweep(a.ws, v, a.emit); slices.Contains(swept, name) {
		return Merged{Name: name}, nil
	}
	if waiting := a.awaitingMerge(v); name == "" && len(waiting) == 1 {
		name = waiting[0]
	}
	place, err := a.finished(v, name)
	if err != nil {
		return Merged{}, err
	}
	merged := Merged{Name: place.Goal.Name}
	merge := func(*runner.Owner) error {
		clash, err := runner.Merge(ctx, a.ws, place, runner.Merging{Squash: squash, Engines: a.engines, Emit: a.emit})
		merged.HandedBack = clash != nil
		return err
	}
	err = a.owning(ctx, merge)
	// A runner that only looks after other work trees commits nothing here.
	if workspace.IsBusy(err) && !a.ws.Store.InFlight() {
		err = merge(nil)
	}
	if err != nil {
		return Merged{}, cmp.Or(context.Cause(ctx), busyHint(err))
	}
	return merged, a.commit(ctx)
}

// finished finds a goal that awaits its merge.
func (a App) finished(v *workspace.View, name string) (integrate.Place, error) {
	name, err := pick(v, name, false)
	if err != nil {
		return integrate.Place{}, err
	}
	g, err := v.Goal(name)
	if err != nil {
		return integrate.Place{}, err
	}
	place, err := integrate.Locate(a.ws, v, g)
	switch {
	case err != nil:
	case place.Site == nil:
		err = invalid("%s has no work tree of its own, so there is nothing to merge", name)
	case !place.Done:
		err = rules.Stopf(rules.NeedsPerson, "%s is not done yet: `goal status %[1]s` shows where it stands", name)
	}
	return place, err
}

// AwaitingMerge names the goals that are done in their own work trees, in the order of the queue.
func (a App) AwaitingMerge() ([]string, error) {
	v, err := a.ws.Look()
	if err != nil {
		return nil, err
	}
	return a.awaitingMerge(v), nil
}

func (a App) awaitingMerge(v *workspace.View) (names []string) {
	described, _ := a.goals(v) // A broken goal awaits no merge.
	for _, g := range described {
		if g.Status == rules.AwaitingMerge {
			names = append(names, g.Name)
		}
	}
	return names
}
