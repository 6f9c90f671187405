package runner

import (
	"context"
	"fmt"
	"slices"
	"time"

	"goal/core/config"
	"goal/core/integrate"
	"goal/core/rules"
	"goal/core/work"
	"goal/core/workspace"
)

// partsAtOnce is how many parts run side by side unless --jobs says.
const partsAtOnce = 4

// tendParts makes and takes in the parts of the goals that were found to need it.
func (r *runner) tendParts(ctx context.Context, p *pass) error {
	for len(r.untended) > 0 {
		name := r.untended[0]
		r.untended = r.untended[1:]
		r.stops.worked[name] = true
		step := func() (work.Result, error) { return work.Result{}, r.tend(ctx, name) }
		if err := r.attempt(ctx, p, task{name: name, step: step}); err != nil || p.found.worked {
			return err
		}
	}
	return nil
}

func (r *runner) tend(ctx context.Context, name string) error {
	defer r.pipeline.Watcher.Wake() // The queue has changed.
	var g *workspace.Goal
	err := r.ws.Update(func(tx *workspace.Tx) (err error) {
		g, err = tx.Goal(name)
		if g == nil || !tx.NeedsTending(g) {
			return err
		}
		if g.Progress.ID == "" {
			return tx.Adopt(g)
		}
		return tx.Tend(g)
	})
	if err == nil && g != nil && !g.AwaitsParts() {
		r.share.ForgetParts(ctx, g)
	}
	return err
}

// waitsOnParts reports whether a goal of this work tree has nothing to do or to say
// until its parts have moved on, and notes one whose parts need tending.
func (r *runner) waitsOnParts(p *pass, g *workspace.Goal) bool {
	if !g.AwaitsParts() || p.view.MayChange(g.Name) != nil {
		return false
	}
	standing := g.Standing()
	if awaited, err := r.awaited(p.view.Order(), g); awaited != "" || err != nil {
		return false
	}
	if standing.LetsPartsRun() && p.view.NeedsTending(g) {
		if !r.isAside(p, g.Name) && !slices.Contains(r.untended, g.Name) {
			r.untended = append(r.untended, g.Name)
			p.found.worked = true
		}
		return true
	}
	if standing.Status == rules.Active {
		r.stops.drop(g.Name)
		return true
	}
	// Its stop is told once the turns that are under way have landed.
	return slices.ContainsFunc(p.view.LiveParts(g), func(name string) bool { return r.trees[name] != nil })
}

// parentAllows reports whether a part may be worked on. Its parent's stop speaks for one that may not.
func (r *runner) parentAllows(p *pass, part *workspace.Goal) bool {
	name := part.Goal.Parent
	if name == "" || integrate.Resident(r.ws) == part.Name {
		return true
	}
	if !p.view.Has(workspace.GoalPath(name)) {
		// Nothing would bound it.
		r.stops.report(part.Name, &rules.Stop{
			Reason: rules.NeedsPerson,
			Text:   "Blocked: it is a part of " + name + ", which is gone",
			Next:   fmt.Sprintf("`goal clear %s`, or take parent out of its file", part.Name),
		})
		return false
	}
	standing, known := p.parents[name]
	if !known {
		if parent, _ := p.view.Goal(name); parent != nil { // A broken goal is reported by itself.
			standing = parent.Standing()
		}
		p.parents[name] = standing
	}
	return standing.Status == rules.Active || (standing.LetsPartsRun() && part.Progress.Claim != "")
}

// parentIsPaused reports whether a goal is a part that may not merge. Any other stop of its parent
// is about what turns cost, and a merge takes none.
func parentIsPaused(v *workspace.View, part *workspace.Goal) bool {
	if part.Goal.Parent == "" {
		return false
	}
	parent, _ := v.Goal(part.Goal.Parent) // A broken goal is reported by itself.
	return parent != nil && parent.Goal.Paused
}

// leadsToOnly reports whether the run is for one part, which is to be found in this goal's work tree.
func (r *runner) leadsToOnly(name string) bool {
	isParent := name != "" && config.ParentOf(r.options.Only) == name
	return isParent && integrate.Resident(r.ws) != name && integrate.SiteOf(name).Exists(r.ws)
}

// parentOf returns a part's tie to its parent, or nil for any other goal.
func (r *runner) parentOf(part *workspace.Goal) *integrate.Parent {
	name := part.Goal.Parent
	if name == "" {
		return nil
	}
	if r.parents[name] == nil {
		r.parents[name] = &integrate.Parent{Workspace: r.ws, Name: name}
	}
	return r.parents[name]
}

// reportEvery is how late a parent's budget learns of what a running part has spent.
const reportEvery = time.Second

// reportToParent books what a part has spent in its work tree.
func reportToParent(parent *integrate.Parent, linked *workspace.Workspace, name string) error {
	if parent == nil {
		return nil
	}
	record, err := linked.Store.Record(name)
	if err != nil {
		return err
	}
	return parent.Report(name, record.Progress.Counters)
}
