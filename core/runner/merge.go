package runner

import (
	"context"
	"errors"
	"slices"

	"goal/core/event"
	"goal/core/integrate"
	"goal/core/rules"
	"goal/core/work"
	"goal/core/workspace"
)

// Merging is how a finished goal is to be merged.
type Merging struct {
	Squash bool
	// Engines names the engines that are built in.
	Engines []string
	Emit    event.Sink

	// share is set for a run that pushes, and waits says whether a clash should be left for later.
	share *integrate.Share
	waits func(*integrate.Clash) bool
	// calledOff is asked once the merged files have passed.
	calledOff func() bool
}

// Merge brings a goal that is done in its own work tree into the branch of main, and
// removes that work tree. A clash is handed to the goal's agent, and returned.
func Merge(
	ctx context.Context,
	main *workspace.Workspace,
	place integrate.Place,
	how Merging,
) (*integrate.Clash, error) {
	if err := integrate.Furnish(ctx, main, place.Workspace, place.Goal); err != nil {
		return nil, err
	}
	owner, err := Own(ctx, place.Workspace, how.Engines, how.Emit)
	if err != nil {
		return nil, err
	}
	err = errors.Join(owner.Settle(ctx), owner.Pipeline.Enter(ctx, place.Goal.Name, place.Goal.Goal.RunsCode()))
	merge := integrate.Merge{
		Main:      main,
		Place:     place,
		Checks:    owner.Pipeline.Site,
		Share:     how.share,
		Squash:    how.Squash,
		Emit:      owner.Pipeline.Emit,
		CalledOff: how.calledOff,
	}
	if err == nil {
		// Its checks run the agent's code.
		err = place.Workspace.DoubtAbove(place.Goal.Name, func() error { return merge.Run(ctx) })
	}
	clash, clashes := errors.AsType[*integrate.Clash](err)
	switch {
	case !clashes:
	case how.waits != nil && how.waits(clash):
		err = errQueued
	default:
		err = merge.HandBack(ctx, clash)
	}
	if err := errors.Join(err, owner.Release()); err != nil || clashes {
		return clash, err
	}
	if err := place.Site.Remove(main, how.Emit); err != nil {
		how.Emit.Warn("%s stays: %v", place.Dir(), err)
	}
	return nil, nil
}

// errQueued is a conflict in files that another goal's agent is resolving. Both
// resolving them at once would only have the slower one paid for twice.
var errQueued = errors.New("it waits for another goal's merge")

// mergesItself reports whether a goal is done, and is to be merged with no person.
func mergesItself(place integrate.Place) bool {
	return place.Done && place.Goal.MergesItself()
}

// mergeGoals merges one of the goals that deliver themselves. The pass takes one step at a time, so merges do too.
func (r *runner) mergeGoals(ctx context.Context, p *pass) error {
	for name := range r.merges.resolving {
		if !r.goesOn(p, name) {
			r.merges.forget(name) // Others with the same conflicts would wait for it in vain.
		}
	}
	for _, name := range slices.Clone(r.merges.waiting) {
		place, due := r.dueMerge(p, name)
		if !due {
			continue
		}
		step := func() (work.Result, error) { return r.merge(ctx, place) }
		if err := r.attempt(ctx, p, task{name: name, step: step}); err != nil || p.found.worked {
			return err
		}
	}
	return nil
}

// goesOn reports whether a goal is running, could be, or is about to be merged.
func (r *runner) goesOn(p *pass, name string) bool {
	if r.trees[name] != nil || r.ready(p, p.view.Order(), name) != nil {
		return true
	}
	return slices.Contains(r.merges.waiting, name) && !r.isAside(p, name)
}

// dueMerge returns a goal that is to be merged now, and forgets one that no longer waits for that.
func (r *runner) dueMerge(p *pass, name string) (integrate.Place, bool) {
	var place integrate.Place
	if g, _ := p.view.Goal(name); g != nil { // A broken goal is reported by itself.
		place, _ = integrate.Locate(r.ws, p.view, g)
	}
	if !mergesItself(place) {
		r.merges.forget(name)
		return place, false
	}
	return place, !r.isAside(p, name) && !r.merges.heldUp(name) && !parentIsPaused(p.view, place.Goal)
}

func (r *runner) merge(ctx context.Context, place integrate.Place) (work.Result, error) {
	name := place.Goal.Name
	r.stops.worked[name] = true
	r.stops.drop(name)              // That it is done has been told, and what comes of this is news.
	defer r.pipeline.Watcher.Wake() // The queue has changed, whatever comes of it.
	clash, err := Merge(ctx, r.ws, place, Merging{
		Squash:  place.Goal.Progress.MergeAsked == rules.Squash,
		Engines: r.options.Engines, Emit: r.pipeline.Emit.For(name), share: r.share,
		waits: func(clash *integrate.Clash) bool { return r.merges.queue(name, clash.Conflicts) },
		calledOff: func() bool {
			v, err := r.ws.Look()
			return err == nil && parentIsPaused(v, place.Goal)
		},
	})
	switch {
	case errors.Is(err, errQueued), errors.Is(err, integrate.ErrOvertaken), errors.Is(err, integrate.ErrCalledOff):
		return work.Result{}, nil
	case err != nil:
		return work.Result{}, err
	case clash != nil:
		r.merges.handBack(name, clash.Conflicts)
		return work.Result{}, nil
	}
	r.merges.forget(name)
	if place.Goal.Goal.Parent != "" {
		// The outcome of the run, and the news for someone who is away, is its parent's.
		delete(r.stops.worked, name)
		r.pipeline.Emit.For(name).Notice("%s is merged.", name)
		return work.Result{}, nil
	}
	return work.Result{Stop: rules.Delivered(name)}, nil
}
