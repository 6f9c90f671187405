package workspace

import (
	"cmp"
	"slices"
	"strings"

	"goal/core/config"
	"goal/core/rules"
	"goal/plugins"
)

// Goal is a goal as it is in force.
type Goal struct {
	rules.State
	// Aim is what the agent is to work towards, held edits included.
	Aim Aim
	// OwnChecks is its checks without those of its parts.
	OwnChecks []string
	// deleted and finishHeld say what a held edit of its files does, and
	// hasOthers that commands need its name.
	deleted, finishHeld, hasOthers bool
}

// Aim is an objective and the plan for it, if there is one.
type Aim struct{ Objective, Plan string }

// Digest changes whenever the aim does.
func (a Aim) Digest() string { return rules.Digest(a.Objective, a.Plan) }

// Facts is what the goal's status follows from, between turns.
func (g *Goal) Facts() rules.Facts {
	facts := rules.Facts{Goal: g.Goal, Progress: g.Progress, Deleted: g.deleted, FinishHeld: g.finishHeld}
	if g.hasOthers {
		facts.Name = g.Name
	}
	return facts
}

// Standing is the goal's status between turns.
func (g *Goal) Standing() rules.Standing { return rules.Stand(g.Facts()) }

// Mode is the mode of the goal's next turn, in a run whose own mode is given, if it has one.
func (g *Goal) Mode(run plugins.Mode) plugins.Mode {
	if rules.Planning(g.Goal, g.Progress) {
		return plugins.ModePlan
	}
	return g.WorkMode(run)
}

// WorkMode is the mode of the turns that do not plan.
func (g *Goal) WorkMode(run plugins.Mode) plugins.Mode {
	return cmp.Or(run, g.Grant.Mode, g.Goal.Permission)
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
	record, err := v.Record(name)
	if err != nil {
		return nil, err
	}
	g := &Goal{State: rules.State{Name: name, Goal: parsed, Record: record.Live()}, OwnChecks: parsed.Checks}
	v.aim(g)
	g.Goal.Checks = rules.AllChecks(g.Goal, v.Accepted(PlanPath(name)), g.Progress.Parts)
	g.Goal.Turns = rules.TurnsFor(g.Goal.Turns, len(g.Progress.Parts))
	g.Progress = rules.Retarget(g.Progress, g.Aim.Digest())
	for other := range v.ledger.Files {
		if other != file && strings.HasPrefix(other, GoalDir) && config.ParentOf(NameOf(other)) != name {
			g.hasOthers = true
			break
		}
	}
	return g, nil
}

// aim gives a goal its objective and plan. A held edit of either steers the agent, and holds the finish.
func (v *View) aim(g *Goal) {
	file := GoalPath(g.Name)
	g.Aim.Objective = g.Goal.WholeObjective()
	if edited, held := v.heldAbove(file); held {
		v.aimAt(g, edited)
	}
	if version := v.ledger.Files[file]; version.Held {
		v.aimAt(g, version.Seen)
	}
	g.finishHeld = g.finishHeld || g.HeldTasks() != ""
	// A plan of an earlier goal of this name is not this one's.
	if g.Progress.Plan == "" {
		return
	}
	plan := v.ledger.Files[PlanPath(g.Name)]
	g.Aim.Plan = string(plan.Accepted)
	if plan.Held && v.Problem(PlanPath(g.Name)) == nil {
		g.Aim.Plan = string(plan.Seen)
		g.finishHeld = true
	}
}

// aimAt takes in a held version of a goal's file.
func (v *View) aimAt(g *Goal, held []byte) {
	g.deleted = g.deleted || held == nil
	edited, err := v.Defaults.ParseGoal(config.File{Path: GoalPath(g.Name), Data: held})
	if err != nil {
		return
	}
	g.Aim.Objective = edited.WholeObjective()
	g.finishHeld = g.finishHeld || edited.Objective != g.Goal.Objective || addsChecks(g.Goal.Checks, edited.Checks)
}

// addsChecks reports an edit that only asks for more. It must not run unaccepted,
// yet finishing without it would be finishing short of what the user last wrote.
func addsChecks(accepted, edited []string) bool {
	dropped := func(check string) bool { return !slices.Contains(edited, check) }
	return len(edited) > len(accepted) && !slices.ContainsFunc(accepted, dropped)
}

// Finished returns the settings that a goal which has ended ran by, from the last
// commit that had its file. Where none has, they are the defaults.
func (v *View) Finished(name string) config.Goal {
	file := config.File{Path: GoalPath(name), Data: v.w.Repo.FileBeforeRemoval(GoalPath(name))}
	if goal, err := v.Defaults.ParseGoal(file); err == nil {
		return goal
	}
	return v.Defaults.Goal
}
