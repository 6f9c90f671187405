package app

import (
	"context"
	"errors"
	"slices"

	"goal/core/workspace"
)

// Editor lets a person change a copy of a file. It is given check, to call
// before it returns, so that it can offer another try.
type Editor func(file string, content []byte, check func([]byte) error) ([]byte, error)

// Edit has a person edit a goal's or a loop's file, or a goal's plan, and accepts
// the keys that they changed. They edit a copy, so that nothing the agent writes
// meanwhile is taken for theirs. It returns the file, or "" if nothing changed.
func (a App) Edit(ctx context.Context, name string, plan bool, editor Editor) (string, error) {
	v, err := a.ws.Look()
	if err != nil {
		return "", err
	}
	if present := v.PresentGoals(); name == "" && len(present) == 1 {
		name = present[0]
	} else if v.OnDisk(workspace.GoalPath(name)) == nil && v.OnDisk(workspace.LoopPath(name)) == nil {
		if name, err = pick(v, name, true); err != nil {
			return "", err
		}
	}
	there, err := a.at(v, name)
	if err != nil {
		return "", err
	}
	if v, err = there.ws.Look(); err != nil {
		return "", err
	}
	file := workspace.GoalPath(name)
	if plan {
		file = workspace.PlanPath(name)
	} else if v.OnDisk(workspace.LoopPath(name)) != nil {
		file = workspace.LoopPath(name)
	}
	before := v.OnDisk(file)
	if err := v.MayChange(name); err != nil {
		return "", err
	}
	if err := v.Unreadable(file); err != nil {
		return "", err
	} else if before == nil {
		return "", invalid("there is no %s to edit", file)
	}
	after, err := editor(file, before, func(content []byte) error { return v.Validate(file, content) })
	if err != nil || slices.Equal(before, after) {
		return "", err
	}
	if err := there.ws.Update(func(tx *workspace.Tx) error {
		if tx.OnDisk(file) == nil {
			return invalid("%s was removed while you edited it. Your version was:\n%s", file, after)
		}
		err := tx.Revise(file, before, after)
		for _, hold := range tx.Holds() {
			if hold.File == file && err == nil {
				a.emit.Warn(
					"Still held, because it changed during a turn: %s. `goal accept` puts it in force, and `goal reject` undoes it.",
					hold.Change)
			}
		}
		return err
	}); err != nil {
		return "", err
	}
	return file, errors.Join(there.commit(ctx), a.ws.Store.Wake())
}
