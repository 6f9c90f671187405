// Package status describes goals and loops for people and scripts. It runs
// nothing and changes nothing. Its JSON field names are a promise to scripts.
package status

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"

	"goal/core/checkpoint"
	"goal/core/event"
	"goal/core/goals"
	"goal/core/lifecycle"
	"goal/core/progress"
	"goal/core/state"
	"goal/core/workspace"
	"goal/core/worktree"
	"goal/plugins"
)

// journalTail is enough of a run's journal to hold its last event.
const journalTail = 32 << 10

// Waiting opens the activity of a goal that waits.
const Waiting = "Waiting: "

// Goal is where a goal stands.
type Goal struct {
	Name      string           `json:"name"`
	Objective string           `json:"objective"`
	Status    lifecycle.Status `json:"status"`
	Reason    string           `json:"reason,omitempty"`
	TurnsUsed int              `json:"turns_used"`
	// TurnsLimit is null for a goal that sets none.
	TurnsLimit     *int         `json:"turns_limit"`
	ElapsedSeconds float64      `json:"elapsed_seconds"`
	MaxSeconds     float64      `json:"max_seconds,omitempty"`
	Tokens         int64        `json:"tokens"`
	MaxTokens      int64        `json:"max_tokens,omitempty"`
	Cost           float64      `json:"cost"`
	MaxCost        float64      `json:"max_cost,omitempty"`
	Mode           plugins.Mode `json:"mode"`
	Engine         string       `json:"engine,omitempty"`
	// Running is set while a runner that will work on the goal is live.
	Running bool `json:"running"`
	// Working is set while its time counts: in a turn, its checks or its judgement.
	Working bool `json:"-"`
	// Holder is null in a fresh clone.
	Holder    *string            `json:"holder"`
	Checks    []string           `json:"checks,omitempty"`
	LastCheck checkpoint.Verdict `json:"last_check,omitempty"`
	Activity  string             `json:"activity,omitempty"`
	WaitUntil time.Time          `json:"wait_until,omitzero"`
	After     []string           `json:"after,omitempty"`
	// Notes is the agent's own: its steps, as a checklist.
	Notes    string           `json:"notes,omitempty"`
	Metric   *progress.Metric `json:"metric,omitempty"`
	Held     []workspace.Hold `json:"held,omitempty"`
	Worktree string           `json:"worktree,omitempty"`
	Next     string           `json:"next"`
}

// Goals describes the named goals, or all of them, in the order of the queue.
// It describes what it can even when it returns an error.
func Goals(ws *workspace.Workspace, v *workspace.View, names ...string) ([]Goal, error) {
	if len(names) == 0 {
		names = v.GoalNames()
	}
	var (
		queue    []*workspace.Goal
		problems []error
	)
	for _, name := range names {
		g, err := v.Goal(name)
		if problems = append(problems, err); g != nil {
			queue = append(queue, g)
		}
	}
	slices.SortFunc(queue, goals.Compare)
	checkoutMode, err := ws.CheckoutMode()
	problems = append(problems, err)
	main := look(ws, v)
	described := make([]Goal, 0, len(queue))
	for _, g := range queue {
		place, err := worktree.Locate(ws, v, g)
		if problems = append(problems, err); err != nil {
			continue
		}
		scene := main
		if place.Linked {
			scene = look(place.Workspace, place.View)
			scene.runner, scene.holds = cmp.Or(scene.runner, main.runner), append(scene.holds, main.holds...)
		}
		described = append(described, scene.describe(place, checkoutMode))
	}
	return described, errors.Join(problems...)
}

// scene is what goes on in a work tree.
type scene struct {
	runner *state.Runner
	// flight is what is in flight, if anything is.
	flight state.Flight
	// last is, by name, the latest event that says what is being done.
	last  map[string]event.Event
	holds []workspace.Hold
	now   time.Time
}

func look(ws *workspace.Workspace, v *workspace.View) scene {
	s := scene{runner: ws.Store.Runner(), holds: v.Holds(), now: ws.Clock.Now()}
	if s.runner == nil {
		return s
	}
	if flight, _ := ws.Store.Flight(); flight != nil { // It may land at any moment.
		s.flight = *flight
	}
	events, _ := ws.Store.Journal(-journalTail)
	s.last = map[string]event.Event{}
	for _, e := range events {
		if slices.Contains([]event.Kind{event.Turn, event.Action, event.Checking, event.Check, event.Checkpoint, event.Wait, event.Stop}, e.Kind) {
			s.last[e.Name] = e
		}
	}
	return s
}

func (s scene) covers(name string) bool {
	return s.runner != nil && (s.runner.Only == "" || s.runner.Only == name)
}

func (s scene) describe(place worktree.Place, checkoutMode plugins.Mode) Goal {
	g, p := place.Goal, place.Goal.Progress
	g.Facts.InTurn = s.flight.Name == g.Name && s.flight.Step != ""
	standing := place.Standing()
	d := Goal{
		Name: g.Name, Objective: g.Aim.Objective, Status: standing.Status, Reason: standing.Reason, Next: standing.Next,
		TurnsUsed: p.Turns, ElapsedSeconds: math.Round(p.Seconds*100) / 100, MaxSeconds: g.MaxTime.Seconds(),
		Tokens: p.Tokens, MaxTokens: g.MaxTokens, Cost: math.Round(p.Cost*1e6) / 1e6, MaxCost: g.MaxCost,
		Mode: checkoutMode, Engine: g.Engine, Checks: g.Checks, LastCheck: p.Check, After: g.After, Notes: string(p.Notes), Metric: p.Metric,
		Running: s.covers(g.Name) && (standing.Status == lifecycle.Active || g.Facts.InTurn),
	}
	if g.Turns > 0 {
		d.TurnsLimit = &g.Turns
	}
	if g.Holder != "" {
		d.Holder = &g.Holder
	}
	if d.Engine == "" && len(g.Engines) > 0 {
		d.Engine = g.Engines[0]
	}
	if place.Linked {
		d.Worktree = worktree.Path(g.Name)
	}
	if p.WaitUntil.After(s.now) {
		d.WaitUntil = p.WaitUntil
	}
	if standing.Status == lifecycle.Active {
		d.Mode = g.Mode()
	}
	if d.Running {
		if d.Next = "`goal status --watch` to follow it, `goal pause` to stop it"; d.Mode != plugins.ModePlan {
			d.Mode = cmp.Or(s.runner.Mode, d.Mode)
		}
		d.Working = s.flight.Name == g.Name
		s.addActivity(&d)
	}
	for _, hold := range s.holds {
		if name := hold.Name(); name == "" || name == g.Name {
			d.Held = append(d.Held, hold)
		}
	}
	return d
}

func (s scene) addActivity(d *Goal) {
	switch e := s.last[d.Name]; e.Kind { //nolint:exhaustive // After any other event there is no activity to name.
	case event.Action:
		d.Activity = e.Tool + " " + e.Text
	case event.Checking:
		d.Activity = "Check " + e.Text
	case event.Turn:
		d.Activity = e.Text
	case event.Wait:
		if e.Until.After(s.now) {
			d.Activity, d.WaitUntil = Waiting+e.Text, e.Until
		}
	}
}

// Foremost returns the goal that is being worked on, or else the first Active
// one, or else the first. It is nil when there is none.
func Foremost(described []Goal) *Goal {
	for _, fits := range []func(Goal) bool{
		func(g Goal) bool { return g.Working },
		func(g Goal) bool { return g.Activity != "" },
		func(g Goal) bool { return g.Status == lifecycle.Active },
		func(Goal) bool { return true },
	} {
		if i := slices.IndexFunc(described, fits); i >= 0 {
			return &described[i]
		}
	}
	return nil
}
