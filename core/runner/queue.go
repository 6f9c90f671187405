package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"goal/core/agent"
	"goal/core/goals"
	"goal/core/lifecycle"
	"goal/core/workspace"
	"goal/core/worktree"
)

// workGoals keeps to the goal in hand while it can go on, and otherwise takes
// the next in the queue. A goal that waits keeps its place.
func (p *pass) workGoals(ctx context.Context) error {
	order := goals.OrderOf(p.v)
	here := p.ready(order, p.inHand)
	if p.inHand != "" && (here == nil || p.wantsWorktree(here) && here.Progress.ID != "") {
		return p.putDown(ctx)
	}
	// Leaving the queue unread keeps the cost of a turn apart from its length.
	if here == nil || p.freeSlots(here) > 0 && isClosed(p.surveyed) {
		for _, g := range p.queue(order) {
			switch {
			case p.freeSlots(here) == 0:
			case !p.wantsWorktree(g):
				here = cmp.Or(here, g)
			case g.Progress.ID == "":
				// It gets its id here first, so that both work trees share one.
				return p.step(ctx, g)
			default:
				if err := p.launch(ctx, g); err != nil {
					return err
				}
			}
		}
		p.surveyed = p.changed
	}
	if here == nil || p.worked {
		return nil
	}
	p.inHand = here.Name
	err := p.step(ctx, here)
	if p.worked {
		clear(p.round)
	}
	return err
}

func (p *pass) step(ctx context.Context, g *workspace.Goal) error {
	p.stops.worked[g.Name] = true
	return p.attempt(ctx, task{name: g.Name, work: g.Work, step: func() (agent.Wait, error) {
		if ran, err := p.setUp(ctx, g); ran || err != nil {
			return agent.Wait{}, err
		}
		return p.goals.Step(ctx, p.v, g)
	}})
}

// putDown frees the work tree for the next goal.
func (p *pass) putDown(ctx context.Context) error {
	name := p.inHand
	p.inHand, p.worked = "", true
	p.Rest()
	p.Pool.Dismiss(agent.Worker)
	return p.record(ctx, name)
}

// freeSlots is how many more goals --jobs allows, beside the one that is worked on here.
func (p *pass) freeSlots(here *workspace.Goal) int {
	free := max(p.Jobs, 1) - len(p.trees)
	if here != nil {
		free--
	}
	return max(free, 0)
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
func (p *pass) queue(order goals.Order) (queue []*workspace.Goal) {
	for _, name := range p.v.GoalNames() {
		if name == p.inHand {
			continue
		}
		if g := p.ready(order, name); g != nil {
			queue = append(queue, g)
		}
	}
	slices.SortFunc(queue, goals.Compare)
	return queue
}

// ready returns a goal that can be worked on, and reports why any other cannot.
func (p *pass) ready(order goals.Order, name string) *workspace.Goal {
	if name == "" || !p.covers(name) || p.trees[name] != nil || p.stops.refusesBroken(p.v, workspace.GoalPath(name)) {
		return nil
	}
	g, err := p.v.Goal(name)
	if g == nil && err == nil {
		return nil
	}
	var (
		place   worktree.Place
		awaited string
	)
	if err == nil {
		place, err = p.follow(g)
	}
	// A goal got its own work tree only once it had nothing to wait for.
	if err == nil && !place.Linked && worktree.Of(p.Workspace) == "" {
		awaited, err = order.Awaits(g)
	}
	switch {
	case err != nil:
		delete(p.stops.aside, name) // Its files now say why, and will say when it can go on.
		p.stops.report(name, lifecycle.StopFor(err))
	case awaited != "":
		p.noteWaiting(name, awaited)
	case p.allowance.spent() && place.Goal.Progress.Claim == "":
		if p.capped = true; !p.isAside(name) {
			p.stops.noteCapped(name)
		}
	case !p.isAside(name):
		return g
	}
	return nil
}

// follow finds where a goal is worked on, and fails unless this session may work on it now.
func (p *pass) follow(g *workspace.Goal) (worktree.Place, error) {
	place, err := worktree.Follow(p.Workspace, p.v, g)
	if err != nil {
		return place, err
	}
	if err := place.View.MayChange(g.Name, place.Goal.Record); err != nil && !place.Done {
		return place, err
	}
	if standing := place.Standing(); standing.Status != lifecycle.Active {
		return place, standing.Stop()
	}
	return place, nil
}

// noteWaiting tells of a goal that waits for another only when nothing else
// will: a goal of this run either finishes, or stops and says why.
func (p *pass) noteWaiting(name, awaited string) {
	stop := &lifecycle.Stop{Reason: lifecycle.NeedsPerson, Known: true}
	switch {
	case !p.covers(awaited):
		stop.Text, stop.Next = "Waiting for "+awaited, "`goal run` works on both"
	case p.awaitsMerge(awaited):
		stop.Text, stop.Next = fmt.Sprintf("Waiting for %s to be merged", awaited), fmt.Sprintf("`goal merge %s`, then `goal run`", awaited)
	default:
		p.stops.drop(name)
		return
	}
	p.stops.report(name, stop)
}

func (p *pass) awaitsMerge(name string) bool {
	if p.trees[name] != nil || !worktree.Exists(p.Workspace, name) {
		return false
	}
	g, _ := p.v.Goal(name) // A broken goal is reported by itself.
	if g == nil {
		return false
	}
	place, _ := worktree.Locate(p.Workspace, p.v, g)
	return place.Done
}
