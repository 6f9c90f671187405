package integrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"goal/core/check"
	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/event"
	"goal/core/git"
	"goal/core/rules"
	"goal/core/text"
	"goal/core/workspace"
)

// ErrOvertaken is a merge whose checks took so long that the branch has moved.
var ErrOvertaken = &rules.Stop{
	Reason: rules.NeedsPerson,
	Text:   "nothing was merged: your branch moved while the checks ran",
	Next:   "`goal merge` again",
}

// ErrCalledOff is a merge that was no longer wanted once it had been checked.
var ErrCalledOff = errors.New("the merge was called off")

// Merge is a finished goal to bring into the main work tree's branch.
type Merge struct {
	Main  *workspace.Workspace
	Place Place
	// Checks runs commands in the goal's work tree.
	Checks check.Site
	// Share is set for a run that pushes.
	Share  *Share
	Squash bool
	Emit   event.Sink
	// CalledOff, if set, is asked last before the branch moves.
	CalledOff func() bool
}

// Run makes the merge in the goal's own work tree and checks it there, so that
// the user's branch moves only to a result that is known to be good.
func (m Merge) Run(ctx context.Context) error {
	linked := m.Place.Workspace.Repo
	tip, err := m.tip()
	if err != nil {
		return err
	}
	// Giving up a rebase would take the merged work with it.
	if operation := m.Main.Repo.Operation(); operation != "" {
		return &rules.Stop{
			Reason: rules.NeedsPerson,
			Text:   fmt.Sprintf("nothing was merged: a git %s is under way in %s", operation, m.Main.Repo.Root),
			Next:   fmt.Sprintf("finish or abort it, then `goal merge %s`", m.Place.Goal.Name),
		}
	}
	onto, err := m.Main.Repo.Head()
	if err != nil {
		return err
	}
	if err := cmp.Or(m.refuseHeld(), m.refuseEdited(tip.Commit)); err != nil {
		return err
	}
	described := m.Place.View.Described(m.Place.Goal.Name, m.Place.Goal.Record, "")
	// With HEAD detached, only the saved record shows that the goal is done.
	if err := m.Place.Workspace.Update(func(tx *workspace.Tx) error {
		return tx.Remember(m.Place.Goal.Name)
	}); err != nil {
		return err
	}
	if err := linked.Switch(git.Head{Commit: onto.Commit}); err != nil {
		return err
	}
	merged, err := m.attempt(ctx, onto.Commit, tip.Commit, described)
	if clash, clashes := errors.AsType[*Clash](err); clashes {
		clash.onto = onto.Commit
	}
	if back := m.returnTo(tip); back != nil || err != nil {
		return cmp.Or(back, err)
	}
	if now, err := m.Main.Repo.Head(); err != nil || now != onto {
		return cmp.Or[error](err, ErrOvertaken)
	}
	if m.CalledOff != nil && m.CalledOff() {
		return ErrCalledOff
	}
	// A merge that another clone's overtakes is made again, so that the remote too only moves to what passed.
	if err := m.Share.offer(ctx, merged); err != nil {
		return err
	}
	if _, err := linked.Keep("merged", tip.Commit); err != nil {
		return err
	}
	if err := m.advance(merged); err != nil {
		return m.notAdvanced(onto.Commit, merged, err)
	}
	return m.Main.Update(m.endInMain)
}

// tip returns where the goal's work tree stands, which must be on its branch with nothing uncommitted.
func (m Merge) tip() (git.Head, error) {
	site, linked := m.Place.Site, m.Place.Workspace.Repo
	// A merge that was killed halfway left HEAD detached.
	if head, err := linked.Head(); err == nil && head.Branch == "" {
		ref, err := linked.Keep("rescued", head.Commit)
		if err != nil {
			return head, err
		}
		m.Emit.Warn("%s was on no branch. The commit that it was on is in %s, and is not merged.", m.Place.Dir(), ref)
		if err := m.returnTo(git.Head{Branch: site.Branch}); err != nil {
			return head, err
		}
	}
	status, err := linked.Status()
	if err == nil && len(status.Entries) > 0 {
		err = rules.Stopf(rules.NeedsPerson, "%s has uncommitted files, such as %s: commit or remove them there first",
			m.Place.Dir(), status.Entries[0].Path)
	}
	return status.Head, err
}

// advance moves the user's branch. The lock keeps a live runner from starting a
// turn, or reading half of the new files.
func (m Merge) advance(commit string) error {
	return m.Main.Store.Locked(func() error {
		if m.Main.Store.InFlight() {
			return errors.New("a turn has begun in this work tree")
		}
		return m.Main.Repo.FastForward(commit)
	})
}

// notAdvanced says why the user's branch could not move, which is most often their own uncommitted work.
func (m Merge) notAdvanced(onto, merged string, cause error) error {
	// Where git cannot tell these either, its first refusal says why.
	status, _ := m.Main.Repo.Status()
	changes, _ := m.Main.Repo.Changes(onto, merged)
	uncommitted := map[string]bool{}
	for _, entry := range status.Entries {
		uncommitted[entry.Path] = true
	}
	var inTheWay []string
	for _, change := range changes {
		if uncommitted[change.Path] {
			inTheWay = append(inTheWay, change.Path)
		}
	}
	why, remedy := cause.Error(), "mend that"
	if len(inTheWay) > 0 {
		why = fmt.Sprintf("the goal changed %s, where you have uncommitted work", text.List(inTheWay))
		remedy = "commit or stash that"
	}
	return &rules.Stop{
		Reason: rules.NeedsPerson,
		Text:   "nothing was merged: " + why,
		Next:   fmt.Sprintf("%s, then `goal merge %s`", remedy, m.Place.Goal.Name),
	}
}

// returnTo puts the work tree back on its branch, and first saves the edits that this discards.
func (m Merge) returnTo(head git.Head) error {
	linked := m.Place.Workspace.Repo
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
		m.Emit.Warn("Changed in %s during the merge, and not merged: %s. `%s` brings that back.",
			m.Place.Dir(), text.List(edited), git.RestoreCommand(ref))
	}
	return linked.Switch(head)
}

// refuseHeld keeps a merge from removing a goal's file while an edit of it awaits a person.
func (m Merge) refuseHeld() error {
	name := m.Place.Goal.Name
	v, err := m.Main.Look()
	if err != nil || !v.IsHeld(workspace.GoalPath(name)) {
		return err
	}
	return &rules.Stop{
		Reason: rules.NeedsPerson,
		Text:   fmt.Sprintf("nothing was merged: an edit of %s is held", workspace.GoalPath(name)),
		Next:   fmt.Sprintf("`goal accept %s` or `goal reject %[1]s`, then `goal merge %[1]s`", name),
	}
}

// refuseEdited keeps a merge from ending a goal whose finish line was moved too late for its branch.
func (m Merge) refuseEdited(tip string) error {
	g := m.Place.Goal
	if met := g.Progress.Outcome; met.Objective == g.Goal.Objective && slices.Equal(met.Checks, g.Goal.Checks) {
		return nil
	}
	// Commands change the file on the goal's own branch, so this one may only be behind.
	file := workspace.GoalPath(g.Name)
	v, err := m.Main.Look()
	forked := m.Main.Repo.FileAtFork(tip, file)
	if err != nil || forked == nil {
		return err
	}
	keys, err := config.ChangedKeys(forked, v.Accepted(file))
	if !slices.Contains(keys, config.KeyObjective) && !slices.Contains(keys, config.KeyCheck) {
		return err
	}
	return &rules.Stop{
		Reason: rules.NeedsPerson,
		Text: fmt.Sprintf("nothing was merged: %s finished by another objective or other checks than %s now has",
			g.Name, file),
		Next: fmt.Sprintf("take that edit back, `goal merge %s`, and set a new goal for the rest", g.Name),
	}
}

// endInMain finishes a goal whose files git did not carry back, because the project ignores them.
func (m Merge) endInMain(tx *workspace.Tx) error {
	done := m.Place.Goal
	// What a follow-up goes on from would be removed with the work tree.
	kept := errors.Join(
		tx.Book(done.Name, rules.Remembered{Last: done.Last}),
		tx.CopyThread(done.Thread(), m.Place.Workspace),
	)
	if kept != nil {
		return kept
	}
	g, err := tx.Goal(done.Name)
	if g == nil || g.Progress.ID != done.Progress.ID {
		return err
	}
	return tx.Do(&g.State, m.Emit, rules.Merged{From: done.Progress})
}

func (m Merge) attempt(ctx context.Context, onto, tip string, described checkpoint.Message) (string, error) {
	g, linked := m.Place.Goal, m.Place.Workspace.Repo
	message := checkpoint.OwnSubject("merge " + g.Name)
	if m.Squash {
		message = described.String()
	}
	err := linked.Merge(ctx, git.Merge{
		Commit:    tip,
		Message:   message,
		Squash:    m.Squash,
		Settle:    m.Place.Workspace.Settler(tip, m.Emit),
		SkipHooks: !g.Goal.CommitHooks,
	})
	if conflict := new(git.Conflict); errors.As(err, &conflict) {
		return "", &Clash{Conflicts: conflict.Paths, stop: &rules.Stop{
			Reason: rules.NeedsPerson,
			Text: fmt.Sprintf("nothing was merged: %s conflicts with your branch in %s",
				m.Place.Site.Branch, text.List(conflict.Paths)),
			Next: fmt.Sprintf("merge your branch in %s and resolve it there, then `goal merge %s`", m.Place.Dir(), g.Name),
		}}
	}
	if err == nil {
		err = linked.Cover(m.Main.Repo, onto)
	}
	if err == nil {
		err = m.reinstall(ctx, tip)
	}
	if err == nil {
		err = m.check(ctx)
	}
	if err != nil {
		return "", err
	}
	head, err := linked.Head()
	return head.Commit, err
}

// reinstall brings the dependencies up to the lock files that the merge has changed.
func (m Merge) reinstall(ctx context.Context, tip string) error {
	goal, linked := m.Place.Goal.Goal, m.Place.Workspace.Repo
	if goal.Setup != "" {
		return nil
	}
	changes, err := linked.Changes(tip, "HEAD")
	if err != nil {
		return err
	}
	commands := Furnishing{Main: m.Main.Repo, Tree: linked}.reinstalls(changes)
	return m.Checks.Install(ctx, m.Emit.Shown(), commands, goal.CheckTimeout)
}

// check runs the checks that the goal finished by, which its file in the main work tree may not show.
func (m Merge) check(ctx context.Context) error {
	g := m.Place.Goal
	goal := g.Goal
	goal.Checks = g.Progress.Outcome.Checks
	result, err := m.Checks.Confirm(ctx, m.Emit.Shown(), goal, g.Progress.IsFlaky)
	if err != nil || result.Failure == nil {
		return err
	}
	return &Clash{stop: &rules.Stop{
		Reason: rules.NeedsPerson,
		Text:   "nothing was merged: " + onMergedFiles(result.Failure),
		Next:   fmt.Sprintf("mend it in %s or on your branch and commit that, then `goal merge %s`", m.Place.Dir(), g.Name),
	}}
}
