package goals

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/git"
	"goal/core/lifecycle"
	"goal/core/text"
	"goal/core/workspace"
)

// finish makes the done commit. If that cannot be committed or delivered, the
// goal is put back as it was, claim and all.
func (w *Worker) finish(ctx context.Context, claimed *workspace.Goal, evidence string) error {
	before, err := w.Repo.Head()
	if err != nil {
		return err
	}
	var (
		g    *workspace.Goal
		file []byte
		name = claimed.Name
	)
	if err := w.Update(func(v *workspace.View) (err error) {
		// The user may have spoken, or the finish line moved, while the judge sat.
		if g, _ = current(v, claimed, false); g == nil || g.Progress.Claim == "" || !sameFinishLine(g, claimed) {
			g = nil
			return nil
		}
		file = v.Accepted(workspace.GoalPath(name))
		ref, err := v.End(workspace.GoalPath(name), checkpoint.StepDone, "finish "+name, spent(g)+".\n"+evidence)
		if ref != "" {
			w.Emit.For(name).Warn("The goal's file held an edit that was never committed. It is kept in %s.", ref)
		}
		return err
	}); err != nil || g == nil {
		return err
	}
	err = w.PublishStep(context.WithoutCancel(ctx), name, w.Emit)
	if err == nil && w.Deliver != nil {
		err = w.Deliver(ctx, name)
	}
	if err == nil {
		done := &lifecycle.Stop{Reason: lifecycle.Finished, Text: "Done. " + spent(g) + ".\n" + evidence, Next: fmt.Sprintf("`goal log %s` or `goal diff %[1]s` to review", name)}
		return errors.Join(w.Store.DropThread(g.Thread()), done)
	}
	if undoing := w.Reopen(g, file, before); undoing != nil {
		return errors.Join(err, undoing)
	}
	if refusal := new(git.Refusal); errors.As(err, &refusal) {
		w.Emit.For(name).Warn("%s", text.Clip(refusal.Output, 4<<10))
		return w.Block(name, "a git hook refused the commit that finishes the goal. Mend the hook, or set commit_hooks = false")
	}
	return err
}

func sameFinishLine(a, b *workspace.Goal) bool {
	return a.Aim == b.Aim && a.Judge == b.Judge && slices.Equal(a.Checks, b.Checks) && reflect.DeepEqual(a.Metric, b.Metric)
}

func spent(g *workspace.Goal) string {
	p := g.Progress
	summary := fmt.Sprintf("%s in %s", text.Count(p.Turns, "turn"), config.FormatDuration(p.Elapsed().Round(time.Second)))
	if p.Cost > 0 {
		summary += fmt.Sprintf(", $%.2f", p.Cost)
	}
	if m := p.Metric; m != nil {
		summary += fmt.Sprintf("; the metric went from %s to %s", checkpoint.FormatMetric(m.Start), checkpoint.FormatMetric(m.Best))
	}
	return summary
}
