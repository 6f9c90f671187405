package work

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"goal/core/check"
	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/event"
	"goal/core/rules"
	"goal/core/turn"
	"goal/core/workspace"
	"goal/plugins"
)

// goalTurn is the [turn.Subject] of one turn of a goal.
type goalTurn struct {
	pipeline *turn.Pipeline
	known    *knowledge
	emit     event.Sink
	// goal is as the turn found it, and told as the agent last heard of it.
	goal, told *workspace.Goal
	planning   bool
	counted    bool
	// reaimed is set when the objective or the plan changed under the turn.
	reaimed bool
	// retold is set when the agent was told of any change.
	retold bool
	// measured is the metric of the turn's files, or unmeasured why it gave no number.
	measured   *check.Measurement
	unmeasured error
}

func (w *Goals) job(v *workspace.View, g *workspace.Goal, engine string) turn.Job {
	number := g.Progress.Turns + 1
	subject := &goalTurn{
		pipeline: w.Pipeline, known: &w.known, emit: w.Pipeline.Emit.For(g.Name),
		goal: g, told: g, planning: rules.Planning(g.Goal, g.Progress),
	}
	job := turn.Job{
		Name: g.Name, ID: g.Progress.ID, Thread: g.Thread(), Step: rules.StepTurn, Number: number,
		Title: fmt.Sprintf("Turn %d", number), Engine: engine, Settings: v.Defaults.Engines[engine],
		Work: g.Goal.Work, Goal: g.Goal, Writes: true, Subject: subject,
		OnlyClaims: w.known.checks.Hang() != nil && g.Goal.Metric == nil,
		Session:    plugins.Session{Mode: g.Mode(w.Permission), Allow: g.Grant.Allow},
	}
	job.Told = rules.Digest(g.Aim.Objective, g.Goal.Notes)
	job.Stalling = rules.Stalling(g.Progress, cmp.Or(w.known.checks.Unseen, w.known.tree))
	job.ChecksDue, job.ChecksOwed = w.known.checks.Due, w.known.checks.Unseen != ""
	if g.Goal.Turns > 0 {
		job.Title += fmt.Sprintf(" of %d", g.Goal.Turns)
	}
	if subject.planning {
		job.Title += ", planning"
		job.Step = rules.StepPlan
		job.Writes = false
		job.Session = plugins.Session{Mode: plugins.ModePlan, Prose: true}
	}
	return job
}

// apply puts an event to the goal's record as it is now, under the settings that the turn began with.
func (s *goalTurn) apply(tx *workspace.Tx, e rules.Event) error {
	record, err := tx.Record(s.goal.Name)
	if err != nil {
		return err
	}
	return tx.Do(&rules.State{Name: s.goal.Name, Goal: s.goal.Goal, Record: record}, s.emit, e)
}

func (s *goalTurn) Count(tx *workspace.Tx) error {
	s.counted = true
	return errors.Join(
		s.apply(tx, rules.TurnStarted{Aim: s.goal.Aim.Digest()}),
		s.apply(tx, rules.ShiftBegan{At: turn.FileClock()}),
	)
}

func (s *goalTurn) Refund(tx *workspace.Tx) error {
	return errors.Join(s.apply(tx, rules.TurnRefunded{}), s.apply(tx, rules.ShiftEnded{At: time.Now()}))
}

func (s *goalTurn) Watch(v *workspace.View) (d turn.Directive) {
	g, stop := current(v, s.goal, s.counted)
	if stop != nil {
		return turn.Directive{Stop: stop}
	}
	// An agent can take seconds to start, and an edit in that time precedes the turn.
	if !s.counted && (g.Aim != s.goal.Aim || !reflect.DeepEqual(g.Goal, s.goal.Goal)) {
		return turn.Directive{Stop: errEdited}
	}
	if g.Aim.Objective != s.told.Aim.Objective {
		d.Steer = append(d.Steer, "The objective has been changed. It is now:\n\n"+g.Aim.Objective)
	}
	if g.Aim.Plan != s.told.Aim.Plan {
		d.Steer = append(d.Steer, "The plan has been changed. It is now:\n\n"+g.Aim.Plan)
	}
	if notes := g.Goal.Notes; notes != s.told.Goal.Notes && notes != "" {
		d.Steer = append(d.Steer, "The user's notes have been changed. They are now:\n\n"+notes)
	}
	s.told = g
	s.retold = s.retold || len(d.Steer) > 0
	s.reaimed = s.reaimed || g.Aim != s.goal.Aim
	return d
}

func (s *goalTurn) Conclude(tx *workspace.Tx, t *turn.Turn) error {
	t.Retold = s.retold
	if err := s.apply(tx, rules.ShiftEnded{At: t.Stopped}); err != nil {
		return err
	}
	if s.planning {
		return s.concludePlan(tx, t)
	}
	ended := rules.TurnEnded{Attempt: t.Attempt, Reaimed: s.reaimed, Now: s.pipeline.Workspace.Clock.Now()}
	if now, _ := tx.Goal(s.goal.Name); now != nil && now.Aim != s.goal.Aim { // A broken one is as it was.
		ended.Reaimed, ended.Aim = true, now.Aim.Digest()
	}
	if t.Whole() {
		s.known.aim = s.goal.Aim.Digest()
	}
	ended.Marked = s.pipeline.Workspace.Repo.Marked(s.goal.Progress.Conflicts)
	ended.Trial = s.trial(t)
	ended.Untouched = s.untouched(t)
	ended.Failure, ended.Endless = s.failure(t)
	if err := s.apply(tx, ended); err != nil {
		return err
	}
	if ended.Trial == nil || ended.Trial.Kept {
		return nil
	}
	return s.discard(tx, t, *ended.Trial)
}

// untouched reports whether a turn with no report leaves the files as the goal found them.
func (s *goalTurn) untouched(t *turn.Turn) bool {
	if t.Report != nil || t.Changed {
		return false
	}
	first, err := checkpoint.Fingerprint(s.pipeline.Workspace.Repo, s.goal.Progress.Base)
	return err == nil && first == t.Before // A shallow clone may lack the first commit.
}

// failure stands for how the checks fail after a turn. endless is set when one has now timed out twice.
func (s *goalTurn) failure(t *turn.Turn) (signature, endless string) {
	if hang := t.Checks.Hang(); hang != nil && s.known.checks.Hang() != nil {
		endless = "a check keeps timing out. " + neverEnds(hang)
	}
	if checks := cmp.Or(t.Checks, s.known.checks); checks != nil && checks.Failure != nil {
		signature = check.Signature(checks.Failure.Command + "\n" + checks.Failure.Output)
	}
	return signature, endless
}

func (s *goalTurn) concludePlan(tx *workspace.Tx, t *turn.Turn) error {
	plan, file := strings.TrimSpace(t.Text), workspace.PlanPath(s.goal.Name)
	written := t.Whole() && plan != "" && !t.Says(plugins.StatusBlocked)
	if err := s.apply(tx, rules.PlanEnded{Attempt: t.Attempt, Written: written}); err != nil {
		return err
	}
	if written {
		if err := tx.Edit(file, workspace.Overwrite(planFile(s.pipeline.Workspace.Repo, plan))); err != nil {
			return err
		}
		t.Message.Subject, t.Message.Body = checkpoint.OwnSubject("plan "+s.goal.Name), ""
		s.emit.Notice("The plan is in %s.", file)
	}
	tx.NoteMessage(t.Message)
	if !written || !s.goal.Goal.Split {
		return nil
	}
	parts, problem := config.ParseParts([]byte(plan))
	proposed := rules.SplitProposed{Parts: parts}
	if problem != nil {
		proposed.Problem = problem.Error()
	}
	return s.apply(tx, proposed)
}

func (s *goalTurn) Settle(tx *workspace.Tx, t *turn.Turn) error {
	record, err := tx.Record(s.goal.Name)
	if err != nil {
		return err
	}
	s.learn(t, record.Progress.Claim != "")
	if s.planning {
		return nil
	}
	if t.Checks != nil && t.Checks == s.known.checks {
		if err := s.apply(tx, t.Checks.On(s.known.tree)); err != nil {
			return err
		}
	}
	return s.apply(tx, rules.TurnLanded{Attempt: t.Attempt, Kept: t.Keep, Metric: s.goal.Progress.Metric})
}

// learn keeps how the checks stand on the files that the turn left.
func (s *goalTurn) learn(t *turn.Turn, claimed bool) {
	known := s.known
	switch {
	case t.Retouched && (claimed || s.goal.Goal.Metric != nil):
		known.checks = nil // A claim would otherwise rest on checks of other files.
	case t.Message.Discarded != "":
	case t.Checks != nil:
		known.checks, known.tree = t.Checks, t.After
	case t.PutOff && t.After != "":
		known.checks = &check.Result{Due: known.checks.Due, Unseen: t.After}
		known.tree = "" // No claim may rest on that.
	case len(s.goal.Goal.Checks) == 0:
		known.tree = t.After
	case t.Changed && known.checks.Hang() == nil:
		known.checks = nil // The turn was cut before its checks, so they run before the next.
	}
}
