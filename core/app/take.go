package app

import (
	"context"
	"errors"
	"slices"
	"time"

	"goal/core/integrate"
	"goal/core/proc"
	"goal/core/rules"
	"goal/core/runner"
	"goal/core/workspace"
)

// forceGrace is how long --force lets a runner end by itself.
const forceGrace = 2 * time.Second

// Take makes this session the holder of a goal or a loop, once any runner has
// checkpointed and closed its agent. With push it takes the remote's lease too.
func (a App) Take(ctx context.Context, name string, force, push bool) (string, error) {
	name, v, err := a.pick(name, true)
	if err != nil {
		return "", err
	}
	g, _ := v.Goal(name) // A broken one fails next.
	if push && g != nil && g.Goal.Worktree && !integrate.SiteOf(name).Exists(a.ws) {
		// Its lease belongs to its own branch, and to the work tree that has that.
		if err := a.checkOut(ctx, v, g); err != nil {
			return "", err
		}
	}
	there, err := a.at(v, name)
	if err != nil {
		return "", err
	}
	for _, place := range slices.Compact([]*workspace.Workspace{a.ws, there.ws}) {
		if err := a.in(place).takeHere(ctx, name, force); err != nil {
			return "", err
		}
	}
	if !push {
		return name, nil
	}
	origin, err := integrate.OpenRemote(there.ws, v)
	if err != nil {
		return "", err
	}
	return name, origin.Take(ctx, name)
}

func (a App) checkOut(ctx context.Context, v *workspace.View, g *workspace.Goal) error {
	// Nobody works on a goal that waits for another, and a work tree would release it.
	if awaited, err := v.Order().Awaits(g); awaited != "" || err != nil {
		return err
	}
	origin, err := integrate.OpenRemote(a.ws, v)
	if err != nil {
		return err
	}
	site := integrate.SiteOf(g.Name)
	if err := origin.Adopt(ctx, site); err != nil {
		return err
	}
	if err := integrate.NewReviews(a.ws).Begin(ctx, g); err != nil {
		return err
	}
	return site.Create(a.ws)
}

func (a App) takeHere(ctx context.Context, name string, force bool) (err error) {
	take := func() bool {
		err = a.owning(ctx, func(*runner.Owner) error {
			return a.ws.Update(func(tx *workspace.Tx) error { return tx.Book(name, rules.Taken{Session: a.ws.Session}) })
		})
		if workspace.IsBusy(err) && a.ws.Store.YieldTo() == "" {
			err = errors.Join(err, a.ws.Store.AskToYield(a.ws.Session))
		}
		return !workspace.IsBusy(err)
	}
	patience := answerTime
	if force {
		patience = forceGrace
	}
	if await(ctx, patience, take) {
		return err
	}
	if live := a.ws.Store.Runner(); live != nil && force && ctx.Err() == nil {
		if err := proc.Kill(live.PID); err != nil {
			return err
		}
		if await(ctx, answerTime, take) {
			return err
		}
	}
	return errors.Join(
		a.ws.Store.StopAsking(),
		rules.Stopf(rules.HeldElsewhere, "the runner has not let go: `goal take --force` ends it"),
	)
}
