package runner

import (
	"context"
	"fmt"
	"time"

	"goal/core/config"
	"goal/core/event"
	"goal/core/lifecycle"
	"goal/core/proc"
	"goal/core/state"
	"goal/core/turn"
	"goal/core/workspace"
	"goal/core/worktree"
)

// worktrees is the goals that are running in work trees of their own.
type worktrees map[string]*nestedRun

// nestedRun is the run of one goal's work tree.
type nestedRun struct {
	// stamp is the goal's from before the run began.
	stamp string
	// stop, which may be nil, is set before ended is closed.
	stop  *lifecycle.Stop
	ended chan struct{}
}

func (r *runner) wantsWorktree(g *workspace.Goal) bool {
	return worktree.Of(r.Workspace) == "" && (g.Worktree || worktree.Exists(r.Workspace, g.Name))
}

// launch starts a goal's nested run. Its error ends this run.
func (p *pass) launch(ctx context.Context, g *workspace.Goal) error {
	if !worktree.Exists(p.Workspace, g.Name) && p.heldBack(g.Name) {
		return nil
	}
	if err := p.serve(true); err != nil {
		return err
	}
	name := g.Name
	p.worked, p.stops.worked[name] = true, true
	linked, err := p.openWorktree(ctx, g)
	if err != nil {
		if ctx.Err() == nil {
			p.stops.setAside(name, p.stamp(name), lifecycle.StopFor(err))
		}
		return nil
	}
	if told := p.stops.told[name]; told == nil || told.Reason != lifecycle.HeldElsewhere {
		p.stops.drop(name)
	}
	nested := &nestedRun{stamp: p.stamp(name), ended: make(chan struct{})}
	p.trees[name] = nested
	r, options := p.runner, p.Options
	options.Watch, options.Stay, options.Jobs = false, false, 1
	options.relay = worktree.NewRelay(p.Workspace, linked, name)
	go func() {
		defer r.Watcher.Wake()
		defer close(nested.ended)
		nested.stop = r.runNested(ctx, name, linked, options)
	}()
	return nil
}

func (p *pass) openWorktree(ctx context.Context, g *workspace.Goal) (*workspace.Workspace, error) {
	if !worktree.Exists(p.Workspace, g.Name) {
		p.Rest()
		if err := p.share.adoptBranch(ctx, worktree.Branch(g.Name)); err != nil {
			return nil, err
		}
		if err := worktree.Create(p.Workspace, g.Name); err != nil {
			return nil, err
		}
		p.Emit.For(g.Name).Notice("%s works in %s, on branch %s.", g.Name, worktree.Path(g.Name), worktree.Branch(g.Name))
	}
	place, err := worktree.Follow(p.Workspace, p.v, g)
	return place.Workspace, err
}

// runNested runs a goal in its work tree, and meanwhile passes on what becomes
// of its file in this one, where a turn of another goal may keep the pass busy.
func (r *runner) runNested(ctx context.Context, name string, linked *workspace.Workspace, options Options) *lifecycle.Stop {
	ctx, cancel := context.WithCancelCause(ctx)
	relayed := make(chan struct{})
	go func() {
		defer close(relayed)
		for ctx.Err() == nil {
			changed := r.Watcher.Changed()
			if gone, err := options.relay.Pass(); err != nil {
				cancel(err)
			} else if gone {
				cancel(cleared)
			}
			select {
			case <-ctx.Done():
			case <-changed:
			case <-time.After(idlePoll):
			}
		}
	}()
	stop, err := run(ctx, linked, options, func(e event.Event) {
		if e.Kind != event.Stop {
			r.Emit(e)
		}
	})
	cancel(nil)
	<-relayed
	if err != nil {
		return lifecycle.StopFor(err)
	}
	if stop != nil && stop.Reason == lifecycle.Finished {
		done := *stop
		done.Next = fmt.Sprintf("`goal diff %s` to review, `goal merge %[1]s` to merge", name)
		return &done
	}
	return stop
}

// collectWorktrees takes in the nested runs that have ended.
func (r *runner) collectWorktrees() {
	for name, nested := range r.trees {
		if !isClosed(nested.ended) {
			continue
		}
		delete(r.trees, name)
		if !r.stops.worked[name] {
			continue // The goal is gone, which has been told.
		}
		if r.stops.aside[name] = nested.stamp; nested.stop != nil {
			r.stops.report(name, nested.stop)
		}
	}
}

// awaitWorktrees lets the nested runs checkpoint. The cause that ended them all is told once, by this run.
func (r *runner) awaitWorktrees(cause error) {
	for _, nested := range r.trees {
		<-nested.ended
		if cause != nil && nested.stop != nil && *nested.stop == *lifecycle.StopFor(cause) {
			nested.stop = nil
		}
	}
	r.collectWorktrees()
}

// setUp runs a goal's setup command if its own work tree has yet to, and reports whether it had to.
func (r *runner) setUp(ctx context.Context, g *workspace.Goal) (bool, error) {
	if g.Setup == "" || worktree.Of(r.Workspace) == "" {
		return false, nil
	}
	if checkout, err := r.Store.Checkout(); err != nil || checkout.SetUp {
		return false, err
	}
	whileActive := func(v *workspace.View) (d turn.Directive) {
		if now, _ := v.Goal(g.Name); now == nil || now.Standing().Status != lifecycle.Active {
			d.Stop = context.Canceled // The next pass says why.
		}
		return d
	}
	finished, err := r.Guarded(ctx, g.Name, config.Limits{}, whileActive, func(ctx context.Context, guard *turn.Guard) error {
		guard.Emit(event.Event{Kind: event.Checking, Text: g.Setup})
		outcome, err := r.Shell(ctx, proc.Command{Script: g.Setup, Timeout: g.CheckTimeout})
		if err != nil || outcome.ExitCode == 0 {
			return err
		}
		return &lifecycle.Stop{
			Reason: lifecycle.Failed, Text: fmt.Sprintf("setup `%s` %s:\n%s", g.Setup, turn.Status(outcome, g.CheckTimeout), outcome.Output),
			Next: fmt.Sprintf("mend it with `goal edit %s`, then `goal run`", g.Name),
		}
	})
	if !finished || err != nil {
		return true, err
	}
	return true, r.Store.ChangeCheckout(func(c *state.Checkout) { c.SetUp = true })
}
