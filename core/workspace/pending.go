package workspace

import (
	"path"
	"strings"
	"time"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/event"
	"goal/core/git"
	"goal/core/rules"
	"goal/core/text"
)

// A step of goal's own, such as a pause, waits in the ledger until the owner of
// the work tree commits it.

// note has a step committed. An edit joins the step that already waits, if there is one.
func (v *View) note(name string, commit rules.Commit) {
	pending, waits := v.ledger.Pending[name]
	byPerson := commit.ByPerson && (!waits || pending.ByPerson)
	refusedEdit := pending.Refused && pending.Step == rules.StepEdit
	if waits && commit.Step == rules.StepEdit && !commit.Replaces && !refusedEdit {
		pending.ByPerson = byPerson
		v.setPending(name, pending)
		return
	}
	v.setPending(name, Pending{Message: messageOf(name, commit), SkipHooks: v.SkipsHooks(name), ByPerson: byPerson})
}

func (v *View) notePersonsChange(name, what, body string) {
	v.note(name, rules.Commit{Step: rules.StepEdit, What: what, Body: body, ByPerson: true})
}

func messageOf(name string, commit rules.Commit) checkpoint.Message {
	return checkpoint.Message{
		Name: name, Step: commit.Step, Subject: checkpoint.OwnSubject(commit.What), Body: commit.Body,
		Engine: commit.Engine, Tokens: commit.Spent.Tokens, Cost: commit.Spent.Cost, Seconds: commit.Spent.Seconds,
	}
}

func (v *View) noteChange(name, what string) {
	v.note(name, rules.Commit{Step: rules.StepEdit, What: what})
}

// NoteMessage has a step committed with this message.
func (tx *Tx) NoteMessage(message checkpoint.Message) {
	tx.setPending(message.Name, Pending{Message: message, SkipHooks: tx.SkipsHooks(message.Name)})
}

// SkipsHooks reports whether the commits of a name go without git hooks.
func (v *View) SkipsHooks(name string) bool {
	if goal, err := v.Defaults.ParseGoal(v.accepted(GoalPath(name))); err == nil {
		return !goal.CommitHooks
	}
	return !v.Defaults.Goal.CommitHooks
}

func (v *View) dropPending(name string) {
	v.own()
	delete(v.ledger.Pending, name)
}

func (v *View) setPending(name string, pending Pending) {
	v.own()
	pending.Changes = v.ledger.Pending[name].Changes + 1
	if pending.With == nil {
		pending.With = v.ledger.Pending[name].With
	}
	v.ledger.Pending[name] = pending
}

// noteEdit has an edit committed, if it is to something that goal has worked on.
func (v *View) noteEdit(file string, before, after []byte) {
	name, isPlan := NameOf(file), path.Dir(file) == PlanDir
	if before == nil && !isPlan && v.ledger.Pending[name].Outcome != nil {
		v.dropPending(name) // The file came back before its removal was committed.
	}
	switch {
	case file == checkpoint.ConfigFile, before == nil, !v.underway(name):
	case after == nil && v.w.read(ProgressPath(name), onDisk{}).content == nil:
		// When the progress file has gone too, git took both away, as on another branch.
		v.dropPending(name)
	case isPlan:
		v.notePersonsChange(name, "edit the plan of "+name, "")
	case after == nil:
		cleared := rules.Commit{Step: rules.StepClear, What: "clear " + name, Body: "Its file was deleted."}
		v.setPending(name, v.ending(file, cleared))
	default:
		v.notePersonsChange(name, "edit "+name, changedKeys(before, after))
	}
}

func changedKeys(before, after []byte) string {
	keys, _ := config.ChangedKeys(before, after) // Both versions have been parsed before.
	if len(keys) == 0 {
		return ""
	}
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = string(key)
	}
	return "Changed: " + strings.Join(names, ", ") + "."
}

// end removes a goal's or a loop's file and has its outcome committed. What no
// commit holds of the file is kept under a ref.
func (tx *Tx) end(file string, commit rules.Commit, emit event.Sink) error {
	ref, err := tx.saveAside(file)
	if err != nil {
		return err
	}
	name := NameOf(file)
	earlier, waits := tx.ledger.Pending[name]
	setWaits := waits && earlier.Step != rules.StepEdit
	if ref == "" && (setWaits || !tx.underway(name)) {
		ref, _, err = tx.w.Repo.Save(git.Snapshot{Kind: "removed", Paths: []string{file}})
	}
	if err != nil {
		return err
	}
	switch {
	case ref == "", path.Dir(file) == LoopDir:
	case commit.Step == rules.StepDone:
		emit.Warn("The goal's file held an edit that was never committed. It is kept in %s.", ref)
	default:
		emit.Notice("Its file was not committed as it was. `%s` brings it back.", git.RestoreCommand(ref))
	}
	tx.setPending(name, tx.ending(file, commit))
	if left := commit.LeavesFile && tx.leave(file); !left {
		tx.setVersion(file, Version{Removing: true})
	}
	delete(tx.ledger.Shelved, file)
	return nil
}

func (v *View) underway(name string) bool {
	record, err := v.Record(name)
	return err == nil && record.Underway()
}

func (v *View) ending(file string, commit rules.Commit) Pending {
	// The file is one or the other, or else broken.
	goal, _ := v.Defaults.ParseGoal(v.accepted(file))
	loop, _ := v.Defaults.ParseLoop(v.accepted(file))
	objective := goal.Objective + loop.Prompt
	outcome := rules.Outcome{
		Result:    rules.Cleared,
		At:        v.w.Clock.Now().UTC().Truncate(time.Second),
		Objective: text.Line(objective, checkpoint.ObjectiveWidth),
		Evidence:  rules.Prose(commit.Body),
	}
	if commit.Step == rules.StepDone {
		outcome.Result = rules.Done
		record, _ := v.Record(NameOf(file)) // A goal whose record is damaged cannot be done.
		outcome.Checks = rules.AllChecks(goal, v.Accepted(PlanPath(NameOf(file))), record.Progress.Parts)
	}
	message := messageOf(NameOf(file), commit)
	message.Body = checkpoint.EndingBody(objective, commit.Body)
	return Pending{Message: message, Outcome: &outcome, SkipHooks: v.SkipsHooks(message.Name)}
}

// saveAside keeps a file under a ref if it differs from its version in force.
func (v *View) saveAside(file string) (string, error) {
	if version := v.ledger.Files[file]; !version.Differs || version.Seen == nil {
		return "", nil
	}
	ref, _, err := v.w.Repo.Save(git.Snapshot{Kind: "rejected", Paths: []string{file}})
	return ref, err
}
