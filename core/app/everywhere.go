package app

import (
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"goal/core/integrate"
	"goal/core/rules"
	"goal/core/text"
)

// Checkout is where things stand in one checkout. Its JSON names are a promise to scripts.
type Checkout struct {
	Root    string  `json:"repository"`
	Entries []Entry `json:"rows"`
	Ended   []Ended `json:"ended"`
	// Problem is what could not be read there.
	Problem string `json:"problem,omitempty"`
}

// Entry is a row as it is seen from outside its checkout.
type Entry struct {
	Row
	Cost float64 `json:"cost"`
	// Needs says why it waits for a person, and Next gives a command that works from any directory.
	Needs string `json:"needs,omitempty"`
	Next  string `json:"next,omitempty"`
}

// register has the checkout found by [Everywhere]. A goal's own work tree is found through the main one.
func (a App) register() {
	if !a.ws.Linked() && integrate.Resident(a.ws) == "" {
		_ = a.registry.Add(a.Root()) // Work goes on where the home cannot be written to, as in a container.
	}
}

// Everywhere describes each checkout of the caller's registry. It changes nothing, and
// runs nothing that a repository names. One that cannot be read hides no other.
func Everywhere(caller Caller) []Checkout {
	roots := caller.Registry.Roots()
	all := make([]Checkout, len(roots))
	var readers errgroup.Group
	readers.SetLimit(runtime.NumCPU())
	for i, root := range roots {
		readers.Go(func() error {
			all[i] = Checkout{Root: root, Entries: []Entry{}, Ended: []Ended{}}
			if err := all[i].read(caller); err != nil {
				all[i].Problem = text.Elsewhere(root, err.Error())
			}
			return nil
		})
	}
	_ = readers.Wait() // Each keeps its own problem.
	return all
}

func (c *Checkout) read(caller Caller) error {
	a, err := Open(c.Root, caller)
	if err != nil {
		return err
	}
	v, err := a.ws.Look()
	if err != nil {
		return err
	}
	c.Ended = a.ended(v)
	rows, err := a.rows(v)
	for _, row := range rows {
		needs, next := row.need(a.ws.Clock.Now())
		c.Entries = append(c.Entries, Entry{Row: row, Cost: row.Cost, Needs: needs, Next: text.Elsewhere(c.Root, next)})
	}
	return err
}

// need says why nothing will come of a row until a person acts, and how they can.
func (r Row) need(now time.Time) (why, next string) {
	due := r.NextAt == nil || !r.NextAt.After(now)
	switch {
	case r.Status != rules.Active && r.Reason == "":
		return string(r.Status), r.next
	case r.Status != rules.Active:
		return r.Reason, r.next
	case r.held:
		return "an edit made during a turn is held", "`goal accept` or `goal reject`"
	case due && !r.Running && r.Kind == KindGoal:
		return "no runner is alive for it", "`goal run --detach`"
	case due && !r.Running:
		return "no runner is alive for it", "`goal run --watch --detach`"
	}
	return "", ""
}
