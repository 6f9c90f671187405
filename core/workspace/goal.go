package workspace

import (
	"cmp"
	"slices"
	"strings"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/lifecycle"
	"goal/core/progress"
	"goal/core/state"
	"goal/core/text"
	"goal/plugins"
)

// Goal is a goal as it is in force.
type Goal struct {
	config.Goal
	state.Record
	Name string
	// Aim is what the agent is to work towards, held edits included.
	Aim Aim
	// Facts is what the goal's status follows from.
	Facts lifecycle.Facts
}

// Aim is an objective and the plan for it, if there is one.
type Aim struct{ Objective, Plan string }

// Digest changes whenever the aim does.
func (a Aim) Digest() string { return Digest(a.Objective, a.Plan) }

// Standing is the goal's status between turns.
func (g *Goal) Standing() lifecycle.Standing { return lifecycle.Stand(g.Facts) }

// Thread names the goal's conversation.
func (g *Goal) Thread() string { return state.GoalThread(g.Progress.ID) }

// Mode is the mode of the goal's next turn.
func (g *Goal) Mode() plugins.Mode {
	if lifecycle.Planning(g.Goal, g.Progress) {
		return plugins.ModePlan
	}
	return cmp.Or(g.Grant.Mode, g.Permission)
}

// Goal returns a goal, or nil when none of that name is in force.
func (v *View) Goal(name string) (*Goal, error) {
	file := GoalPath(name)
	if !v.Has(file) {
		return nil, nil // A goal may end at any moment; that is no error.
	}
	parsed, err := v.Defaults.ParseGoal(v.accepted(file))
	if err != nil {
		return nil, err
	}
	g := &Goal{Goal: parsed, Name: name, Aim: Aim{Objective: parsed.Objective}}
	if g.Record, err = v.live(name); err != nil {
		return nil, err
	}
	if version := v.ledger.Files[file]; version.Held {
		g.Facts.Deleted = version.Seen == nil
		if edited, err := v.Defaults.ParseGoal(config.File{Path: file, Data: version.Seen}); err == nil {
			g.Aim.Objective = edited.Objective
			g.Facts.FinishHeld = edited.Objective != parsed.Objective || addsChecks(parsed.Checks, edited.Checks)
		}
	}
	// A plan of an earlier goal of this name is not this one's.
	if plan := v.ledger.Files[PlanPath(name)]; g.Progress.Plan != "" {
		if g.Aim.Plan = string(plan.Accepted); plan.Held && v.Problem(PlanPath(name)) == nil {
			g.Aim.Plan, g.Facts.FinishHeld = string(plan.Seen), true
		}
	}
	g.Progress = lifecycle.Retarget(g.Progress, g.Aim.Digest())
	g.Facts.Goal, g.Facts.Progress = parsed, g.Progress
	for other := range v.ledger.Files {
		if other != file && strings.HasPrefix(other, GoalDir) {
			g.Facts.Name = name
			break
		}
	}
	return g, nil
}

// addsChecks reports an edit that only asks for more. It must not run unaccepted,
// yet finishing without it would be finishing short of what the user last wrote.
func addsChecks(accepted, edited []string) bool {
	return len(edited) > len(accepted) && !slices.ContainsFunc(accepted, func(check string) bool { return !slices.Contains(edited, check) })
}

// Loop is a loop, schedule or reminder as it is in force.
type Loop struct {
	config.Loop
	state.Record
	Name string
	// Deleted is set when its file vanished during a turn.
	Deleted bool
}

// Loop returns a loop, or nil when none of that name is in force. Its Thread and
// Progress.Loop are always set.
func (v *View) Loop(name string) (*Loop, error) {
	file := LoopPath(name)
	if !v.Has(file) {
		return nil, nil // A loop may end at any moment; that is no error.
	}
	parsed, err := v.Defaults.ParseLoop(v.accepted(file))
	if err != nil {
		return nil, err
	}
	l := &Loop{Loop: parsed, Name: name, Deleted: v.OnDisk(file) == nil}
	l.Thread = cmp.Or(l.Thread, name)
	if l.Record, err = v.live(name); l.Progress.Loop == nil {
		l.Progress.Loop = &progress.Loop{}
	}
	return l, err
}

// CheckoutMode is the mode that the user set for this checkout.
func (w *Workspace) CheckoutMode() (plugins.Mode, error) {
	checkout, err := w.Store.Checkout()
	return cmp.Or(checkout.Mode, plugins.ModeDefault), err
}

// Adopt gives a goal its id, and has it committed as set.
func (v *View) Adopt(g *Goal) (err error) {
	v.Note(g.Name, checkpoint.StepSet, "set "+g.Name, text.Clip(g.Objective, 4<<10))
	g.Record, err = v.Begin(g.Name)
	return err
}
