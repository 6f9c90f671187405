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

// Merge brings a goal that is done in its own work tree into this branch.
func (a App) Merge(ctx context.Context, name string, squash bool) (string, error) {
	v, err := a.ws.Look()
	if err != nil {
		return "", err
	}
	if swept := integrate.Sweep(a.ws, v, a.emit); slices.Contains(swept, name) {
		return name, nil
	}
	place, err := a.finished(v, cmp.Or(name, a.soleFinished(v)))
	if err != nil {
		return "", err
	}
	merge := func(*runner.Owner) error {
		if err := integrate.Furnish(ctx, a.ws, place.Workspace, place.Goal); err != nil {
			return err
		}
		return a.in(place.Workspace).owning(ctx, func(owner *runner.Owner) error {
			return integrate.Merge{Main: a.ws, Place: place, Checks: owner.Pipeline.Site, Squash: squash, Emit: owner.Pipeline.Emit}.Run(ctx)
		})
	}
	err = a.owning(ctx, merge)
	// A runner that only looks after other work trees commits nothing here.
	if workspace.IsBusy(err) && !a.ws.Store.InFlight() {
		err = merge(nil)
	}
	if err != nil {
		return "", cmp.Or(context.Cause(ctx), busyHint(err))
	}
	if err := place.Site.Remove(a.ws, a.emit); err != nil {
		a.emit.Warn("%s stays: %v", place.Dir(), err)
	}
	return place.Goal.Name, a.commit(ctx)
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

// soleFinished names the goal that awaits its merge, if just one does.
func (a App) soleFinished(v *workspace.View) string {
	described, _ := a.goals(v) // A broken goal awaits no merge.
	described = slices.DeleteFunc(described, func(g Goal) bool { return g.Status != rules.AwaitingMerge })
	if len(described) != 1 {
		return ""
	}
	return described[0].Name
}
