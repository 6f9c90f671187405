package app

import (
	"context"
	"errors"
	"slices"

	"goal/core/checkpoint"
	"goal/core/git"
	"goal/core/integrate"
	"goal/core/workspace"
)

// Resolve accepts or rejects the held edits of a name, or all of them, in this
// work tree and in those of its goals. It returns them.
func (a App) Resolve(ctx context.Context, name string, accept bool) ([]workspace.Hold, error) {
	a, v, err := a.home(name)
	if err != nil {
		return nil, err
	}
	if name != "" && !slices.ContainsFunc(v.Holds(), func(hold workspace.Hold) bool { return hold.Name() == name }) {
		// Otherwise a slip in the name would settle the edits of .goal.toml.
		if _, err := pick(v, name, true); err != nil {
			return nil, err
		}
	}
	resolved, err := a.resolveHere(ctx, name, accept)
	for _, goal := range v.GoalNames() {
		if err != nil || (name != "" && name != goal) {
			continue
		}
		var linked *workspace.Workspace
		if linked, err = integrate.SiteOf(goal).Open(a.ws, v); linked != nil {
			more, failure := a.in(linked).resolveHere(ctx, goal, accept)
			_, unpassed := integrate.NewRelay(a.ws, linked, goal).Pass()
			resolved, err = append(resolved, more...), errors.Join(failure, unpassed)
		}
	}
	return resolved, errors.Join(err, a.ws.Store.Wake())
}

func (a App) resolveHere(ctx context.Context, name string, accept bool) (resolved []workspace.Hold, err error) {
	if err := a.ws.Update(func(tx *workspace.Tx) error {
		for _, hold := range tx.Holds() {
			if name != "" && hold.Name() != name && hold.File != checkpoint.ConfigFile {
				continue
			}
			if err := a.resolve(tx, hold, accept); err != nil {
				return err
			}
			resolved = append(resolved, hold)
		}
		return nil
	}); err != nil || len(resolved) == 0 {
		return resolved, err
	}
	return resolved, a.commit(ctx)
}

func (a App) resolve(tx *workspace.Tx, hold workspace.Hold, accept bool) error {
	if err := tx.MayChange(hold.Name()); err != nil {
		return err
	}
	var (
		ref string
		err error
	)
	switch {
	case hold.TasksOf != "":
		ref, err = tx.SettleTasks(hold.TasksOf, accept)
	case accept:
		err = tx.Accept(hold.File)
	default:
		ref, err = tx.Reject(hold.File)
	}
	if ref != "" {
		a.emit.Notice("`%s` brings back the edit of %s.", git.RestoreCommand(ref), hold.File)
	}
	return err
}

// AcceptShown accepts held edits only if they are still the ones that a person read.
func (a App) AcceptShown(ctx context.Context, only string, shown []workspace.Hold) error {
	o, _ := a.Overview(only) // Accepting a broken file says what is wrong with it.
	if !slices.Equal(o.Holds(), shown) {
		return ErrHoldsChanged
	}
	_, err := a.Resolve(ctx, only, true)
	return err
}

// ErrHoldsChanged is held edits that are no longer those which were shown.
var ErrHoldsChanged = errors.New("the held edits have changed, so nothing was accepted")
