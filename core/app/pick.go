package app

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"goal/core/config"
	"goal/core/integrate"
	"goal/core/rules"
	"goal/core/text"
	"goal/core/workspace"
)

// pick returns the named goal or loop, or the only goal when name is empty. With
// no goal at all, the only loop will do if orLoop is set.
func pick(v *workspace.View, name string, orLoop bool) (string, error) {
	known := v.GoalNames()
	if orLoop && (name != "" || len(known) == 0) {
		known = append(known, v.LoopNames()...)
	}
	if name == "" {
		known = withoutParts(known)
	}
	switch {
	case slices.Contains(known, name):
		return name, nil
	case slices.Contains(v.PresentGoals(), name) && v.Problem(workspace.GoalPath(name)) == nil:
		return "", rules.Stopf(rules.NeedsPerson,
			"%s was written during a turn, so it is held: `goal accept %[1]s` or `goal reject %[1]s`", name)
	case v.Has(workspace.LoopPath(name)):
		return "", invalid("%s is no goal: `goal stop %[1]s` cancels it, and `goal thread show %[1]s` shows it", name)
	case slices.Contains(known, config.ParentOf(name)) && !v.IsFinished(name):
		return name, nil // It may be a goal in its parent's work tree.
	case name != "":
		if problem := errors.Join(v.Problem(workspace.GoalPath(name)), v.Problem(workspace.LoopPath(name))); problem != nil {
			return "", problem
		}
		return "", invalid("there is no goal named %q%s", name, config.DidYouMean(name, known))
	case len(known) == 1:
		return known[0], nil
	case len(known) > 1:
		return "", invalid("there are several, so put a name after the command: %s", text.List(known))
	case v.Broken() != nil:
		return "", v.Broken()
	}
	return "", invalid("there is no active goal: `goal set \"what you want\"` makes one")
}

func (a App) pick(name string, orLoop bool) (string, *workspace.View, error) {
	v, err := a.ws.Look()
	if err != nil {
		return "", nil, err
	}
	name, err = pick(v, name, orLoop)
	return name, v, err
}

// Find returns the named goal or loop, or for an empty name the only one.
func (a App) Find(name string) (string, error) {
	name, _, err := a.pick(name, true)
	return name, err
}

// Names lists the goals and loops in force, or none where the files cannot be read.
func (a App) Names() []string {
	v, err := a.ws.Look()
	if err != nil {
		return nil
	}
	return append(v.GoalNames(), v.LoopNames()...)
}

// at returns the API of the work tree where a name is worked on.
func (a App) at(v *workspace.View, name string) (App, error) {
	g, err := v.Goal(name)
	if parent := config.ParentOf(name); g == nil && err == nil && v.Has(workspace.GoalPath(parent)) {
		return a.atPart(name)
	}
	if g == nil {
		return a, err
	}
	place, err := integrate.Locate(a.ws, v, g)
	if err == nil && place.Done {
		err = invalid("%s is done and awaits `goal merge %[1]s`", name)
	}
	return a.in(place.Workspace), err
}

// goalChange is what a command does to a goal.
type goalChange func(*workspace.Tx, *workspace.Goal) error

// changeGoal is [App.steer] for a change that needs the goal to have an id, which one written by hand is given first.
func (a App) changeGoal(ctx context.Context, v *workspace.View, name string, change goalChange) (App, error) {
	return a.steer(ctx, v, name, func(tx *workspace.Tx, g *workspace.Goal) error {
		if g.Progress.ID == "" {
			if err := tx.Adopt(g); err != nil {
				return err
			}
		}
		return change(tx, g)
	})
}

// steer changes a goal that this session may change, wherever it is worked
// on, and has the change committed. It returns the API of that work tree.
func (a App) steer(ctx context.Context, v *workspace.View, name string, change goalChange) (App, error) {
	there, err := a.at(v, name)
	if err != nil {
		return a, err
	}
	err = there.ws.Update(func(tx *workspace.Tx) error {
		g, err := tx.Goal(name)
		if g == nil || err != nil {
			return cmp.Or(err, invalid("%s has just ended", name))
		}
		if err := tx.MayChange(name); err != nil {
			return err
		}
		return change(tx, g)
	})
	if err != nil {
		return a, err
	}
	return there, errors.Join(there.commit(ctx), a.echo(ctx, there, name), a.ws.Store.Wake())
}

// echo has a change that was made in a goal's own work tree reach the other clones too.
func (a App) echo(ctx context.Context, there App, name string) error {
	if there.ws == a.ws {
		return nil
	}
	if shared, err := integrate.Echo(a.ws, there.ws, name); !shared || err != nil {
		return err
	}
	return a.commit(ctx)
}
