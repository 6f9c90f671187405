package runner

import (
	"context"
	"maps"
	"slices"

	"goal/core/agent"
	"goal/core/integrate"
	"goal/core/rules"
)

// followRequests looks at each pull request whose time has come. That takes no
// lease and no agent: a goal gets a step only once there is something to do.
func (r *runner) followRequests(ctx context.Context, p *pass) error {
	for _, name := range slices.Sorted(maps.Keys(r.requests)) {
		g, _ := p.view.Goal(name) // A broken one is reported by itself.
		var place integrate.Place
		if g != nil {
			place, _ = integrate.Locate(r.ws, p.view, g)
		}
		if r.trees[name] != nil || !place.AwaitsForge() {
			delete(r.requests, name)
			continue
		}
		if err := r.followRequest(ctx, p, place); err != nil || p.found.worked {
			return err
		}
	}
	return nil
}

// noteRequest has a goal's request followed from the next pass on.
func (r *runner) noteRequest(p *pass, name string) {
	if r.options.relay == nil && !r.requests[name] {
		r.requests[name] = true
		p.found.worked = true
	}
}

func (r *runner) followRequest(ctx context.Context, p *pass, place integrate.Place) error {
	g, reviews, now := place.Goal, r.options.reviews, r.ws.Clock.Now()
	outlook := reviews.Outlook(g)
	if outlook.Ended == "" && !now.Before(outlook.Next) {
		outlook = reviews.Look(ctx, g)
		if outlook.Due {
			delete(r.stops.aside, g.Name)
			r.pipeline.Watcher.Wake()
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if outlook.Ended != "" {
		return r.conclude(ctx, p, place)
	}
	p.found.nextTick = earliest(p.found.nextTick, outlook.Next)
	standing := place.Standing(false)
	switch {
	case outlook.Due, standing.Status != rules.InReview:
	case outlook.Retry:
		wait := agent.Wait{Until: outlook.Next, Why: outlook.Trouble.Text}
		if stop := r.options.tooLong(wait, g.Goal.MaxWait, now); stop != nil {
			r.stops.report(g.Name, stop)
		} else {
			p.found.waitFor(g.Name, wait)
		}
	case outlook.Trouble != nil:
		r.stops.setAside(g.Name, p.stamp(g.Name), outlook.Trouble)
	default:
		r.stops.report(g.Name, standing.Stop())
	}
	return nil
}

func (r *runner) conclude(ctx context.Context, p *pass, place integrate.Place) error {
	name := place.Goal.Name
	if place.Site == nil {
		r.stops.report(name, &rules.Stop{
			Reason: rules.Finished, Text: "Its pull request has ended", Next: "`goal run` in the main checkout ends the goal",
		})
		return nil
	}
	// A merged request deletes the goal's file from the base, which is then no commit for this clone to push.
	if err := r.catchUp(ctx); err != nil {
		return err
	}
	done, err := r.options.reviews.Conclude(ctx, place, r.share != nil, r.pipeline.Emit.For(name))
	if err != nil {
		return err
	}
	p.found.worked = true
	delete(r.requests, name)
	r.stops.drop(name)
	delete(r.stops.worked, name)
	if done != nil {
		r.stops.worked[name] = true
		r.stops.report(name, done)
	}
	return nil
}

// catchUp takes in what other clones have pushed, the goals of pull requests included.
func (r *runner) catchUp(ctx context.Context) error {
	if r.share != nil {
		if err := r.share.CatchUp(ctx); err != nil {
			return err
		}
	}
	return r.discover(ctx)
}

func (r *runner) discover(ctx context.Context) error {
	if integrate.Resident(r.ws) == "" {
		var wanted func(name string) bool
		if r.share != nil {
			wanted = r.wantsRequest
		}
		if err := r.options.reviews.Discover(ctx, wanted); err != nil {
			return err
		}
	}
	v, err := r.ws.Refresh()
	if err == nil {
		r.options.reviews.Meet(v)
	}
	return err
}

// wantsRequest reports whether the command line asks for a goal that only its pushed branch has,
// and says so once if not.
func (r *runner) wantsRequest(name string) bool {
	if !r.options.covers(name) {
		return false
	}
	wanted := r.options.Requests || r.options.Only != ""
	if !wanted && !r.passedOver[name] {
		r.passedOver[name] = true
		r.pipeline.Emit.Notice("The branch %s has a pull request's goal from another clone. "+
			"`goal run --push %s` takes it up, and runs its commands.", integrate.SiteOf(name).Branch, name)
	}
	return wanted
}
