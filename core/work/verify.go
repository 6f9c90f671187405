package work

import (
	"cmp"
	"context"
	"slices"
	"time"

	"goal/core/event"
	"goal/core/rules"
	"goal/core/turn"
	"goal/core/workspace"
)

// verify puts a claim to the checks, if the files have changed since they ran,
// then to the commit alone and the checks as they were, and then to the judge.
func (w *Goals) verify(ctx context.Context, v *workspace.View, g *workspace.Goal, after turn.Handover) (Result, error) {
	ws := w.Pipeline.Workspace
	thread, err := ws.Store.Thread(g.Thread())
	if err != nil {
		return Result{}, err
	}
	// Work that is not committed, or a word that the agent has not heard, calls for another turn.
	if len(g.Unfinished) > 0 || thread.Unanswered() || w.offTarget(g) {
		return Result{}, w.apply(g, rules.ClaimWithdrawn{})
	}
	if len(g.OpenTasks()) > 0 {
		_, tree, err := w.Pipeline.Here()
		if err != nil {
			return Result{}, err
		}
		return Result{}, w.apply(g, rules.TasksLeft{Tree: tree})
	}
	// Only a turn that has just ended vouches for the work tree as it is now.
	checked := after.Fresh()

	judges, err := w.judges(ctx, v, g)
	if err != nil {
		return Result{}, err
	}
	if err := w.meet(ctx, v, g); err != nil {
		return Result{}, err
	}
	var engine string
	if len(judges) > 0 {
		chosen, wait, err := w.Pipeline.Agents.Choose(judges, v.Defaults.Engines, ws.Clock.Now())
		if chosen == "" {
			return Result{Wait: wait}, err
		}
		engine = chosen
	}

	var outcome rules.Event
	finished, err := w.Pipeline.Guard(ctx, guard(g), func(ctx context.Context, guarded turn.Guarded) (err error) {
		outcome, err = w.examine(ctx, guarded, v, g, engine, checked)
		return err
	})
	if err != nil || !finished || outcome == nil {
		return Result{}, err
	}
	if confirmed, done := outcome.(rules.ClaimConfirmed); done {
		if g.Progress.Request != nil {
			return Result{}, w.propose(g, confirmed)
		}
		return w.finish(ctx, g, confirmed)
	}
	return Result{}, w.apply(g, outcome)
}

// offTarget reports a metric that, measured on these files, misses its target.
func (w *Goals) offTarget(g *workspace.Goal) bool {
	metric := g.Goal.Metric
	if metric == nil || metric.Target == nil || w.needsMeasuring(g) {
		return false
	}
	return !rules.OnTarget(*metric, g.Progress.Metric.Best)
}

// checkClaim runs the checks on a claim. For a goal whose parts did the work, that may be their first run here.
func (w *Goals) checkClaim(ctx context.Context, emit event.Sink, g *workspace.Goal) error {
	began := time.Now()
	if _, err := w.check(ctx, emit, g, w.Pipeline.Site.CheckClaim); err != nil || !g.OnlyPartsWorked() {
		return err
	}
	return w.noteOutput(g, began)
}

// examine returns what becomes of a claim, or nil if it is still open.
func (w *Goals) examine(
	ctx context.Context,
	guarded turn.Guarded,
	v *workspace.View,
	g *workspace.Goal,
	engine string,
	checked bool,
) (rules.Event, error) {
	unmeasured := w.needsMeasuring(g)
	head, tree, err := w.Pipeline.Here()
	if err != nil {
		return nil, err
	}
	known := w.known.checks != nil && w.known.tree == tree && slices.Equal(w.known.commands, g.Goal.Checks)
	if !checked || !known {
		if err := w.checkClaim(ctx, guarded.Emit, g); err != nil {
			return nil, err
		}
	}
	record, err := w.Pipeline.Workspace.Store.Record(g.Name) // The checks may have run since g was read.
	if err != nil {
		return nil, err
	}
	flaky := record.Progress.IsFlaky
	checks, err := w.Pipeline.Site.RepeatFlaky(ctx, guarded.Emit, g.Goal, flaky, w.known.checks)
	if err != nil {
		return nil, err
	}
	w.known.checks = checks
	switch {
	case checks.Failure != nil:
		return rules.ClaimRefused{Check: rules.Fail, Tree: tree}, nil
	case unmeasured:
		return nil, w.measureStart(ctx, guarded.Emit, g) // The next pass holds the claim to that number.
	}

	trail, err := followTrail(w.Pipeline.Workspace.Repo, g.Progress, head)
	if err != nil {
		return nil, err
	}
	found, setback, err := w.prove(ctx, guarded.Emit, g, head, trail.changes, flaky)
	if err != nil || setback != nil {
		return setback, err
	}
	found.judgement = rules.Judgement{Engine: engine, Logged: trail.logged}
	switch {
	case engine != "":
		return w.judge(ctx, guarded, v, g, found)
	case found.doubt != "":
		return rules.ClaimDoubted{Reason: found.doubt, Tree: tree}, nil
	}
	lack := unverified
	if len(g.Progress.Parts) > 0 {
		lack = wholeUnverified
	}
	return found.confirmed(cmp.Or(w.known.checks.Account, lack), ""), nil
}
