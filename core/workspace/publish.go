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
	"goal/core/rules"
	"goal/core/text"
)

// Unpublished lists the names whose last step has yet to be committed, leaving
// out those that a hook has refused.
func (v *View) Unpublished() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(v.ledger.Pending)), func(name string) bool {
		return v.ledger.Pending[name].Refused
	})
}

// Waits reports whether a step of a name has yet to be committed.
func (v *View) Waits(name string) bool {
	_, waits := v.ledger.Pending[name]
	return waits
}

// Retry has the steps that a hook refused tried again.
func (tx *Tx) Retry() {
	for name, pending := range tx.ledger.Pending {
		if pending.Refused {
			pending.Refused = false
			tx.setPending(name, pending)
		}
	}
}

// WriteProgress writes a name's progress file, and returns its content, or nil once it has ended. Only the
// owner of the work tree may call it.
func (tx *Tx) WriteProgress(name string) ([]byte, error) {
	record, err := tx.Record(name)
	if err != nil || record.Progress.Outcome != nil {
		return nil, err
	}
	return tx.writeProgress(name, record)
}

func (tx *Tx) writeProgress(name string, record rules.Record) ([]byte, error) {
	tx.keep(name, record)
	content, err := record.Progress.Encode()
	if err != nil || same(content, tx.w.read(ProgressPath(name), onDisk{}).content) {
		return content, err
	}
	record.Progress.Revision++
	content, err = record.Progress.Encode()
	if err != nil {
		return nil, err
	}
	// After a crash in between, the record's higher revision still wins.
	record.Basis = rules.Digest(string(content))
	tx.keep(name, record)
	if err := tx.saveRecords(); err != nil {
		return nil, err
	}
	return content, tx.w.write(ProgressPath(name), content)
}

// Own returns the files of goal's own that a turn's checkpoint is to hold: the
// version in force of the name's files and of any that the agent committed, and
// the name's progress unless the project ignores it.
func (v *View) Own(name string, changes *checkpoint.Changes, written []byte) (checkpoint.Contents, error) {
	contents := checkpoint.Contents{}
	for _, file := range changes.Own {
		users := file == checkpoint.ConfigFile || slices.Contains([]string{GoalDir, LoopDir, PlanDir}, path.Dir(file))
		withProgress := written != nil && slices.Contains(Paths(name), file)
		if users && (changes.Committed(file) || withProgress) {
			contents[file] = v.Accepted(file)
		}
		if isWord(file) && ownerOf(file) == name && written != nil {
			contents[file] = v.w.read(file, onDisk{}).content
		}
	}
	for _, file := range v.CommittedHolds() {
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

// Forged lists the words, and the progress files of other names, that a turn changed.
func (v *View) Forged(name string, changes *checkpoint.Changes) (files []string) {
	for _, file := range changes.Own {
		if isWord(file) && ownerOf(file) != "" && v.forgedWord(file) {
			files = append(files, file)
		}
		if path.Dir(file) != ProgressDir || file == ProgressPath(name) || config.IsDropping(path.Base(file)) {
			continue
		}
		record, err := v.stored(NameOf(file))
		if err != nil || record.Basis != rules.Digest(string(v.w.read(file, onDisk{}).content)) {
			files = append(files, file)
		}
	}
	return files
}

// Publish commits the steps that wait, one commit each, and returns what is then in
// force and whether any waited. Only the owner of the work tree may call it. A step
// that a hook refuses joins a later commit.
func (w *Workspace) Publish(ctx context.Context, emit event.Sink) (v *View, published bool, err error) {
	ctx = context.WithoutCancel(ctx) // No signal may cut a commit short.
	for ; ; published = true {
		err = w.Update(func(tx *Tx) error {
			v = tx.View
			return tx.followTasks("")
		})
		if err != nil || len(v.Unpublished()) == 0 || w.Repo.Operation() != "" {
			return v, published, err
		}
		for _, name := range v.Unpublished() {
			err := w.PublishStep(ctx, name, emit)
			if refusal, refused := errors.AsType[*git.Refusal](err); refused {
				emit.For(name).Warn("a git hook refused to commit the files of %s, so they join its next checkpoint:\n%s",
					name, text.Clip(refusal.Output, 2<<10))
			} else if err != nil {
				return nil, true, fmt.Errorf("commit the files of %s: %w", name, err)
			}
		}
	}
}

// PublishProgress is [Workspace.Publish], and commits too what a name has spent
// since its last checkpoint, such as on a judge or a quiet tick.
func (w *Workspace) PublishProgress(ctx context.Context, name string, emit event.Sink) error {
	if name != "" {
		if err := w.Update(func(tx *Tx) error { return tx.noteProgress(name) }); err != nil {
			return err
		}
	}
	_, _, err := w.Publish(ctx, emit)
	return err
}

// PublishStep commits the step that waits for one name.
func (w *Workspace) PublishStep(ctx context.Context, name string, emit event.Sink) error {
	var (
		request checkpoint.Request
		pending Pending
	)
	err := w.Update(func(tx *Tx) (err error) {
		pending = tx.ledger.Pending[name]
		request, err = tx.request(name, pending)
		return err
	})
	if err != nil {
		return err
	}
	var commit string
	if len(request.Own) > 0 {
		commit, err = checkpoint.Commit(ctx, w.Repo, request)
	}
	_, refused := errors.AsType[*git.Refusal](err)
	if err != nil && !refused {
		return err
	}
	if commit != "" {
		subject := w.Repo.SubjectOf(commit, request.Message.Subject)
		emit(event.Event{Kind: event.Checkpoint, Name: name, Commit: commit, Text: subject})
	}
	return errors.Join(err, w.Update(func(tx *Tx) error {
		tx.settlePending(name, pending, refused)
		if pending.Outcome != nil && !refused && !tx.Has(GoalPath(name)) {
			return tx.setHidden(name, false)
		}
		return nil
	}))
}

func (tx *Tx) settlePending(name string, tried Pending, refused bool) {
	now := tx.ledger.Pending[name]
	switch {
	case now.Subject != tried.Subject || now.Body != tried.Body:
		// A command noted another step while the hooks ran.
	case refused:
		now.Refused = true
		tx.setPending(name, now)
	default:
		tx.dropPending(name)
		if now.Changes != tried.Changes && now.Outcome == nil {
			// An edit joined the step too late for its commit.
			tx.note(name, rules.Commit{Step: rules.StepEdit, What: "edit " + name, ByPerson: now.ByPerson})
		}
	}
}

// Published drops a step whose files went into a turn's checkpoint.
func (tx *Tx) Published(name string) {
	if pending, waits := tx.ledger.Pending[name]; waits && pending.Outcome == nil && pending.Refused {
		tx.dropPending(name)
	}
}

func (tx *Tx) request(name string, pending Pending) (checkpoint.Request, error) {
	progress, written, err := tx.prepareFiles(name, pending)
	if err != nil {
		return checkpoint.Request{}, err
	}
	moved := tx.movedFrom(name)
	paths := append(Paths(name), moved...)
	followed, tasks := tx.tasksToCommit(name)
	if followed != "" {
		paths = append(paths, followed)
	}
	// Asking git leaves out what is ignored, or committed already.
	status, err := tx.w.Repo.Status(paths...)
	if err != nil {
		return checkpoint.Request{}, err
	}
	request := checkpoint.Request{Message: pending.Message, Own: checkpoint.Contents{}, SkipHooks: pending.SkipHooks}
	request.Message.ID = progress.ID
	if pending.Outcome != nil {
		request.Message.Ended = &progress
	}
	for _, entry := range status.Entries {
		switch file := entry.Path; {
		case file == followed:
			request.Own[file] = []byte(tasks)
		case slices.Contains(moved, file), slices.Contains(moved, path.Dir(file)):
			request.Own[file] = nil
		case ownerOf(file) != name:
		case isWord(file):
			request.Own[file] = tx.w.read(file, onDisk{}).content
		case file != ProgressPath(name):
			request.Own[file] = tx.Accepted(file)
		case written != nil, progress.Outcome != nil:
			request.Own[file] = written
		}
	}
	return request, tx.addParts(request.Own, pending.With)
}

// prepareFiles brings a name's progress file up to a step, or removes all that an ending leaves.
// It returns the progress, and the file if the step is to commit one.
func (tx *Tx) prepareFiles(name string, pending Pending) (rules.Progress, []byte, error) {
	record, err := tx.Record(name)
	state := rules.State{Name: name, Record: record}
	if err == nil && record.Progress.ID == "" && !pending.ByPerson {
		err = tx.begin(&state)
	}
	if pending.Outcome != nil {
		state.Progress = state.Progress.Ended(*pending.Outcome)
	}
	switch {
	case err != nil:
		return state.Progress, nil, err
	case state.Progress.Outcome != nil:
		return state.Progress, nil, tx.removeFiles(name, state.Record)
	case pending.ByPerson:
		return state.Progress, nil, nil
	}
	written, err := tx.writeProgress(name, state.Record)
	return state.Progress, written, err
}

// UndoFinish takes back the ending of a goal whose done commit, if it was made at
// all, sits on top of before and has gone nowhere.
func (w *Workspace) UndoFinish(g *Goal, file []byte, before git.Head) error {
	head, err := w.Repo.Head()
	if err != nil {
		return err
	}
	if head != before {
		if err := w.Repo.MoveHead(head.Commit, before.Commit, "goal: reopen "+g.Name); err != nil {
			return err
		}
		if err := w.Repo.Unstage(Paths(g.Name)); err != nil {
			return err
		}
	}
	return w.Update(func(tx *Tx) error {
		tx.dropPending(g.Name)
		tx.setVersion(GoalPath(g.Name), Version{Accepted: file})
		if _, err := tx.writeProgress(g.Name, g.Record); err != nil {
			return err
		}
		if err := w.restoreWords(before.Commit, g.Name); err != nil {
			return err
		}
		if plan := PlanPath(g.Name); g.Aim.Plan != "" {
			tx.setVersion(plan, Version{Accepted: []byte(g.Aim.Plan)})
			if err := w.write(plan, []byte(g.Aim.Plan)); err != nil {
				return err
			}
		}
		// Committing that keeps the work tree clean for a merge.
		tx.noteChange(g.Name, "record the progress of "+g.Name)
		return w.write(GoalPath(g.Name), file)
	})
}

// noteProgress has a name's progress committed if it has spent anything, or
// learnt anything, that a fresh clone would otherwise lack.
func (tx *Tx) noteProgress(name string) error {
	record, err := tx.Record(name)
	if err != nil || !record.Underway() {
		return err
	}
	// The work tree may be on another branch now. Any other block was committed when it arose.
	elsewhere := tx.OnDisk(GoalPath(name)) == nil && tx.OnDisk(LoopPath(name)) == nil
	if elsewhere || record.Progress.Blocked != "" {
		return nil
	}
	stored, _ := rules.DecodeProgress(tx.w.read(ProgressPath(name), onDisk{}).content) // A missing file is all behind.
	p := record.Progress
	ticked := p.Loop != nil && (stored.Loop == nil || p.Loop.Runs != stored.Loop.Runs)
	spent := p.Turns != stored.Turns || p.Tokens != stored.Tokens
	judged := p.Review != stored.Review || p.Claim != stored.Claim
	if ticked || spent || judged {
		tx.noteChange(name, "record the progress of "+name)
	}
	return nil
}
