package worktree

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/event"
	"goal/core/git"
	"goal/core/lifecycle"
	"goal/core/text"
	"goal/core/workspace"
)

// Merge is a finished goal to bring into the main work tree's branch.
type Merge struct {
	Main   *workspace.Workspace
	Place  Place
	Squash bool
	Emit   event.Sink
	// Check runs the goal's checks in its work tree.
	Check func(context.Context) error
}

// Run makes the merge in the goal's own work tree and checks it there, so that
// the user's branch moves only to a result that is known to be good.
func (m Merge) Run(ctx context.Context) (err error) {
	name, linked := m.Place.Goal.Name, m.Place.Repo
	// A merge that was killed halfway left HEAD detached.
	if head, err := linked.Head(); err == nil && head.Branch == "" {
		ref, err := linked.Keep("rescued", head.Commit)
		if err != nil {
			return err
		}
		m.Emit.Warn("%s was on no branch. The commit that it was on is in %s, and is not merged.", Path(name), ref)
		if err := m.returnTo(git.Head{Branch: Branch(name)}); err != nil {
			return err
		}
	}
	status, err := linked.Status()
	if err != nil {
		return err
	}
	if len(status.Entries) > 0 {
		return lifecycle.Stopf(lifecycle.NeedsPerson, "%s has uncommitted files, such as %s: commit or remove them there first", Path(name), status.Entries[0].Path)
	}
	onto, err := m.Main.Repo.Head()
	if err != nil {
		return err
	}
	if err := m.refuseEdited(status.Head.Commit); err != nil {
		return err
	}
	// With HEAD detached, only the saved record shows that the goal is done.
	if err := m.Place.Store.Locked(func() error { return m.Place.Store.SaveRecord(name, m.Place.Goal.Record) }); err != nil {
		return err
	}
	if err := linked.Switch(git.Head{Commit: onto.Commit}); err != nil {
		return err
	}
	merged, err := m.attempt(ctx, status.Head.Commit)
	if err := errors.Join(err, m.returnTo(status.Head)); err != nil {
		return err
	}
	if _, err := linked.Keep("merged", status.Head.Commit); err != nil {
		return err
	}
	// The lock keeps a live runner from starting a turn, or reading half of the new files.
	if err := m.Main.Store.Locked(func() error {
		if m.Main.Store.InFlight() {
			return errors.New("a turn has begun in this work tree")
		}
		return m.Main.Repo.FastForward(merged)
	}); err != nil {
		return &lifecycle.Stop{Reason: lifecycle.NeedsPerson, Text: "nothing was merged: " + err.Error(), Next: fmt.Sprintf("`goal merge %s` again, once that is mended", name)}
	}
	return m.Main.Update(m.endInMain)
}

// returnTo puts the work tree back on its branch, and first saves the edits that this discards.
func (m Merge) returnTo(head git.Head) error {
	linked := m.Place.Repo
	status, err := linked.Status()
	if err != nil {
		return err
	}
	var edited []string
	for _, entry := range status.Entries {
		if !entry.Untracked {
			edited = append(edited, entry.Path)
		}
	}
	if len(edited) > 0 {
		ref, _, err := linked.Save(git.Snapshot{Kind: "rescued", Paths: edited})
		if err != nil {
			return err
		}
		m.Emit.Warn("Changed in %s during the merge, and not merged: %s. `%s` brings that back.", Path(m.Place.Goal.Name), text.List(edited), git.RestoreCommand(ref))
	}
	return linked.Switch(head)
}

// refuseEdited keeps a merge from ending a goal whose finish line was moved too late for its branch.
func (m Merge) refuseEdited(tip string) error {
	g := m.Place.Goal
	if met := g.Progress.Outcome; met.Objective == g.Objective && slices.Equal(met.Checks, g.Checks) {
		return nil
	}
	// Commands change the file on the goal's own branch, so this one may only be behind.
	file := workspace.GoalPath(g.Name)
	v, err := m.Main.Look()
	forked := m.Main.Repo.FileAtFork(tip, file)
	if err != nil || forked == nil {
		return err
	}
	if keys, err := config.ChangedKeys(forked, v.Accepted(file)); !slices.Contains(keys, config.KeyObjective) && !slices.Contains(keys, config.KeyCheck) {
		return err
	}
	return &lifecycle.Stop{
		Reason: lifecycle.NeedsPerson, Text: fmt.Sprintf("nothing was merged: %s finished by another objective or other checks than %s now has", g.Name, file),
		Next: fmt.Sprintf("take that edit back, `goal merge %s`, and set a new goal for the rest", g.Name),
	}
}

// endInMain finishes a goal whose files git did not carry back, because the project ignores them.
func (m Merge) endInMain(v *workspace.View) error {
	done := m.Place.Goal
	g, err := v.Goal(done.Name)
	if g == nil || g.Progress.ID != done.Progress.ID {
		return err
	}
	g.Progress.Counters = done.Progress.Counters
	if err := v.Save(g.Name, g.Record); err != nil {
		return err
	}
	_, err = v.End(workspace.GoalPath(g.Name), checkpoint.StepDone, "finish "+g.Name, string(done.Progress.Outcome.Evidence))
	return err
}

func (m Merge) attempt(ctx context.Context, tip string) (string, error) {
	g, linked := m.Place.Goal, m.Place.Repo
	message := checkpoint.OwnSubject("merge " + g.Name)
	if outcome := g.Progress.Outcome; m.Squash {
		message = checkpoint.Message{Subject: g.Objective, Body: string(outcome.Evidence), Name: g.Name, Step: checkpoint.StepDone, ID: g.Progress.ID}.String()
	}
	err := linked.Merge(ctx, git.Merge{Commit: tip, Message: message, Squash: m.Squash, Theirs: workspace.Paths(g.Name), SkipHooks: !g.CommitHooks})
	if conflict := new(git.Conflict); errors.As(err, &conflict) {
		return "", &lifecycle.Stop{
			Reason: lifecycle.NeedsPerson, Text: fmt.Sprintf("nothing was merged: %s conflicts with your branch in %s", Branch(g.Name), text.List(conflict.Paths)),
			Next: fmt.Sprintf("merge your branch in %s and resolve it there, then `goal merge %s`", Path(g.Name), g.Name),
		}
	}
	if err == nil {
		err = m.Check(ctx)
	}
	if err != nil {
		return "", err
	}
	head, err := linked.Head()
	return head.Commit, err
}
