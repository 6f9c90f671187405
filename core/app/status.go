package app

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"

	"goal/core/event"
	"goal/core/integrate"
	"goal/core/rules"
	"goal/core/tasks"
	"goal/core/workspace"
	"goal/plugins"
)

// journalTail is enough of a run's journal to hold its last event.
const journalTail = 32 << 10

// Waiting opens the activity of a goal that waits.
const Waiting = "Waiting: "

// Goal is where a goal stands. Its JSON names are a promise to scripts.
type Goal struct {
	Name      string       `json:"name"`
	Objective string       `json:"objective"`
	Status    rules.Status `json:"status"`
	Reason    string       `json:"reason,omitempty"`
	TurnsUsed int          `json:"turns_used"`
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
	Holder    *string       `json:"holder"`
	Checks    []string      `json:"checks,omitempty"`
	LastCheck rules.Verdict `json:"last_check,omitempty"`
	Activity  string        `json:"activity,omitempty"`
	WaitUntil time.Time     `json:"wait_until,omitzero"`
	After     []string      `json:"after,omitempty"`
	// Notes is the agent's own: its steps, as a checklist.
	Notes    string           `json:"notes,omitempty"`
	Metric   *rules.Metric    `json:"metric,omitempty"`
	Held     []workspace.Hold `json:"held,omitempty"`
	Worktree string           `json:"worktree,omitempty"`
	Parts    []Part           `json:"parts,omitempty"`
	Next     string           `json:"next"`
	// TaskFile is the file that it follows, and Tasks the boxes in that.
	TaskFile string       `json:"task_file,omitempty"`
	Tasks    []tasks.Task `json:"tasks,omitempty"`
	Plan     *Plan        `json:"plan,omitempty"`
}

// Plan is what a goal's planning turn wrote, with any edits.
type Plan struct {
	File string `json:"file"`
	Text string `json:"text"`
	// Proposed is set while it awaits approval.
	Proposed bool `json:"proposed"`
}

func (g Goal) stop() *rules.Stop {
	return rules.Standing{Status: g.Status, Reason: g.Reason, Next: g.Next}.Stop()
}

// goals describes the named goals, or all of them, in the order of the queue.
// It describes what it can even when it returns an error.
func (a App) goals(v *workspace.View, names ...string) ([]Goal, error) {
	ws := a.ws
	if len(names) == 0 {
		names = withoutParts(v.GoalNames())
	}
	var (
		queue    []*workspace.Goal
		problems []error
	)
	for _, name := range names {
		g, err := v.Goal(name)
		problems = append(problems, err)
		if g != nil {
			queue = append(queue, g)
		}
	}
	slices.SortFunc(queue, workspace.InQueueOrder)
	checkoutMode, err := ws.CheckoutMode()
	problems = append(problems, err)
	main := look(ws, v)
	described := make([]Goal, 0, len(queue))
	for _, g := range queue {
		place, err := integrate.Locate(ws, v, g)
		if err != nil {
			problems = append(problems, err)
			continue
		}
		scene := main
		if place.Site != nil {
			scene = look(place.Workspace, place.View)
			scene.runner = cmp.Or(scene.runner, main.runner)
			scene.holds = append(scene.holds, main.holds...)
		}
		d := scene.describe(place, checkoutMode)
		d.Parts = a.parts(place)
		described = append(described, d)
	}
	return described, errors.Join(problems...)
}

// scene is what goes on in a work tree.
type scene struct {
	runner *workspace.Runner
	// flight is what is in flight, if anything is.
	flight workspace.Flight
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
		telling := []event.Kind{
			event.Turn, event.Action, event.Checking, event.Check, event.Checkpoint, event.Wait, event.Stop,
		}
		if slices.Contains(telling, e.Kind) {
			s.last[e.Name] = e
		}
	}
	return s
}

func (s scene) describe(place integrate.Place, checkoutMode plugins.Mode) Goal {
	g, p := place.Goal, place.Goal.Progress
	inTurn := s.flight.Name == g.Name && s.flight.Step != ""
	standing := place.Standing(inTurn)
	d := Goal{
		Name:           g.Name,
		Objective:      g.Aim.Objective,
		Status:         standing.Status,
		Reason:         standing.Reason,
		Next:           standing.Next,
		TurnsUsed:      p.Turns,
		ElapsedSeconds: math.Round(p.Seconds*100) / 100,
		MaxSeconds:     g.Goal.MaxTime.Seconds(),
		Tokens:         p.Tokens,
		MaxTokens:      g.Goal.MaxTokens,
		Cost:           rounded(p.Cost),
		MaxCost:        g.Goal.MaxCost,
		Mode:           checkoutMode,
		Engine:         g.Engine,
		Checks:         g.Goal.Checks,
		LastCheck:      p.Check,
		After:          g.Goal.After,
		Notes:          string(p.Notes),
		Metric:         p.Metric,
		Running:        s.runner.Covers(g.Name) && (standing.Status == rules.Active || inTurn),
	}
	d.TaskFile, d.Tasks = g.Goal.Tasks, tasksOf(place.Workspace, g)
	if g.Aim.Plan != "" {
		d.Plan = &Plan{File: workspace.PlanPath(g.Name), Text: g.Aim.Plan, Proposed: p.Plan == rules.PlanProposed}
	}
	if g.Goal.Turns > 0 {
		d.TurnsLimit = &g.Goal.Turns
	}
	if g.Holder != "" {
		d.Holder = &g.Holder
	}
	if d.Engine == "" && len(g.Goal.Engines) > 0 {
		d.Engine = g.Goal.Engines[0]
	}
	if place.Site != nil {
		d.Worktree = place.Dir()
	}
	if p.WaitUntil.After(s.now) {
		d.WaitUntil = p.WaitUntil
	}
	if standing.Status == rules.Active {
		d.Mode = g.Mode("")
	}
	if d.Running {
		d.Next = "`goal status --watch` to follow it, `goal pause` to stop it"
		if d.Mode != plugins.ModePlan {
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
		func(g Goal) bool { return g.Status == rules.Active },
		func(Goal) bool { return true },
	} {
		if i := slices.IndexFunc(described, fits); i >= 0 {
			return &described[i]
		}
	}
	return nil
}
