package review

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"goal/core/checkpoint"
	"goal/core/git"
	"goal/core/lifecycle"
	"goal/core/state"
	"goal/core/text"
	"goal/core/workspace"
)

// Undo takes back a turn with a new commit, or the last one that changed files
// and still stands for zero. The caller must own the work tree.
func (h History) Undo(ctx context.Context, number int) (undone Step, err error) {
	undone, changes, err := h.toUndo(number)
	if err != nil {
		return undone, err
	}
	status, err := h.Repo.Status()
	if err != nil {
		return undone, err
	}
	dirty := map[string]bool{}
	for _, entry := range status.Entries {
		dirty[entry.Path] = true
	}
	before, after, paths := map[string]git.Blob{}, map[string]git.Blob{}, []string{}
	for _, change := range changes {
		_, missing := os.Lstat(h.Repo.Abs(change.Path))
		if dirty[change.Path] || change.Old == (git.Blob{}) && missing == nil {
			return undone, lifecycle.Stopf(lifecycle.NeedsPerson, "nothing was undone: you have uncommitted work in %s, which turn %d changed. Commit or stash it first", change.Path, undone.Turn)
		}
		before[change.Path], after[change.Path], paths = change.Old, change.New, append(paths, change.Path)
	}
	v, err := h.Look()
	if err != nil {
		return undone, err
	}
	request := checkpoint.Request{SkipHooks: v.SkipsHooks(undone.Name), Message: checkpoint.Message{
		Subject: checkpoint.OwnSubject(fmt.Sprintf("undo turn %d of %s", undone.Turn, undone.Name)), Body: "Takes back: " + undone.Subject,
		Name: undone.Name, ID: undone.ID, Step: checkpoint.StepUndo, Undoes: undone.Turn,
	}}
	if err = h.Repo.Checkout(after); err == nil {
		_, err = checkpoint.Commit(ctx, h.Repo, request, paths...)
	}
	if err != nil {
		return undone, errors.Join(err, h.Repo.Checkout(before))
	}
	return undone, h.tellAgent(undone, paths)
}

func (h History) toUndo(number int) (Step, []git.Change, error) {
	if _, err := h.Turn(number); err != nil {
		return Step{}, nil, err
	}
	for _, step := range h.Steps {
		undone := slices.ContainsFunc(h.Steps, func(s Step) bool { return s.Undoes == step.Turn })
		if step.Turn == 0 || undone || number != 0 && step.Turn != number {
			continue
		}
		span, err := h.Span(step)
		if err != nil {
			return step, nil, err
		}
		changes, err := h.Repo.Reverted(span)
		if conflict := new(git.Conflict); errors.As(err, &conflict) {
			err = lifecycle.Stopf(lifecycle.NeedsPerson, "nothing was undone: later commits changed the same lines of %s. Undo the later turns first, or run `git revert %.7s`",
				text.List(conflict.Paths), step.Commit)
		}
		if err != nil || len(changes) > 0 {
			return step, changes, err
		}
	}
	return Step{}, nil, lifecycle.Stopf(lifecycle.Invalid, "there is nothing to undo: no file was changed, or it has been undone already")
}

func (h History) tellAgent(undone Step, paths []string) error {
	var thread string
	err := h.Update(func(v *workspace.View) error {
		if l, _ := v.Loop(undone.Name); l != nil {
			thread = l.Thread
		}
		g, err := v.Goal(undone.Name)
		if g == nil || g.Progress.ID != undone.ID {
			return err
		}
		thread, g.Progress.Claim, g.Progress.Trees = g.Thread(), "", nil
		return v.Save(g.Name, g.Record)
	})
	if err != nil || thread == "" {
		return err
	}
	return h.Store.ChangeThread(thread, func(t *state.Thread) {
		t.Post(state.FromRunner, fmt.Sprintf("The user undid turn %d (%s). These files no longer have its changes: %s.", undone.Turn, undone.Subject, text.List(paths)))
	})
}
