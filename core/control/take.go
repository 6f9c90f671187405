package control

import (
	"context"
	"errors"
	"slices"
	"time"

	"goal/core/goals"
	"goal/core/lifecycle"
	"goal/core/proc"
	"goal/core/remote"
	"goal/core/runner"
	"goal/core/workspace"
	"goal/core/worktree"
)

// forceGrace is how long --force lets a runner end by itself.
const forceGrace = 2 * time.Second

// Take makes this session the holder of a goal or a loop, once any runner has
// checkpointed and closed its agent. With push it takes the remote's lease too.
func (c Control) Take(ctx context.Context, name string, force, push bool) (string, error) {
	name, v, err := c.pick(name, true)
	if err != nil {
		return "", err
	}
	if g, _ := v.Goal(name); push && g != nil && g.Worktree && !worktree.Exists(c.Workspace, name) { // A broken one fails next.
		// Its lease belongs to its own branch, and to the work tree that has that.
		if err := c.checkOut(ctx, v, g); err != nil {
			return "", err
		}
	}
	there, err := c.at(v, name)
	if err != nil {
		return "", err
	}
	for _, place := range slices.Compact([]*workspace.Workspace{c.Workspace, there.Workspace}) {
		if err := (Control{place, c.Emit, c.Engines}).takeHere(ctx, name, force); err != nil {
			return "", err
		}
	}
	if !push {
		return name, nil
	}
	origin, err := remote.Open(there.Workspace, v)
	if err != nil {
		return "", err
	}
	return name, origin.Claim(ctx, name, true)
}

func (c Control) checkOut(ctx context.Context, v *workspace.View, g *workspace.Goal) error {
	// Nobody works on a goal that waits for another, and a work tree would release it.
	if awaited, err := goals.Awaits(v, g); awaited != "" || err != nil {
		return err
	}
	origin, err := remote.Open(c.Workspace, v)
	if err != nil {
		return err
	}
	if err := origin.Adopt(ctx, worktree.Branch(g.Name)); err != nil {
		return err
	}
	return worktree.Create(c.Workspace, g.Name)
}

func (c Control) takeHere(ctx context.Context, name string, force bool) (err error) {
	take := func() bool {
		err = c.owning(ctx, func(*runner.Owner) error {
			return c.Update(func(v *workspace.View) error {
				record, err := v.Record(name)
				if err != nil {
					return err
				}
				record.Holder = c.Session
				return v.Save(name, record)
			})
		})
		if errors.Is(err, runner.ErrBusy) && c.Store.YieldTo() == "" {
			err = errors.Join(err, c.Store.AskToYield(c.Session))
		}
		return !errors.Is(err, runner.ErrBusy)
	}
	patience := answerTime
	if force {
		patience = forceGrace
	}
	if await(ctx, patience, take) {
		return err
	}
	if live := c.Store.Runner(); live != nil && force && ctx.Err() == nil {
		if err := proc.Kill(live.PID); err != nil {
			return err
		}
		if await(ctx, answerTime, take) {
			return err
		}
	}
	return errors.Join(c.Store.StopAsking(), lifecycle.Stopf(lifecycle.HeldElsewhere, "the runner has not let go: `goal take --force` ends it"))
}
