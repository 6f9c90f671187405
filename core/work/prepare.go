package work

import (
	"context"
	"fmt"
	"slices"
	"time"

	"goal/core/check"
	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/event"
	"goal/core/git"
	"goal/core/prompt"
	"goal/core/rules"
	"goal/core/text"
	"goal/core/turn"
	"goal/core/workspace"
)

// prepared reports whether this run knows how the goal's checks and metric stand.
func (w *Goals) prepared(g *workspace.Goal) bool {
	return w.known.checks != nil && slices.Equal(w.known.commands, g.Goal.Checks) && !w.needsMeasuring(g)
}

// prepare does what comes before a run's first turn on a goal, which must then be read again.
func (w *Goals) prepare(ctx context.Context, v *workspace.View, g *workspace.Goal, engine string) error {
	if operation := w.Pipeline.Workspace.Repo.Operation(); operation != "" {
		return &checkpoint.BusyError{Operation: operation}
	}
	counters, err := recount(w.Pipeline.Workspace.Repo, g.Progress)
	if err != nil {
		return err
	}
	if counters != g.Progress.Counters {
		return w.apply(g, rules.Recounted{Counters: counters})
	}
	// A missing engine should not be found out only after a long check.
	if err := w.vet(ctx, v, g, engine); err != nil {
		return err
	}
	if err := w.meet(ctx, v, g); err != nil {
		return err
	}
	_, err = w.Pipeline.Guard(ctx, guard(g), func(ctx context.Context, guarded turn.Guarded) error {
		if err := w.vetHook(ctx, g); err != nil {
			return err
		}
		making, err := checkpoint.BeginMaking(w.Pipeline.Workspace.Repo)
		if err != nil {
			return err
		}
		began := time.Now()
		head, err := w.check(ctx, guarded.Emit, g, w.Pipeline.Site.Check)
		if err != nil {
			return err
		}
		if err := w.vetCheck(); err != nil {
			return err
		}
		if err := w.vetTree(ctx, g); err != nil {
			return err
		}
		if err := w.measureStart(ctx, guarded.Emit, g); err != nil {
			return err
		}
		if err := w.noteStart(g, head, began); err != nil {
			return err
		}
		return making.End()
	})
	return err
}

// noteStart records how the checks stand before a run's first turn, and what they wrote since they began.
func (w *Goals) noteStart(g *workspace.Goal, head string, began time.Time) error {
	checked := rules.Checked{Verdict: w.known.checks.Verdict, Head: head}
	if failure := w.known.checks.Failure; failure != nil {
		checked.Failure = fmt.Sprintf("%s:\n\n%s", failure, prompt.Fence(check.Excerpt(failure.Output, 2<<10)))
	}
	// Later on, the checks run the agent's code, and what that writes may be part of the work.
	if ran := len(g.Goal.Checks) > 0 || g.Goal.Metric != nil; ran && len(g.Worked) == 0 {
		if err := w.noteOutput(g, began); err != nil {
			return err
		}
	}
	return w.apply(g, checked)
}

// noteOutput has what the checks wrote since they began taken for nobody's work.
func (w *Goals) noteOutput(g *workspace.Goal, began time.Time) error {
	repo := w.Pipeline.Workspace.Repo
	output, err := check.Output(repo, began)
	if err != nil || len(output) == 0 {
		return err
	}
	repo.Disregard(slices.Concat(g.Output, output))
	w.Pipeline.Emit.For(g.Name).Notice("The checks wrote %s. That stays out of the checkpoints.", text.List(output))
	return w.apply(g, rules.ChecksWrote{Output: output})
}

// recount adds to the counters what the goal's later checkpoints show. A revert
// sets the progress file back, and a fresh clone has nothing else to go by.
func recount(repo *git.Repo, p rules.Progress) (rules.Counters, error) {
	head, err := repo.Head()
	if err != nil {
		return p.Counters, err
	}
	counters, earliest := p.Counters, p.Started.Add(-24*time.Hour)
	err = repo.Walk(head.Commit, func(c git.Commit) bool {
		m, _ := checkpoint.Parse(c.Message)
		ours := m.ID == p.ID
		if ours && m.Turn > p.Turns {
			counters = m.AddTo(counters)
			return true
		}
		counted := ours && (m.Turn > 0 || m.Step == rules.StepSet)
		return !counted && c.Time.After(earliest)
	})
	return counters, err
}

// checker is one of the ways in which a site runs checks.
type checker func(context.Context, event.Sink, config.Goal) (*check.Result, error)

// check runs the goal's checks on the files as they are, and returns HEAD.
func (w *Goals) check(ctx context.Context, emit event.Sink, g *workspace.Goal, run checker) (string, error) {
	head, tree, err := w.Pipeline.Here()
	if err != nil {
		return "", err
	}
	clock := w.Pipeline.Workspace.Clock
	began := clock.Now()
	checks, err := run(ctx, emit, g.Goal)
	if err != nil {
		return "", err
	}
	checks.Due = rules.ChecksDue(began, clock.Now())
	w.known.checks = checks
	w.known.commands = g.Goal.Checks
	w.known.tree = tree
	return head, w.apply(g, checks.On(tree))
}
