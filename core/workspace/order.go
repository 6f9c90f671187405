package workspace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"goal/core/config"
	"goal/core/rules"
)

// InQueueOrder orders the queue: goals that have begun, then in the order they were
// set, then those written by hand.
func InQueueOrder(a, b *Goal) int {
	rank := func(g *Goal) int {
		switch {
		case g.Progress.Turns > 0:
			return 0
		case g.Progress.ID != "":
			return 1
		}
		return 2
	}
	return cmp.Or(
		cmp.Compare(rank(a), rank(b)),
		a.Progress.Started.Compare(b.Progress.Started),
		cmp.Compare(a.Name, b.Name),
	)
}

// Order answers what the goals of one view wait for.
type Order struct {
	v *View
	// sound holds the goals from which after leads into no circle, so that a
	// long chain is followed once and not once for each of its goals.
	sound map[string]bool
}

// Order returns the order of a view's goals.
func (v *View) Order() Order { return Order{v, map[string]bool{}} }

// Awaits returns the first goal in after that is still to be done, or "". An
// order that can never be met is an error.
func (o Order) Awaits(g *Goal) (string, error) {
	if cycle := o.cycleFrom(g, []string{g.Name}); cycle != nil {
		return "", &config.Error{File: GoalPath(g.Name), Message: "after goes in a circle: " + strings.Join(cycle, " → ")}
	}
	var awaited string
	for _, name := range g.Goal.After {
		if o.v.OnDisk(GoalPath(name)) != nil || o.v.Has(GoalPath(name)) {
			awaited = cmp.Or(awaited, name)
			continue
		}
		pair := [2]string{g.Progress.ID, name}
		if _, met := o.v.w.endings.met.Load(pair); met {
			continue
		}
		record, err := o.v.Record(name)
		switch {
		case err != nil:
			return "", err
		case o.beyondHistory(record):
			return "", &rules.Stop{
				Reason: rules.NeedsPerson,
				Text:   fmt.Sprintf("Blocked: it comes after %s, and this shallow clone does not show how that ended", name),
				Next:   "`git fetch --unshallow`, then `goal run`",
			}
		case record.Progress.ID == "" || record.Progress.Loop != nil:
			return "", &config.Error{
				File:    GoalPath(g.Name),
				Message: fmt.Sprintf("after names %q, which is no goal%s", name, config.DidYouMean(name, o.v.GoalNames())),
			}
		case !record.Done():
			return "", &rules.Stop{
				Reason: rules.NeedsPerson, Text: fmt.Sprintf("Blocked: it comes after %s, which was cleared, not finished", name),
				Next: fmt.Sprintf("set %s again, or take it out of after with `goal edit %s`", name, g.Name),
			}
		case g.Progress.Turns > 0:
			o.v.w.endings.met.Store(pair, true) // That spares each further turn a search of the history.
		}
	}
	return awaited, nil
}

func (o Order) beyondHistory(record rules.Record) bool {
	return record.Progress.Outcome == nil && o.v.w.Repo.Shallow()
}

// LacksEnding reports whether a goal comes after one whose last commit may lie beyond a shallow clone.
func (o Order) LacksEnding() bool {
	for _, name := range o.v.GoalNames() {
		g, _ := o.v.Defaults.ParseGoal(o.v.accepted(GoalPath(name))) // A broken goal is reported by itself.
		for _, earlier := range g.After {
			if o.v.HasFile(earlier) {
				continue
			}
			if record, err := o.v.Record(earlier); err == nil && o.beyondHistory(record) {
				return true
			}
		}
	}
	return false
}

func (o Order) cycleFrom(g *Goal, path []string) []string {
	for _, name := range g.Goal.After {
		if slices.Contains(path, name) {
			return append(path, name)
		}
		if o.sound[name] {
			continue
		}
		if next, _ := o.v.Goal(name); next != nil { // A broken goal is reported by itself.
			if cycle := o.cycleFrom(next, append(path, name)); cycle != nil {
				return cycle
			}
		}
		o.sound[name] = true
	}
	return nil
}
