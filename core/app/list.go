package app

import (
	"errors"
	"slices"
	"time"

	"goal/core/config"
	"goal/core/pacing"
	"goal/core/rules"
	"goal/core/text"
	"goal/core/workspace"
)

// KindGoal is the kind of a row that is no loop.
const KindGoal config.LoopKind = "goal"

// Row is one goal, loop, schedule or reminder.
type Row struct {
	Name   string          `json:"name"`
	Kind   config.LoopKind `json:"kind"`
	Status rules.Status    `json:"status"`
	// Thread, NextAt and TicksLeft are null where they do not apply.
	Thread    *string    `json:"thread"`
	NextAt    *time.Time `json:"next_at"`
	TicksLeft *int       `json:"ticks_left"`
	// Pacing is what makes a loop tick. The turns are a goal's.
	Pacing     string  `json:"pacing,omitempty"`
	TurnsUsed  int     `json:"turns_used,omitempty"`
	TurnsLimit *int    `json:"turns_limit,omitempty"`
	Running    bool    `json:"running"`
	Cost       float64 `json:"cost,omitempty"`
	MaxCost    float64 `json:"max_cost,omitempty"`
	Tokens     int64   `json:"tokens,omitempty"`
	MaxTokens  int64   `json:"max_tokens,omitempty"`
	// Reason is why it is Blocked, or the question that has paused a loop.
	Reason string `json:"reason,omitempty"`
	// Text is the start of the objective or the prompt.
	Text string `json:"text"`

	// These are for an [Entry]. held is set while an edit of its files awaits acceptance.
	next string
	held bool
}

const textWidth = 200

// List describes everything in force. It lists what it can even when it returns an error.
func (a App) List() ([]Row, error) {
	v, err := a.ws.Look()
	if err != nil {
		return nil, err
	}
	return a.rows(v)
}

func (a App) rows(v *workspace.View) ([]Row, error) {
	described, err := a.goals(v)
	rows := make([]Row, 0, len(described))
	for _, g := range withParts(described) {
		row := Row{
			Name: g.Name, Kind: KindGoal, Status: g.Status, TurnsUsed: g.TurnsUsed, TurnsLimit: g.TurnsLimit,
			Running: g.Running, Reason: g.Reason, Text: text.Line(g.Objective, textWidth),
			Cost: g.Cost, MaxCost: g.MaxCost, Tokens: g.Tokens, MaxTokens: g.MaxTokens,
			next: g.Next, held: len(g.Held) > 0,
		}
		if !g.WaitUntil.IsZero() {
			row.NextAt = &g.WaitUntil
		}
		rows = append(rows, row)
	}
	armed, loopErr := a.loops(v)
	return append(rows, armed...), errors.Join(err, loopErr, v.Broken())
}

// loops describes the loops, schedules and reminders.
func (a App) loops(v *workspace.View) (rows []Row, err error) {
	ws := a.ws
	s := scene{runner: ws.Store.Runner(), now: ws.Clock.Now()}
	surplus := v.Surplus()
	for _, name := range v.LoopNames() {
		l, problem := v.Loop(name)
		if problem != nil {
			err = errors.Join(err, problem)
			continue
		}
		if l.Progress.ID == "" {
			l.Progress.Loop.State = pacing.Arm(l.Loop, pacing.State{}, s.now)
		}
		row := Row{
			Name:      name,
			Kind:      l.Loop.Kind,
			Status:    rules.Active,
			Thread:    new(l.Thread()),
			TicksLeft: new(l.TicksLeft()),
			Pacing:    pacing.Describe(l.Loop),
			Running:   s.runner.Covers(name) && s.runner.Watch && !l.Loop.Paused,
			Text:      text.Line(l.Loop.Prompt, textWidth),
			Cost:      rounded(l.Progress.Cost),
			MaxCost:   l.Loop.MaxCost,
			Tokens:    l.Progress.Tokens,
			MaxTokens: l.Loop.MaxTokens,
			next:      "`goal resume " + name + "`",
			held:      slices.ContainsFunc(v.Holds(), func(hold workspace.Hold) bool { return hold.Name() == name }),
		}
		thread, problem := ws.Store.Thread(l.Thread())
		err = errors.Join(err, problem)
		if l.IsReminder() {
			row.Thread = nil
		}
		switch due := pacing.Due(l.Loop, l.Progress.Loop.State, s.now); {
		case l.Deleted:
			row.Status, row.Reason = rules.Blocked, "its file was deleted during a turn"
			row.next = "`goal reject " + name + "` brings it back, and `goal stop " + name + "` drops it"
		case l.EndedElsewhere():
			row.Status = rules.Paused
			row.Reason = "it has ended on another branch: `goal stop` removes it here, and `goal resume` runs it"
		case l.Loop.Paused:
			row.Status, row.Reason = rules.Paused, string(l.Progress.Blocked)
		case surplus[name] != nil:
			row.Status, row.Reason = rules.Blocked, surplus[name].Error()
			row.next = "`goal stop " + name + "`"
		case thread.Trouble != "":
			row.Status, row.Reason = rules.Blocked, thread.Trouble
		case !due.IsZero():
			row.NextAt = &due
		}
		rows = append(rows, row)
	}
	return rows, err
}

// withParts has each goal followed by those of its parts that are goals.
func withParts(described []Goal) (all []Goal) {
	for _, g := range described {
		all = append(all, g)
		for _, part := range g.Parts {
			if part.Goal != nil {
				all = append(all, *part.Goal)
			}
		}
	}
	return all
}
