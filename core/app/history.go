package app

import (
	"context"
	"os"
	"path/filepath"

	"goal/core/history"
	"goal/core/rules"
	"goal/core/runner"
	"goal/core/workspace"
)

// Log finds checkpoints.
func (a App) Log(query history.Query) (history.History, error) { return history.Find(a.ws, query) }

// History returns the checkpoints of one goal: the named one, or the only or the last.
func (a App) History(name string) (history.History, error) { return history.Of(a.ws, name) }

// Report gathers all that is known of one goal, for a page or a summary.
func (a App) Report(name string) (*history.Report, error) {
	h, err := a.History(name)
	if err != nil {
		return nil, err
	}
	r, err := h.Report()
	if err != nil {
		return nil, err
	}
	v, err := a.ws.Look()
	if err != nil {
		return nil, err
	}
	if described, _ := a.goals(v, r.Name); len(described) > 0 { // A broken file hides no history.
		g := described[0]
		r.Objective, r.Checks, r.TurnsLimit = g.Objective, g.Checks, g.TurnsLimit
		r.Status, r.Reason = g.Status, g.Reason
	}
	return r, nil
}

// ReportPath makes room for a goal's page outside the work tree, where a turn would commit it.
func (a App) ReportPath(name string) (string, error) {
	// The name comes from a commit, so it may not be a path.
	path := filepath.Join(a.ws.Repo.Dir, "goal", "reports", filepath.Base(name+".html"))
	return path, os.MkdirAll(filepath.Dir(path), 0o700)
}

// Undo takes back a turn, or for zero the last one that changed files, and returns it.
func (a App) Undo(ctx context.Context, name string, turn int) (undone history.Step, err error) {
	err = a.rewrite(ctx, name, func(h history.History) (err error) {
		undone, err = h.Undo(ctx, turn, a.emit)
		return err
	})
	return undone, err
}

// Squash makes one commit of a finished goal, and returns its name and the ref that keeps its steps.
func (a App) Squash(ctx context.Context, name, subject string) (goal, ref string, err error) {
	err = a.rewrite(ctx, name, func(h history.History) (err error) {
		goal = h.Steps[0].Name
		ref, err = h.Squash(ctx, subject)
		return err
	})
	return goal, ref, err
}

// rewrite changes a goal's history, with its work tree owned.
func (a App) rewrite(ctx context.Context, name string, change func(history.History) error) error {
	h, err := a.History(name)
	if err != nil {
		return err
	}
	if h.Kept != "" {
		return invalid("%s ended in a pull request, so its checkpoints are not on this branch: they are in %s", name, h.Kept)
	}
	name, there := h.Steps[0].Name, a.in(h.Workspace)
	return busyHint(there.owning(ctx, func(*runner.Owner) error {
		v, err := there.ws.Look()
		if err != nil {
			return err
		}
		if err := v.MayChange(name); err != nil {
			return err
		}
		// Settling may have added a checkpoint.
		h, err := there.History(name)
		if err != nil {
			return err
		}
		return change(h)
	}))
}

func busyHint(err error) error {
	if workspace.IsBusy(err) {
		return rules.Stopf(rules.HeldElsewhere,
			"a runner is working in this work tree: `goal pause` first, and end it if it runs with --watch")
	}
	return err
}
