package control

import (
	"context"
	"errors"
	"slices"

	"goal/core/checkpoint"
	"goal/core/git"
	"goal/core/workspace"
	"goal/core/worktree"
)

// Editor lets a person change a copy of a file. It is given check, to call
// before it returns, so that it can offer another try.
type Editor func(file string, content []byte, check func([]byte) error) ([]byte, error)

// Edit has a person edit a goal's or a loop's file, or a goal's plan, and accepts
// the keys that they changed. They edit a copy, so that nothing the agent writes
// meanwhile is taken for theirs. It returns the file, or "" if nothing changed.
func (c Control) Edit(ctx context.Context, name string, plan bool, editor Editor) (string, error) {
	v, err := c.Look()
	if err != nil {
		return "", err
	}
	if present := v.PresentGoals(); name == "" && len(present) == 1 {
		name = present[0]
	} else if v.OnDisk(workspace.GoalPath(name)) == nil && v.OnDisk(workspace.LoopPath(name)) == nil {
		if name, err = Pick(v, name, true); err != nil {
			return "", err
		}
	}
	there, err := c.at(v, name)
	if err != nil {
		return "", err
	}
	if v, err = there.Look(); err != nil {
		return "", err
	}
	file := workspace.GoalPath(name)
	if plan {
		file = workspace.PlanPath(name)
	} else if v.OnDisk(workspace.LoopPath(name)) != nil {
		file = workspace.LoopPath(name)
	}
	before := v.OnDisk(file)
	if err := mayChange(v, name); err != nil {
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
	if err := there.Update(func(v *workspace.View) error {
		if v.OnDisk(file) == nil {
			return invalid("%s was removed while you edited it. Your version was:\n%s", file, after)
		}
		err := v.Revise(file, before, after)
		for _, hold := range v.Holds() {
			if hold.File == file && err == nil {
				c.Emit.Warn("Still held, because it changed during a turn: %s. `goal accept` puts it in force, and `goal reject` undoes it.", hold.Change)
			}
		}
		return err
	}); err != nil {
		return "", err
	}
	return file, errors.Join(there.commit(ctx), c.Store.Wake())
}

func mayChange(v *workspace.View, name string) error {
	record, _ := v.Record(name) // With no record there is no holder.
	return v.MayChange(name, record)
}

// Resolve accepts or rejects the held edits of a name, or all of them, in this
// work tree and in those of its goals. It returns them.
func (c Control) Resolve(ctx context.Context, name string, accept bool) ([]workspace.Hold, error) {
	v, err := c.Look()
	if err != nil {
		return nil, err
	}
	if name != "" && !slices.ContainsFunc(v.Holds(), func(hold workspace.Hold) bool { return hold.Name() == name }) {
		// Otherwise a slip in the name would settle the edits of .goal.toml.
		if _, err := Pick(v, name, true); err != nil {
			return nil, err
		}
	}
	resolved, err := c.resolveHere(ctx, name, accept)
	for _, goal := range v.GoalNames() {
		if err != nil || name != "" && name != goal {
			continue
		}
		var linked *workspace.Workspace
		if linked, err = worktree.Open(c.Workspace, v, goal); linked != nil {
			var more []workspace.Hold
			more, err = Control{linked, c.Emit, c.Engines}.resolveHere(ctx, goal, accept)
			resolved = append(resolved, more...)
		}
	}
	return resolved, errors.Join(err, c.Store.Wake())
}

func (c Control) resolveHere(ctx context.Context, name string, accept bool) (resolved []workspace.Hold, err error) {
	if err := c.Update(func(v *workspace.View) error {
		for _, hold := range v.Holds() {
			if name != "" && hold.Name() != name && hold.File != checkpoint.ConfigFile {
				continue
			}
			if err := c.resolve(v, hold, accept); err != nil {
				return err
			}
			resolved = append(resolved, hold)
		}
		return nil
	}); err != nil || len(resolved) == 0 {
		return resolved, err
	}
	return resolved, c.commit(ctx)
}

func (c Control) resolve(v *workspace.View, hold workspace.Hold, accept bool) error {
	if err := mayChange(v, hold.Name()); err != nil {
		return err
	}
	if accept {
		return v.Accept(hold.File)
	}
	ref, err := v.Reject(hold.File)
	if ref != "" {
		c.Emit.Notice("`%s` brings back the edit of %s.", git.RestoreCommand(ref), hold.File)
	}
	return err
}
