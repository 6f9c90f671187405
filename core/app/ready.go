package app

import (
	"cmp"
	"context"

	"goal/core/agent"
	"goal/core/config"
	"goal/core/workspace"
	"goal/plugins"
)

// ready refuses work that is about to start here, if an engine that it needs is missing or unfit.
// Other work may be meant for another machine, or for a runner with another PATH.
func (a App) ready(ctx context.Context, v *workspace.View, wish Wish, needs []need) error {
	if wish == Later || a.ws.Store.Runner() != nil {
		return nil
	}
	pool := newPool(a.Root(), a.engines)
	for _, n := range needs {
		var err error
		if n.engine == "" {
			n.engine, err = agent.Default(v.Defaults.Engines)
		}
		if err != nil {
			return err
		}
		profile, err := pool.Profile(ctx, n.engine, v.Defaults.Engines[n.engine])
		if err != nil {
			return err
		}
		if err := profile.Fits(n.mode, n.limits); err != nil {
			return err
		}
	}
	return nil
}

func (a App) readyForGoal(ctx context.Context, v *workspace.View, n NewGoal, g config.Goal) error {
	g.Permission = cmp.Or(n.Permission, n.Grant.Mode, g.Permission)
	return a.ready(ctx, v, n.Wish, needsOfGoal(g))
}

func (a App) readyForLoop(ctx context.Context, n NewLoop) error {
	v, err := a.ws.Look()
	if err != nil || n.Kind == config.KindReminder {
		return err
	}
	name := n.name(v)
	n.Thread = cmp.Or(n.Thread, name)
	old, _ := v.Loop(name)
	content, err := workspace.Apply(v.Accepted(workspace.LoopPath(name)), n.changes(name, true)...)
	if err != nil {
		return nil // Arming says what is wrong with the file.
	}
	loop, err := v.Defaults.ParseLoop(config.File{Data: content})
	if err != nil {
		return nil
	}
	var kept plugins.Mode
	if old != nil {
		kept = old.Grant.Mode
	}
	checkout, err := a.ws.CheckoutMode()
	if err != nil {
		return err
	}
	return a.ready(ctx, v, n.Wish, needsOfWork(loop.Work, cmp.Or(n.Grant.Mode, kept, checkout), loop.Limits))
}
