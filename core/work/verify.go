package work

import (
	"context"
	"slices"

	"goal/core/rules"
	"goal/core/turn"
	"goal/core/workspace"
)

// verdict is what became of a claim. With no field set, it is still open.
type verdict struct {
	evidence string
	// rejected is set when a check fails, review when the judge refuses, and
	// undecided when the judge gives no answer.
	rejected          bool
	review, undecided string
}

// verify puts a claim to the checks, if the files have changed since they ran,
// and then to the judge.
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
	// Only a turn that has just ended vouches for the work tree as it is now.
	checked := after.Fresh()

	judges, err := w.judges(ctx, v, g)
	if err != nil {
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

	var found verdict
	finished, err := w.Pipeline.Guard(ctx, guard(g), func(ctx context.Context, guarded turn.Guarded) (err error) {
		found, err = w.examine(ctx, guarded, v, g, engine, checked)
		return err
	})
	switch {
	case err != nil, !finished:
		return Result{}, err
	case found.evidence != "":
		return w.finish(ctx, g, found.evidence)
	case found.undecided != "":
		err = w.apply(g, rules.Block{Reason: found.undecided})
	case found.rejected, found.review != "":
		err = w.apply(g, rules.ClaimRefused{Check: w.known.checks.Verdict, Review: found.review, Tree: w.known.tree})
	}
	return Result{}, err
}

// offTarget reports a metric that, measured on these files, misses its target.
func (w *Goals) offTarget(g *workspace.Goal) bool {
	metric := g.Goal.Metric
	if metric == nil || metric.Target == nil || w.needsMeasuring(g) {
		return false
	}
	return !rules.OnTarget(*metric, g.Progress.Metric.Best)
}

func (w *Goals) examine(ctx context.Context, guarded turn.Guarded, v *workspace.View, g *workspace.Goal, engine string, checked bool) (verdict, error) {
	unmeasured := w.needsMeasuring(g)
	head, tree, err := w.Pipeline.Here()
	if err != nil {
		return verdict{}, err
	}
	known := w.known.checks != nil && w.known.tree == tree && slices.Equal(w.known.commands, g.Goal.Checks)
	if !checked || !known {
		if _, err := w.check(ctx, guarded.Emit, g); err != nil {
			return verdict{}, err
		}
	}
	switch {
	case w.known.checks.Failure != nil:
		return verdict{rejected: true}, nil
	case unmeasured:
		return verdict{}, w.measureStart(ctx, guarded.Emit, g) // The next pass holds the claim to that number.
	}
	return w.judge(ctx, guarded, v, g, engine, head)
}
