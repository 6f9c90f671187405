package workspace

import (
	"path"
	"strings"
	"time"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/git"
	"goal/core/progress"
	"goal/core/state"
	"goal/core/text"
)

// Change gives a file's new content for its old, which is nil for no file.
type Change func(content []byte) ([]byte, error)

// SetKey is the change that sets one key.
func SetKey(key config.Key, value config.Value) Change {
	return func(content []byte) ([]byte, error) { return config.Set(content, key, value) }
}

// UnsetKey is the change that removes one key.
func UnsetKey(key config.Key) Change {
	return func(content []byte) ([]byte, error) { return config.Unset(content, key) }
}

// Overwrite is the change that replaces a whole file.
func Overwrite(content []byte) Change { return func([]byte) ([]byte, error) { return content, nil } }

// Rewrite is the change that a person made by turning before into after. In a
// file that has changed otherwise since, it changes only the same keys.
func Rewrite(before, after []byte) Change {
	return func(content []byte) ([]byte, error) {
		if same(content, before) {
			return after, nil
		}
		keys, err := config.ChangedKeys(before, after)
		if err != nil {
			return nil, err
		}
		for _, key := range keys {
			if content, err = config.CopyKey(content, after, key); err != nil {
				return nil, err
			}
		}
		return content, nil
	}
}

// Apply makes changes one after another.
func Apply(content []byte, changes ...Change) (_ []byte, err error) {
	for _, change := range changes {
		if content, err = change(content); err != nil {
			return nil, err
		}
	}
	return content, nil
}

// Edit makes a command's changes to a file and to its version in force, so that
// it accepts what it changed and nothing else. If the file is broken or gone,
// only the version in force changes: a pause must work whatever was saved.
func (v *View) Edit(file string, changes ...Change) error {
	version, content := v.ledger.Files[file], v.disk[file].content
	accepted, err := Apply(version.Accepted, changes...)
	if err == nil {
		err = v.Validate(file, accepted)
	}
	if err != nil {
		return err
	}
	next := version
	next.Accepted, next.Seen = accepted, content
	edited, err := Apply(content, changes...)
	switch {
	case err == nil && v.Validate(file, edited) == nil:
		if !same(edited, content) {
			if err := v.write(file, edited); err != nil {
				return err
			}
		}
		next.Seen, next.Base, next.Doubtful = edited, edited, false
	case !version.Held && !same(accepted, version.Accepted):
		// The file lacks this change, and mending it must not undo the change.
		next.Held, next.Base = true, version.Accepted
	}
	v.settle(file, next)
	return nil
}

// Revise takes in what a person did in an editor, which was to turn before into
// after. It accepts nothing that was held in before and that they left as it was.
func (v *View) Revise(file string, before, after []byte) error {
	version := v.ledger.Files[file]
	_, unparsed := config.ChangedKeys(before, after)
	switch {
	case path.Dir(file) == PlanDir, !version.Held && (unparsed != nil || version.Accepted == nil):
		return v.Edit(file, Overwrite(after))
	case unparsed == nil && version.Accepted != nil:
		return v.Edit(file, Rewrite(before, after))
	}
	if err := v.write(file, after); err != nil {
		return err
	}
	v.reconcile(file)
	return nil
}

// Note has a step committed. An edit joins the step that already waits, if there is one.
func (v *View) Note(name string, step checkpoint.Step, what, body string) {
	if pending, waits := v.ledger.Pending[name]; waits && step == checkpoint.StepEdit && (!pending.Refused || pending.Step != checkpoint.StepEdit) {
		v.setPending(name, pending)
	} else {
		v.NoteMessage(checkpoint.Message{Name: name, Step: step, Subject: checkpoint.OwnSubject(what), Body: body})
	}
}

// NoteMessage has a step committed with this message.
func (v *View) NoteMessage(message checkpoint.Message) {
	v.setPending(message.Name, state.Pending{Message: message, SkipHooks: v.SkipsHooks(message.Name)})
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

func (v *View) setPending(name string, pending state.Pending) {
	v.own()
	pending.Changes = v.ledger.Pending[name].Changes + 1
	v.ledger.Pending[name] = pending
}

// noteEdit has an edit committed, if it is to something that goal has worked on.
func (v *View) noteEdit(file string, before, after []byte) {
	name := nameOf(file)
	if before == nil && path.Dir(file) != PlanDir && v.ledger.Pending[name].Outcome != nil {
		v.dropPending(name) // The file came back before its removal was committed.
	}
	if file == checkpoint.ConfigFile || before == nil || !v.worked(name) {
		return
	}
	// When the progress file has gone too, git took both away, as on another branch.
	if after == nil && v.w.read(ProgressPath(name), onDisk{}).content == nil {
		v.dropPending(name)
		return
	}
	if path.Dir(file) == PlanDir {
		v.Note(name, checkpoint.StepEdit, "edit the plan of "+name, "")
		return
	}
	if after == nil {
		v.setPending(name, v.ending(file, checkpoint.StepClear, "clear "+name, "Its file was deleted."))
		return
	}
	keys, _ := config.ChangedKeys(before, after) // Both versions have been parsed before.
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = string(key)
	}
	if len(names) == 0 {
		v.Note(name, checkpoint.StepEdit, "edit "+name, "")
	} else {
		v.Note(name, checkpoint.StepEdit, "edit "+name, "Changed: "+strings.Join(names, ", ")+".")
	}
}

// End removes a goal's or a loop's file and has its outcome committed. It
// returns the ref that keeps any unaccepted edit that went with the file.
func (v *View) End(file string, step checkpoint.Step, what, evidence string) (ref string, err error) {
	if ref, err = v.saveAside(file); err != nil {
		return "", err
	}
	name := nameOf(file)
	if earlier, waits := v.ledger.Pending[name]; ref == "" && (waits && earlier.Step != checkpoint.StepEdit || !v.worked(name)) {
		// No commit may hold this file yet.
		if ref, _, err = v.w.Repo.Save(git.Snapshot{Kind: "removed", Paths: []string{file}}); err != nil {
			return "", err
		}
	}
	v.setPending(name, v.ending(file, step, what, evidence))
	v.setVersion(file, state.Version{Removing: true})
	delete(v.ledger.Shelved, file)
	return ref, nil
}

func (v *View) worked(name string) bool {
	record, err := v.Record(name)
	return err == nil && record.Progress.ID != "" && record.Progress.Outcome == nil
}

func (v *View) ending(file string, step checkpoint.Step, what, evidence string) state.Pending {
	outcome := progress.Outcome{Result: progress.Cleared, At: v.w.Clock.Now().UTC().Truncate(time.Second), Evidence: progress.Prose(evidence)}
	goal, _ := v.Defaults.ParseGoal(v.accepted(file))
	if step == checkpoint.StepDone {
		outcome.Result, outcome.Checks = progress.Done, goal.Checks
	}
	loop, _ := v.Defaults.ParseLoop(v.accepted(file))
	objective := goal.Objective + loop.Prompt
	outcome.Objective = text.Line(objective, 200)
	message := checkpoint.Message{Name: nameOf(file), Step: step, Subject: checkpoint.OwnSubject(what), Body: text.Clip(objective, 4<<10) + "\n\n" + evidence}
	return state.Pending{Message: message, Outcome: &outcome, SkipHooks: v.SkipsHooks(message.Name)}
}

// saveAside keeps a file under a ref if it differs from its version in force.
func (v *View) saveAside(file string) (string, error) {
	if version := v.ledger.Files[file]; !version.Differs || version.Seen == nil {
		return "", nil
	}
	ref, _, err := v.w.Repo.Save(git.Snapshot{Kind: "rejected", Paths: []string{file}})
	return ref, err
}
