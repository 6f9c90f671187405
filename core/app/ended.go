package app

import (
	"cmp"
	"math"
	"slices"
	"time"

	"goal/core/config"
	"goal/core/integrate"
	"goal/core/rules"
	"goal/core/workspace"
)

// lately is how long something that has ended stays in the lists.
const lately = 7 * 24 * time.Hour

// Ended is a goal or a loop that is over. Its JSON names are a promise to scripts.
type Ended struct {
	Name string `json:"name"`
	// Loop is set for a loop or a schedule, whose Turns are ticks.
	Loop   bool         `json:"loop"`
	Result rules.Result `json:"result"`
	At     time.Time    `json:"at"`
	Turns  int          `json:"turns"`
	Cost   float64      `json:"cost"`
	// Text is the start of the objective or the prompt.
	Text string `json:"text"`
}

// Ended lists what has ended lately in this checkout, the latest goal first.
func (a App) Ended() ([]Ended, error) {
	v, err := a.ws.Look()
	if err != nil {
		return nil, err
	}
	return a.ended(v), nil
}

func (a App) ended(v *workspace.View) []Ended {
	all, since := []Ended{}, a.ws.Clock.Now().Add(-lately)
	for _, name := range a.ws.Store.RecordNames() {
		if v.HasFile(name) {
			continue
		}
		saved, _ := a.ws.Store.Record(name) // One that is damaged has no outcome to show.
		if outcome := saved.Progress.Outcome; outcome != nil && outcome.At.Before(since) {
			continue // That spares a search of the history since then.
		}
		record, _ := v.Record(name)
		p := record.Progress
		if p.Loop != nil {
			p.Turns = p.Loop.Runs
		}
		// A reminder has no work to account for, nor has a loop that never ticked.
		idle := p.Loop != nil && p.Turns == 0
		if p.Outcome == nil || p.Outcome.At.Before(since) || idle {
			continue
		}
		if !record.Done() {
			p.Counters = p.AtLeast(a.spentApart(v, name, p.ID))
		}
		all = append(all, Ended{
			Name: name, Loop: p.Loop != nil, Result: p.Outcome.Result, At: p.Outcome.At,
			Turns: p.Turns, Cost: rounded(p.Cost), Text: p.Outcome.Objective,
		})
	}
	sortEnded(all)
	return all
}

// sortEnded puts the latest first, and the parts of a goal right below it.
func sortEnded(all []Ended) {
	byName := map[string]Ended{}
	for _, e := range all {
		byName[e.Name] = e
	}
	whole := func(e Ended) Ended { return cmp.Or(byName[config.ParentOf(e.Name)], e) }
	slices.SortFunc(all, func(a, b Ended) int {
		first, second := whole(a), whole(b)
		return cmp.Or(second.At.Compare(first.At), cmp.Compare(first.Name, second.Name), cmp.Compare(a.Name, b.Name))
	})
}

// spentApart is what a goal used in a work tree of its own, which only a merge brings here.
func (a App) spentApart(v *workspace.View, name, id string) rules.Counters {
	linked, _ := integrate.SiteOf(name).Open(a.ws, v) // Its work tree may have been removed.
	if linked == nil {
		return rules.Counters{}
	}
	record, err := linked.Store.Record(name)
	if err != nil || record.Progress.ID != id {
		return rules.Counters{}
	}
	return record.Progress.Counters
}

// rounded drops the noise that a sum of costs gathers.
func rounded(cost float64) float64 { return math.Round(cost*1e6) / 1e6 }
