package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"goal/core/lifecycle"
	"goal/core/review"
	"goal/core/runner"
	"goal/core/status"
	"goal/core/workspace"
	"goal/core/worktree"
)

// Rewrite runs an undo or a squash on a goal's history, with its work tree owned.
func (c Control) Rewrite(ctx context.Context, name string, rewrite func(review.History) error) error {
	h, err := review.Of(c.Workspace, name)
	if err != nil {
		return err
	}
	name, c.Workspace = h.Steps[0].Name, h.Workspace
	err = c.owning(ctx, func(*runner.Owner) error {
		v, err := c.Look()
		if err != nil {
			return err
		}
		if record, _ := v.Record(name); record.Progress.Outcome == nil { // A goal that has ended has no holder.
			if err := v.MayChange(name, record); err != nil {
				return err
			}
		}
		// Settling may have added a checkpoint.
		if h, err = review.Of(c.Workspace, name); err != nil {
			return err
		}
		return rewrite(h)
	})
	return busyHint(err)
}

func busyHint(err error) error {
	if errors.Is(err, runner.ErrBusy) {
		return lifecycle.Stopf(lifecycle.HeldElsewhere, "a runner is working in this work tree: `goal pause` first, and end it if it runs with --watch")
	}
	return err
}

// Merge brings a goal that is done in its own work tree into this branch.
func (c Control) Merge(ctx context.Context, name string, squash bool) (string, error) {
	v, err := c.Look()
	if err != nil {
		return "", err
	}
	if swept := worktree.Sweep(c.Workspace, v, c.Emit); slices.Contains(swept, name) {
		return name, nil
	}
	if name, err = Pick(v, cmp.Or(name, c.soleFinished(v)), false); err != nil {
		return "", err
	}
	g, err := v.Goal(name)
	if err != nil {
		return "", err
	}
	place, err := worktree.Locate(c.Workspace, v, g)
	switch {
	case err != nil:
		return "", err
	case !place.Linked:
		return "", invalid("%s has no work tree of its own, so there is nothing to merge", name)
	case !place.Done:
		return "", lifecycle.Stopf(lifecycle.NeedsPerson, "%s is not done yet: `goal status %[1]s` shows where it stands", name)
	}
	there := Control{place.Workspace, c.Emit, c.Engines}
	merge := func(*runner.Owner) error {
		return there.owning(ctx, func(owner *runner.Owner) error {
			return worktree.Merge{Main: c.Workspace, Place: place, Squash: squash, Emit: c.Emit, Check: func(ctx context.Context) error {
				return checkMerge(ctx, owner, place.Goal)
			}}.Run(ctx)
		})
	}
	// A runner that only looks after other work trees commits nothing here.
	if err = c.owning(ctx, merge); errors.Is(err, runner.ErrBusy) && !c.Store.InFlight() {
		err = merge(nil)
	}
	if err != nil {
		return "", cmp.Or(context.Cause(ctx), busyHint(err))
	}
	if err := worktree.Remove(c.Workspace, place.Workspace, name, c.Emit); err != nil {
		c.Emit.Warn("%s stays: %v", worktree.Path(name), err)
	}
	return name, c.commit(ctx)
}

// soleFinished names the goal that awaits its merge, if just one does.
func (c Control) soleFinished(v *workspace.View) (sole string) {
	described, _ := status.Goals(c.Workspace, v) // A broken goal awaits no merge.
	for _, g := range described {
		if g.Status != lifecycle.AwaitingMerge {
			continue
		} else if sole != "" {
			return ""
		}
		sole = g.Name
	}
	return sole
}

// checkMerge runs the checks that the goal finished by, which its file in this work tree may not show.
func checkMerge(ctx context.Context, owner *runner.Owner, g *workspace.Goal) error {
	failure, err := owner.CheckAgain(ctx, owner.Emit, g.Progress.Outcome.Checks, g.CheckTimeout)
	if failure == "" {
		return err
	}
	return &lifecycle.Stop{
		Reason: lifecycle.NeedsPerson, Text: "nothing was merged: " + failure,
		Next: fmt.Sprintf("mend it in %s or on your branch and commit that, then `goal merge %s`", worktree.Path(g.Name), g.Name),
	}
}
