package workspace

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/event"
	"goal/core/git"
	"goal/core/progress"
	"goal/core/state"
	"goal/core/text"
)

// Unpublished lists the names whose last step has yet to be committed, leaving
// out those that a hook has refused.
func (v *View) Unpublished() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(v.ledger.Pending)), func(name string) bool { return v.ledger.Pending[name].Refused })
}

// Waits reports whether a step of a name has yet to be committed.
func (v *View) Waits(name string) bool {
	_, waits := v.ledger.Pending[name]
	return waits
}

// Retry has the steps that a hook refused tried again.
func (v *View) Retry() {
	for name, pending := range v.ledger.Pending {
		if pending.Refused {
			pending.Refused = false
			v.setPending(name, pending)
		}
	}
}

// WriteProgress writes a record's progress file and saves the record. Only the
// owner of the work tree may call it.
func (v *View) WriteProgress(name string, record state.Record) ([]byte, error) {
	content, err := record.Progress.Encode()
	if err != nil || same(content, v.w.read(ProgressPath(name), onDisk{}).content) {
		return content, errors.Join(err, v.Save(name, record))
	}
	record.Progress.Revision++
	if content, err = record.Progress.Encode(); err != nil {
		return nil, err
	}
	// After a crash in between, the record's higher revision still wins.
	record.Basis = Digest(string(content))
	if err := v.Save(name, record); err != nil {
		return nil, err
	}
	return content, v.w.write(ProgressPath(name), content)
}

// Own returns the files of goal's own that a turn's checkpoint is to hold: the
// version in force of the name's files and of any that the agent committed, and
// the name's progress unless the project ignores it.
func (v *View) Own(name string, changes *checkpoint.Changes, written []byte) (checkpoint.Contents, error) {
	contents := checkpoint.Contents{}
	for _, file := range changes.Own {
		users := file == checkpoint.ConfigFile || slices.Contains([]string{GoalDir, LoopDir, PlanDir}, path.Dir(file))
		if users && (changes.Committed(file) || written != nil && slices.Contains(Paths(name), file)) {
			contents[file] = v.Accepted(file)
		}
	}
	for _, file := range v.Smuggled() {
		contents[file] = v.Accepted(file)
	}
	if written == nil {
		return contents, nil
	}
	ignored, err := v.w.ignores(ProgressPath(name))
	if !ignored {
		contents[ProgressPath(name)] = written
	}
	return contents, err
}

// Forged lists the progress files of other names that a turn changed.
func (v *View) Forged(name string, changes *checkpoint.Changes) (files []string) {
	for _, file := range changes.Own {
		if path.Dir(file) != ProgressDir || file == ProgressPath(name) || config.IsDropping(path.Base(file)) {
			continue
		}
		record, err := v.w.Store.Record(nameOf(file))
		if err != nil || record.Basis != Digest(string(v.w.read(file, onDisk{}).content)) {
			files = append(files, file)
		}
	}
	return files
}

// Publish commits the steps that wait, one commit each. Only the owner of the
// work tree may call it. A step that a hook refuses joins a later commit.
func (w *Workspace) Publish(ctx context.Context, v *View, emit event.Sink) error {
	for _, name := range v.Unpublished() {
		var refusal *git.Refusal
		if err := w.PublishStep(ctx, name, emit); errors.As(err, &refusal) {
			emit.For(name).Warn("a git hook refused to commit the files of %s, so they join its next checkpoint:\n%s", name, text.Clip(refusal.Output, 2<<10))
		} else if err != nil {
			return fmt.Errorf("commit the files of %s: %w", name, err)
		}
	}
	return nil
}

// PublishStep commits the step that waits for one name.
func (w *Workspace) PublishStep(ctx context.Context, name string, emit event.Sink) error {
	var (
		request checkpoint.Request
		pending state.Pending
	)
	err := w.Update(func(v *View) (err error) {
		pending = v.ledger.Pending[name]
		request, err = v.request(name, pending)
		return err
	})
	if err != nil {
		return err
	}
	var commit string
	if len(request.Own) > 0 {
		commit, err = checkpoint.Commit(ctx, w.Repo, request)
	}
	var refusal *git.Refusal
	if err != nil && !errors.As(err, &refusal) {
		return err
	}
	if commit != "" {
		emit(event.Event{Kind: event.Checkpoint, Name: name, Commit: commit, Text: request.Message.Subject})
	}
	return errors.Join(err, w.Update(func(v *View) error {
		now := v.ledger.Pending[name]
		switch {
		case now.Subject != pending.Subject || now.Body != pending.Body:
			// A command noted another step while the hooks ran.
		case refusal != nil:
			now.Refused = true
			v.setPending(name, now)
		default:
			if v.dropPending(name); now.Changes != pending.Changes && now.Outcome == nil {
				v.Note(name, checkpoint.StepEdit, "edit "+name, "") // An edit joined the step too late for its commit.
			}
		}
		return nil
	}))
}

// Published drops a step whose files went into a turn's checkpoint.
func (v *View) Published(name string) {
	if pending, waits := v.ledger.Pending[name]; waits && pending.Outcome == nil && pending.Refused {
		v.dropPending(name)
	}
}

func (v *View) request(name string, pending state.Pending) (checkpoint.Request, error) {
	record, err := v.Record(name)
	if err == nil && record.Progress.ID == "" {
		record, err = v.Begin(name)
	}
	if err != nil {
		return checkpoint.Request{}, err
	}
	if pending.Outcome != nil {
		record.Progress = record.Progress.Ended(*pending.Outcome)
	}
	written, err := v.WriteProgress(name, record)
	if err != nil {
		return checkpoint.Request{}, err
	}
	// Asking git leaves out what is ignored, or committed already.
	status, err := v.w.Repo.Status(Paths(name)...)
	if err != nil {
		return checkpoint.Request{}, err
	}
	request := checkpoint.Request{Message: pending.Message, Own: checkpoint.Contents{}, SkipHooks: pending.SkipHooks}
	request.Message.ID = record.Progress.ID
	for _, entry := range status.Entries {
		if request.Own[entry.Path] = v.Accepted(entry.Path); entry.Path == ProgressPath(name) {
			request.Own[entry.Path] = written
		}
	}
	return request, nil
}

// Reopen takes back the ending of a goal whose done commit, if it was made at
// all, sits on top of before and has gone nowhere.
func (w *Workspace) Reopen(g *Goal, file []byte, before git.Head) error {
	head, err := w.Repo.Head()
	if err == nil && head != before {
		if err = w.Repo.MoveHead(head.Commit, before.Commit, "goal: reopen "+g.Name); err == nil {
			err = w.Repo.Unstage(Paths(g.Name))
		}
	}
	if err != nil {
		return err
	}
	return w.Update(func(v *View) error {
		v.dropPending(g.Name)
		v.setVersion(GoalPath(g.Name), state.Version{Accepted: file})
		if _, err := v.WriteProgress(g.Name, g.Record); err != nil {
			return err
		}
		// Committing that keeps the work tree clean for a merge.
		v.Note(g.Name, checkpoint.StepEdit, "record the progress of "+g.Name, "")
		return w.write(GoalPath(g.Name), file)
	})
}

// NoteProgress has a name's progress committed if it has spent anything, or
// learnt anything, that a fresh clone would otherwise lack.
func (v *View) NoteProgress(name string) error {
	record, err := v.Record(name)
	if err != nil || record.Progress.ID == "" || record.Progress.Outcome != nil {
		return err
	}
	// The work tree may be on another branch now. Any other block was committed when it arose.
	if record.Progress.Blocked != "" || v.OnDisk(GoalPath(name)) == nil && v.OnDisk(LoopPath(name)) == nil {
		return nil
	}
	stored, _ := progress.Decode(v.w.read(ProgressPath(name), onDisk{}).content) // A missing file is all behind.
	p := record.Progress
	loopMoved := p.Loop != nil && (stored.Loop == nil || p.Loop.Runs != stored.Loop.Runs)
	if loopMoved || p.Turns != stored.Turns || p.Tokens != stored.Tokens || p.Review != stored.Review || p.Claim != stored.Claim {
		v.Note(name, checkpoint.StepEdit, "record the progress of "+name, "")
	}
	return nil
}
