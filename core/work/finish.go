package work

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"goal/core/git"
	"goal/core/rules"
	"goal/core/text"
	"goal/core/workspace"
)

// finish makes the done commit. If that cannot be committed or delivered, the
// goal is put back as it was, claim and all.
func (w *Goals) finish(ctx context.Context, claimed *workspace.Goal, confirmed rules.ClaimConfirmed) (Result, error) {
	ws, emit := w.Pipeline.Workspace, w.Pipeline.Emit.For(claimed.Name)
	before, err := ws.Repo.Head()
	if err != nil {
		return Result{}, err
	}
	var (
		g       *workspace.Goal
		file    []byte
		effects rules.Effects
	)
	err = ws.Update(func(tx *workspace.Tx) (err error) {
		g = stillClaimed(tx.View, claimed)
		if g == nil {
			return nil
		}
		file = tx.Accepted(workspace.GoalPath(g.Name))
		confirmed.File, confirmed.Plan = file, tx.Accepted(workspace.PlanPath(g.Name))
		effects, err = tx.Apply(&g.State, confirmed, emit)
		return err
	})
	if err != nil || effects.End == nil {
		return Result{}, err
	}

	err = ws.PublishStep(context.WithoutCancel(ctx), g.Name, emit)
	if err == nil {
		err = w.Share.Deliver(ctx)
	}
	if err == nil {
		return Result{Stop: effects.Stop}, nil
	}

	if undoing := ws.UndoFinish(g, file, before); undoing != nil {
		return Result{}, errors.Join(err, undoing)
	}
	if refusal, refused := errors.AsType[*git.Refusal](err); refused {
		emit.Warn("%s", text.Clip(refusal.Output, 4<<10))
		err = w.apply(g, rules.Block{
			Reason: "a git hook refused the commit that finishes the goal. Mend the hook, or set commit_hooks = false",
		})
	}
	return Result{}, err
}

// stillClaimed returns a goal as it is now, or nil if the user spoke or the finish line moved while the judge sat.
func stillClaimed(v *workspace.View, claimed *workspace.Goal) *workspace.Goal {
	g, _ := current(v, claimed, false)
	if g == nil || g.Progress.Claim == "" || !sameFinishLine(g, claimed) {
		return nil
	}
	return g
}

func sameFinishLine(a, b *workspace.Goal) bool {
	sameChecks := slices.Equal(a.Goal.Checks, b.Goal.Checks) && reflect.DeepEqual(a.Goal.Metric, b.Goal.Metric)
	sameTasks := a.Goal.Tasks == b.Goal.Tasks && slices.Equal(a.OpenTasks(), b.OpenTasks())
	return sameChecks && sameTasks && a.Aim == b.Aim && a.Goal.Judge == b.Goal.Judge && a.Goal.Dir == b.Goal.Dir
}
