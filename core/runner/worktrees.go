package runner

import (
	"cmp"
	"context"
	"fmt"

	"goal/core/config"
	"goal/core/event"
	"goal/core/integrate"
	"goal/core/rules"
	"goal/core/workspace"
)

// nestedRun is the run of one goal's work tree.
type nestedRun struct {
	// stamp is the goal's from before the run began.
	stamp string
	// stop, which may be nil, is set before ended is closed.
	stop  *rules.Stop
	ended chan struct{}
	// merges is set with stop, for a goal that is done and is to merge itself.
	merges bool
}

// worksApart reports whether a goal is worked on in a work tree other than this one.
func (r *runner) worksApart(g *workspace.Goal) bool {
	return integrate.Resident(r.ws) != g.Name && (g.Goal.Worktree || integrate.SiteOf(g.Name).Exists(r.ws))
}

// launch starts a goal's nested run. Its error ends this run.
func (r *runner) launch(ctx context.Context, p *pass, g *workspace.Goal) error {
	name, site := g.Name, integrate.SiteOf(g.Name)
	if !site.Exists(r.ws) && r.heldBack(p, name) {
		return nil
	}
	if err := r.serve(true); err != nil {
		return err
	}
	p.found.worked = true
	r.stops.worked[name] = true
	linked, err := r.openWorktree(ctx, p.view, g, site)
	if err != nil {
		if ctx.Err() == nil {
			r.stops.setAside(name, p.stamp(name), rules.StopFor(err))
		}
		return nil
	}
	if told := r.stops.told[name]; told == nil || told.Reason != rules.HeldElsewhere {
		r.stops.drop(name)
	}

	nested := &nestedRun{stamp: p.stamp(name), ended: make(chan struct{})}
	r.trees[name] = nested
	options := r.options
	options.Watch, options.Stay = false, false
	options.parent = r.parentOf(g)
	options.relay = integrate.NewRelay(r.ws, linked, name)
	linked.TakeTasksOf(name)
	// What a pull writes during its steps is held until HEAD moves.
	r.pipeline.Watcher.AddFile(r.ws.Repo.MovesFile())
	go func() {
		defer r.pipeline.Watcher.Wake()
		defer close(nested.ended)
		nested.stop = r.runNested(ctx, g, linked, options)
		state := g.State
		state.Record, _ = linked.Store.Record(name) // One that cannot be read is not done.
		nested.merges = state.Done() && state.MergesItself()
		if nested.merges && nested.stop != nil {
			// The news for someone who is away is the merge.
			nested.stop = &rules.Stop{Reason: nested.stop.Reason, Text: nested.stop.Text, Known: true}
		}
	}()
	return nil
}

func (r *runner) openWorktree(
	ctx context.Context,
	v *workspace.View,
	g *workspace.Goal,
	site integrate.Site,
) (*workspace.Workspace, error) {
	if !site.Exists(r.ws) {
		if err := r.share.Adopt(ctx, site); err != nil {
			return nil, err
		}
		if err := r.options.reviews.Begin(ctx, g); err != nil {
			return nil, err
		}
		if err := site.Create(r.ws); err != nil {
			return nil, err
		}
		r.pipeline.Emit.For(g.Name).Notice("%s works in %s, on branch %s.", g.Name, site.Dir(r.ws), site.Branch)
	}
	place, err := integrate.Follow(r.ws, v, g)
	return place.Workspace, err
}

// runNested runs a goal in its work tree, and meanwhile passes on what becomes
// of its file in this one, where a turn of another goal may keep the pass busy.
func (r *runner) runNested(
	ctx context.Context,
	g *workspace.Goal,
	linked *workspace.Workspace,
	options Options,
) *rules.Stop {
	if err := integrate.Furnish(ctx, r.ws, linked, g); err != nil {
		return rules.StopFor(cmp.Or(context.Cause(ctx), err))
	}
	ctx, cancel := context.WithCancelCause(ctx)
	relayed := make(chan struct{})
	go func() {
		defer close(relayed)
		r.pipeline.Watcher.Each(ctx, reportEvery, func() {
			if gone, err := options.relay.Pass(); err != nil {
				cancel(err)
			} else if gone {
				cancel(cleared)
			} else if err := reportToParent(options.parent, linked, g.Name); err != nil {
				cancel(err)
			}
		})
	}()
	stop, err := run(ctx, linked, options, func(e event.Event) {
		// Its own stop is told once it has been collected, and those of its parts as they come.
		if e.Kind != event.Stop || config.ParentOf(e.Name) == g.Name {
			e.Name = cmp.Or(e.Name, g.Name)
			r.pipeline.Emit(e)
		}
	})
	cancel(nil)
	<-relayed
	_ = reportToParent(options.parent, linked, g.Name) // A parent that has stopped says so itself.
	if err != nil {
		return rules.StopFor(err)
	}
	if stop != nil && stop.Reason == rules.Finished {
		done := *stop
		done.Next = fmt.Sprintf("`goal diff %s` to review, `goal merge %[1]s` to merge", g.Name)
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
		switch {
		case nested.merges:
			r.merges.add(name)
		case nested.stop != nil && *nested.stop == *integrate.ErrParentStopped:
			r.merges.forget(name)
			continue // It goes on as soon as its parent does.
		default:
			r.merges.forget(name)
			r.stops.aside[name] = nested.stamp
		}
		if nested.stop != nil {
			r.stops.report(name, nested.stop)
		}
	}
}

// awaitWorktrees lets the nested runs checkpoint. The cause that ended them all is told once, by this run.
func (r *runner) awaitWorktrees(cause error) {
	for _, nested := range r.trees {
		<-nested.ended
		if cause != nil && nested.stop != nil && *nested.stop == *rules.StopFor(cause) {
			nested.stop = nil
		}
	}
	r.collectWorktrees()
}
