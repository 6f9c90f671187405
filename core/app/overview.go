package app

import (
	"errors"
	"slices"
	"time"

	"goal/core/rules"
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
