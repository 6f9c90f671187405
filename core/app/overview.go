package app

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"goal/core/rules"
	"goal/core/text"
	"goal/core/workspace"
)

// Overview is where things stand in a checkout.
type Overview struct {
	Goals []Goal
	Loops []Row
	// Held is the edits that are held in the main work tree.
	Held []workspace.Hold
	// Last is the goal that ended last in this checkout, while there is none in force.
	Last *Ended
	// Failure is how the last runner ended, if that has left work undone.
	Failure *workspace.Failure
	Now     time.Time
}

// Overview describes one goal or loop, or all. It describes what it can even when it returns an error.
func (a App) Overview(only string) (Overview, error) {
	o := Overview{Now: a.ws.Clock.Now()}
	v, err := a.ws.Look()
	if err != nil {
		return o, err
	}
	var names []string
	if only != "" {
		names = []string{only}
	}
	goals, goalErr := a.goals(v, names...)
	loops, loopErr := a.loops(v)
	other := func(name string) bool { return only != "" && name != "" && name != only }
	o.Goals = goals
	o.Loops = slices.DeleteFunc(loops, func(row Row) bool { return other(row.Name) })
	o.Held = slices.DeleteFunc(v.Holds(), func(hold workspace.Hold) bool { return other(hold.Name()) })
	if len(goals) == 0 && only == "" {
		o.Last = a.lastEnded()
	}
	if o.AnyActive() {
		o.Failure = a.ws.Store.Failure()
	}
	return o, errors.Join(goalErr, loopErr, v.Broken())
}

// AnyActive reports whether a runner would have anything to do, now or later.
func (o Overview) AnyActive() bool {
	return slices.ContainsFunc(o.Goals, func(g Goal) bool { return g.Status == rules.Active }) ||
		slices.ContainsFunc(o.Loops, func(row Row) bool { return row.Status == rules.Active })
}

// Holds is every edit that awaits acceptance, also in the goals' own work trees.
func (o Overview) Holds() []workspace.Hold {
	all := slices.Clone(o.Held)
	for _, g := range o.Goals {
		for _, hold := range g.Held {
			if !slices.Contains(all, hold) {
				all = append(all, hold)
			}
		}
	}
	return all
}

// lastEnded goes by the saved records alone, so that it searches no history.
func (a App) lastEnded() (last *Ended) {
	for _, name := range a.ws.Store.RecordNames() {
		record, _ := a.ws.Store.Record(name) // One that is damaged has no outcome to show.
		p := record.Progress
		isGoal := p.Loop == nil && rules.ParentID(name, p.ID) == ""
		if isGoal && p.Outcome != nil && (last == nil || p.Outcome.At.After(last.At)) {
			last = &Ended{
				Name:   name,
				Result: p.Outcome.Result,
				At:     p.Outcome.At,
				Turns:  p.Turns,
				Cost:   rounded(p.Cost),
				Text:   p.Outcome.Objective,
			}
		}
	}
	return last
}

// Redirect is for a command that had nothing to settle. It adds what does wait for a person, and the command for that.
func (a App) Redirect(refusal *rules.Stop, only string) *rules.Stop {
	stop := *refusal
	stop.Next = "`goal status` shows where things stand"
	o, _ := a.Overview(only) // A broken file hides nothing else that waits.
	goals := withParts(o.Goals)
	stopped := slices.IndexFunc(goals, func(g Goal) bool { return g.Status != rules.Active && g.Status != rules.InReview })
	if holds := o.Holds(); len(holds) > 0 {
		stop.Text += fmt.Sprintf("\nAn edit of %s is held (%s).", holds[0].File, text.Line(holds[0].Change, textWidth))
		stop.Next = "`goal accept` or `goal reject`"
	} else if stopped >= 0 {
		g := goals[stopped]
		stop.Text += fmt.Sprintf("\n%s is %s", g.Name, text.Line(g.stop().Text, textWidth))
		stop.Next = g.Next
	}
	return &stop
}
