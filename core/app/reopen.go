package app

import (
	"goal/core/config"
	"goal/core/integrate"
	"goal/core/rules"
	"goal/core/workspace"
)

// Hears reports whether a name can be spoken to: a goal or a loop in force, or a finished goal.
func (a App) Hears(name string) bool {
	v, err := a.ws.Look()
	return err == nil && (v.HasFile(name) || v.Has(workspace.GoalPath(config.ParentOf(name))) || v.IsFinished(name))
}

// reopen takes up a goal again if it is done, here or in its own work tree, and reports whether it was.
func (a App) reopen(name string) (reopened bool, err error) {
	v, err := a.ws.Look()
	if err != nil {
		return false, err
	}
	ws := a.ws
	if !v.IsFinished(name) {
		name, _ = pick(v, name, false) // The message's own command says what is wrong.
		g, _ := v.Goal(name)
		if g == nil {
			return false, nil
		}
		place, err := integrate.Locate(a.ws, v, g)
		if err != nil || !place.Done {
			return false, err
		}
		ws = place.Workspace
	}
	return true, ws.Update(func(tx *workspace.Tx) error {
		g, err := tx.Reopen(name)
		if err != nil {
			return err
		}
		return tx.Do(&g.State, a.emit, rules.Taken{Session: ws.Session}, rules.FollowedUp{})
	})
}
