package goals

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/lifecycle"
	"goal/core/pacing"
	"goal/core/progress"
	"goal/core/state"
	"goal/core/text"
	"goal/core/turn"
	"goal/core/workspace"
	"goal/plugins"
)

const longestWait = time.Hour + time.Minute

// goalTurn is the [turn.Subject] of one turn of a goal.
type goalTurn struct {
	w *Worker
	// goal is as the turn found it, and told as the agent last heard of it.
	goal, told *workspace.Goal
	planning   bool
	counted    bool
	// reaimed is set when the objective or the plan changed under the turn.
	reaimed  bool
	measured *measurement
}

func (w *Worker) job(v *workspace.View, g *workspace.Goal, engine string) turn.Job {
	number := g.Progress.Turns + 1
	subject := &goalTurn{w: w, goal: g, told: g, planning: lifecycle.Planning(g.Goal, g.Progress)}
	job := turn.Job{
		Name: g.Name, ID: g.Progress.ID, Thread: g.Thread(), Step: checkpoint.StepTurn, Number: number,
		Title: fmt.Sprintf("Turn %d", number), Engine: engine, Settings: v.Defaults.Engines[engine], Work: g.Work, Limits: g.Limits,
		Session: plugins.Session{Mode: w.mode(g), Allow: slices.Concat(g.Checks, g.Grant.Allow)},
		Writes:  true, Checks: g.Checks, Protect: g.Protect, Subject: subject,
	}
	if g.Turns > 0 {
		job.Title += fmt.Sprintf(" of %d", g.Turns)
	}
	if g.Metric != nil {
		job.Ratchet, job.Session.Allow = true, append(job.Session.Allow, g.Metric.Command)
	}
	if subject.planning {
		job.Title += ", planning"
		job.Step, job.Writes, job.Session = checkpoint.StepPlan, false, plugins.Session{Mode: plugins.ModePlan, Prose: true}
	}
	return job
}

func (s *goalTurn) Count(record *state.Record) {
	s.counted = true
	record.Progress = lifecycle.Retarget(record.Progress, s.goal.Aim.Digest())
	record.Progress.Turns++
	record.Progress.WaitUntil = time.Time{}
}

func (s *goalTurn) Refund(record *state.Record) { record.Progress.Turns-- }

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
	if g.Notes != s.told.Notes && g.Notes != "" {
		d.Steer = append(d.Steer, "The user's notes have been changed. They are now:\n\n"+g.Notes)
	}
	s.told, s.reaimed = g, s.reaimed || g.Aim != s.goal.Aim
	return d
}

func (s *goalTurn) Conclude(v *workspace.View, record *state.Record, t *turn.Turn) error {
	p := &record.Progress
	if now, _ := v.Goal(s.goal.Name); now != nil && now.Aim != s.goal.Aim {
		if s.reaimed = true; t.Derailed != "" {
			// The objective of another branch is no answer to being left on it.
			p.Aim = now.Aim.Digest()
		}
	}
	record.Denied = t.Denied
	if s.planning {
		return s.concludePlan(v, p, t)
	}
	if t.Whole() {
		s.w.known.aim, p.Review = s.goal.Aim.Digest(), ""
	}
	if t.Report != nil && t.Report.Notes != "" {
		p.Notes = progress.Prose(t.Report.Notes)
	}
	if t.Checks != nil {
		p.Check = t.Checks.Verdict
	}
	if attempted(t) && s.goal.Metric == nil {
		p.Trees = lifecycle.Remember(p.Trees, t.Before)
	}
	ending := lifecycle.Ending{Report: t.Report, Cut: !t.Whole(), Check: p.Check, StartedFailing: p.StartedFailing}
	if len(t.Stranded) > 0 {
		t.Tell("The goal cannot finish while there is uncommitted work in " + text.List(t.Stranded) + ". In a submodule, commit it there. " +
			"In a repository that you made for this work, remove its .git. Leave any other as it is, and add it to .gitignore.")
	}
	switch {
	case t.Derailed != "":
		p.Blocked = progress.Prose(t.Derailed)
	case len(t.Stranded) > 0 && s.goal.Metric != nil:
		p.Blocked = progress.Prose("an attempt left work in " + text.List(t.Stranded) + ", which can be neither kept nor put back")
	case t.Says(plugins.StatusBlocked):
		p.Blocked = question(t)
	case t.Says(plugins.StatusWait):
		p.WaitUntil = s.w.Clock.Now().Add(pacing.Clamp(time.Duration(min(t.Report.WaitSeconds, 1e6)) * time.Second)).UTC()
	case s.goal.Metric != nil, !ending.Claims():
	case s.reaimed:
		s.w.Emit.For(s.goal.Name).Notice("The agent says it is done, but the objective or plan changed under that turn.")
	case t.Checks != nil && t.Checks.Failure != nil:
		s.w.Emit.For(s.goal.Name).Notice("The agent says it is done, but a check fails: claim rejected.")
	default:
		p.Claim = progress.Prose(cmp.Or(text.Clip(strings.TrimSpace(t.Summary()), 4<<10), "done"))
		if t.Report == nil {
			// Its last words may be raw output, which is never committed.
			p.Claim = "The agent gave no report, but the checks now pass."
		}
	}
	if s.goal.Metric != nil {
		s.concludeMetric(p, t)
	}
	return nil
}

func question(t *turn.Turn) progress.Prose {
	return progress.Prose(cmp.Or(strings.TrimSpace(t.Report.Summary), "the agent needs a person, and did not say why"))
}

// attempted reports whether a turn had its chance to make progress.
func attempted(t *turn.Turn) bool {
	_, timedOut := t.Cut.(*turn.TimeoutError) //nolint:errorlint // A context's cause is never wrapped.
	return (t.Cut == nil || timedOut) && !t.Says(plugins.StatusWait)
}

func (s *goalTurn) concludePlan(v *workspace.View, p *progress.Progress, t *turn.Turn) error {
	plan, name := strings.TrimSpace(t.Text), s.goal.Name
	if asks := t.Says(plugins.StatusBlocked); asks || !t.Whole() || plan == "" {
		if asks {
			p.Blocked = question(t)
		} else if t.Cut == nil {
			p.Blocked = "the planning turn ended without a plan"
		}
		v.NoteMessage(t.Message)
		return nil
	}
	if p.Plan = progress.PlanProposed; s.goal.Plan == config.PlanAuto {
		p.Plan = progress.PlanApproved
	}
	t.Message.Subject, t.Message.Body = checkpoint.OwnSubject("plan "+name), ""
	if err := v.Edit(workspace.PlanPath(name), workspace.Overwrite([]byte(plan+"\n"))); err != nil {
		return err
	}
	v.NoteMessage(t.Message)
	s.w.Emit.For(name).Notice("The plan is in %s.", workspace.PlanPath(name))
	return nil
}

func (s *goalTurn) Settle(v *workspace.View, record *state.Record, t *turn.Turn) error {
	known, p := &s.w.known, &record.Progress
	switch {
	case t.Message.Discarded != "":
	case t.Checks != nil:
		known.checks, known.tree = t.Checks, t.After
	case len(s.goal.Checks) == 0:
		known.tree = t.After
	case t.Changed:
		known.checks = nil // The turn was cut before its checks, so they run before the next.
	}
	if s.settleMetric(record, t); t.Retouched && (p.Claim != "" || s.goal.Metric != nil) {
		known.checks, record.Measured = nil, "" // A claim would otherwise rest on them.
	}
	if t.Refusal != nil || len(t.Stranded) > 0 {
		p.Claim = ""
	}
	if !t.Changed && t.After != "" {
		p.Trees = lifecycle.Alias(p.Trees, t.Before, t.After)
	}
	if attempted(t) && !s.planning && t.Failure == nil && p.Claim == "" && p.Blocked == "" && lifecycle.Stalled(p.Trees, t.After) {
		block(v, s.goal.Name, record, stallReason(record, t))
	}
	return nil
}

func stallReason(record *state.Record, t *turn.Turn) string {
	reason := fmt.Sprintf("stalled: %d turns in a row changed nothing new", lifecycle.StallTurns)
	switch {
	case len(t.Stranded) > 0:
		reason += ", and the work in " + text.List(t.Stranded) + " is in no commit"
	case t.Refusal != nil:
		reason += ", and a git hook keeps refusing the work. Mend the hook, or set commit_hooks = false"
	case len(record.Denied) > 0:
		reason += fmt.Sprintf(". These were denied: %s. Allow them with `goal set --update --allow CMD`, or widen `permission`", text.List(record.Denied))
	case record.Progress.Review != "":
		reason += ". The judge says: " + text.Line(string(record.Progress.Review), 400)
	default:
		reason += ". `goal show --transcript` has what the agent did, and what the checks said"
	}
	return reason
}
