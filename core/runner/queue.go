package runner

import (
	"context"
	"fmt"
	"slices"

	"goal/core/agent"
	"goal/core/config"
	"goal/core/integrate"
	"goal/core/rules"
	"goal/core/work"
	"goal/core/workspace"
)

// workGoals keeps to the goal in hand while it can go on, and otherwise takes
// the next in the queue. A goal that waits keeps its place.
func (r *runner) workGoals(ctx context.Context, p *pass) error {
	order, inHand := p.view.Order(), r.schedule.inHand
	goals := map[string]*workspace.Goal{}
	if inHand != "" {
		g := r.ready(p, order, inHand)
		if g == nil || (r.worksApart(g) && g.Progress.ID != "") {
			return r.putDown(ctx, p)
		}
		goals[inHand] = g
	}

	// Leaving the queue unread keeps the cost of a turn apart from its length.
	var queue []candidate
	hasRoom := r.schedule.hasRoom(candidate{part: true}, inHand, len(r.trees))
	surveys := inHand == "" || (hasRoom && isClosed(r.surveyed))
	if surveys {
		r.deepen(ctx, p)
		for _, g := range r.queue(p, order) {
			goals[g.Name] = g
			queue = append(queue, candidate{
				name: g.Name, apart: r.worksApart(g), begun: g.Progress.ID != "", part: g.Goal.Parent != "",
			})
		}
	}
	chosen := r.schedule.choose(queue, len(r.trees))
	for _, name := range chosen.launch {
		if err := r.launch(ctx, p, goals[name]); err != nil {
			return err
		}
	}
	if chosen.adopt != "" {
		return r.step(ctx, p, goals[chosen.adopt])
	}
	if surveys {
		r.surveyed = p.changed
	}
	if chosen.here == "" || p.found.worked {
		return nil
	}
	r.schedule.inHand = chosen.here
	err := r.step(ctx, p, goals[chosen.here])
	if p.found.worked {
		r.schedule.newRound()
	}
	return err
}

func (r *runner) step(ctx context.Context, p *pass, g *workspace.Goal) error {
	r.stops.worked[g.Name] = true
	step := func() (work.Result, error) { return r.goals.Step(ctx, p.view, g, p.after) }
	// The goal of a pull request only gets its id here, and is leased on its own branch.
	local := g.Goal.Deliver == config.DeliverPR && r.worksApart(g)
	return r.attempt(ctx, p, task{name: g.Name, maxWait: g.Goal.MaxWait, local: local, step: step})
}

// putDown frees the work tree for the next goal.
func (r *runner) putDown(ctx context.Context, p *pass) error {
	name := r.schedule.inHand
	r.schedule.inHand = ""
	p.found.worked = true
	r.pipeline.Agents.Dismiss(agent.Worker)
	return r.ws.PublishProgress(ctx, name, r.pipeline.Emit)
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// queue lists the goals, other than the one in hand, that could be worked on now.
func (r *runner) queue(p *pass, order workspace.Order) (queue []*workspace.Goal) {
	for _, name := range p.view.GoalNames() {
		if name == r.schedule.inHand {
			continue
		}
		if g := r.ready(p, order, name); g != nil {
			queue = append(queue, g)
		}
	}
	slices.SortFunc(queue, workspace.InQueueOrder)
	return queue
}

// ready returns a goal that can be worked on, and reports why any other cannot.
func (r *runner) ready(p *pass, order workspace.Order, name string) *workspace.Goal {
	wanted := r.options.covers(name) || r.leadsToOnly(name)
	if !wanted || r.trees[name] != nil || r.stops.refusesBroken(p.view, workspace.GoalPath(name)) {
		return nil
	}
	g, err := p.view.Goal(name)
	if g == nil && err == nil {
		return nil
	}
	if err == nil && !r.worksApart(g) && r.waitsOnParts(p, g) {
		return nil
	}
	var (
		place   integrate.Place
		awaited string
	)
	if err == nil {
		place, err = r.follow(p.view, g)
	}
	if err == nil && place.Site == nil {
		awaited, err = r.awaited(order, g)
	}
	if place.AwaitsForge() {
		r.noteRequest(p, name)
	}
	switch {
	case err == nil && place.Goal.Progress.InReview():
		if r.options.reviews.Outlook(g).Due && !r.isAside(p, name) {
			return g
		}
	case mergesItself(place):
		// An earlier run, or another clone, finished it.
		p.found.worked = r.merges.add(name) || p.found.worked
	case err != nil:
		delete(r.stops.aside, name) // Its files now say why, and will say when it can go on.
		r.stops.report(name, rules.StopFor(err))
	case !r.parentAllows(p, place.Goal):
	case awaited != "":
		r.noteWaiting(p.view, name, awaited)
	case r.options.allowance.spent() && place.Goal.Progress.Claim == "":
		p.found.capped = true
		if !r.isAside(p, name) {
			r.stops.noteCapped(name)
		}
	case !r.isAside(p, name):
		return g
	}
	return nil
}

// awaited returns the goal that another still waits for. One got its own work tree only once it had none.
func (r *runner) awaited(order workspace.Order, g *workspace.Goal) (string, error) {
	if integrate.Resident(r.ws) == g.Name {
		return "", nil
	}
	return order.Awaits(g)
}

// follow finds where a goal is worked on, and fails unless this session may work on it now.
func (r *runner) follow(v *workspace.View, g *workspace.Goal) (integrate.Place, error) {
	place, err := integrate.Follow(r.ws, v, g)
	if err != nil {
		return place, err
	}
	if err := place.View.MayChange(g.Name); err != nil && !place.Done {
		return place, err
	}
	if standing := place.Standing(false); standing.Status != rules.Active && standing.Status != rules.InReview {
		return place, standing.Stop()
	}
	if g := place.Goal; g.Goal.Tasks != "" && g.HeldTasks() == "" && !g.Progress.InReview() {
		_, err = place.Workspace.ReadTasks(g.Goal.Tasks)
	}
	return place, err
}

// noteWaiting tells of a goal that waits for another only when nothing else
// will: a goal of this run either finishes, or stops and says why.
func (r *runner) noteWaiting(v *workspace.View, name, awaited string) {
	stop := &rules.Stop{Reason: rules.NeedsPerson, Known: true}
	switch {
	case !r.options.covers(awaited):
		stop.Text = "Waiting for " + awaited
		stop.Next = "`goal run` works on both"
	case r.awaitsMerge(v, awaited):
		stop.Text = fmt.Sprintf("Waiting for %s to be merged", awaited)
		stop.Next = fmt.Sprintf("`goal merge %s`, then `goal run`", awaited)
	default:
		r.stops.drop(name)
		return
	}
	r.stops.report(name, stop)
}

func (r *runner) awaitsMerge(v *workspace.View, name string) bool {
	if r.trees[name] != nil || !integrate.SiteOf(name).Exists(r.ws) {
		return false
	}
	g, _ := v.Goal(name) // A broken goal is reported by itself.
	if g == nil {
		return false
	}
	place, _ := integrate.Locate(r.ws, v, g)
	return place.Done && !mergesItself(place)
}
