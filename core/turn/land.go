package turn

import (
	"context"
	"errors"
	"fmt"
	"time"

	"goal/core/checkpoint"
	"goal/core/event"
	"goal/core/git"
	"goal/core/rules"
	"goal/core/text"
	"goal/core/workspace"
)

// landing takes a turn from the agent's last word to its checkpoint.
type landing struct {
	pipeline *Pipeline
	ws       *workspace.Workspace
	job      Job
	flight   workspace.Flight
	t        *Turn
	dog      *watchdog
	emit     event.Sink

	// onto is the fingerprint of the commit that the turn began on.
	onto string
	// remarks go into the commit's body, and told into the next prompt.
	remarks, told []string
	// putBack is the protected paths that have been named.
	putBack map[string]bool
}

func (p *Pipeline) landing(job Job, flight workspace.Flight, t *Turn, dog *watchdog, emit event.Sink) *landing {
	return &landing{
		pipeline: p, ws: p.Workspace, job: job, flight: flight, t: t, dog: dog, emit: emit, putBack: map[string]bool{},
	}
}

// If land fails, the turn stays in flight and the next run lands it.
func (l *landing) land() error {
	changes, err := l.inspect()
	if err != nil {
		return err
	}
	var request *checkpoint.Request
	err = l.ws.UpdateOne(l.flight.Name, func(tx *workspace.Tx) (err error) {
		request, err = l.conclude(tx, changes)
		return err
	})
	switch {
	case err != nil, changes == nil:
	case l.t.Derailed != "":
		err = l.reverse(changes)
	case request == nil:
		err = changes.Restage()
	default:
		err = l.commit(changes, *request)
	}
	if err != nil {
		return err
	}
	return l.ws.Update(func(tx *workspace.Tx) error { return l.settle(tx, changes) })
}

// remark tells the user something now, and again in the commit.
func (l *landing) remark(format string, args ...any) {
	l.remarks = append(l.remarks, fmt.Sprintf(format, args...))
	l.emit.Warn(format, args...)
}

func (l *landing) tell(format string, args ...any) {
	l.told = append(l.told, fmt.Sprintf(format, args...))
}

// conclude records the turn, and returns its checkpoint if it has one.
func (l *landing) conclude(tx *workspace.Tx, changes *checkpoint.Changes) (*checkpoint.Request, error) {
	t, name := l.t, l.flight.Name
	if err := l.dog.close(tx); err != nil {
		return nil, err
	}
	record, err := tx.Record(name)
	if err != nil {
		return nil, err
	}
	t.Message = l.message(record.Progress)
	if changes != nil {
		if err := tx.TakeArrived(changes.Arrived()); err != nil {
			return nil, err
		}
		t.Message.Commits = changes.Commits
		if l.onto, err = l.pipeline.fingerprintOf(l.flight.Baseline.Head.Commit); err != nil {
			return nil, err
		}
		t.Before, err = tx.WithRefused(name, l.onto)
	}
	switch {
	case err != nil:
	case t.Fault != nil:
		err = l.job.Subject.Refund(tx)
	default:
		err = l.job.Subject.Conclude(tx, t)
	}
	if err != nil || !l.commits(changes) {
		return nil, err
	}

	var progress []byte
	if l.job.ID != "" {
		progress, err = tx.WriteProgress(name)
	}
	if err != nil {
		return nil, err
	}
	own, err := tx.Own(name, changes, progress)
	return &checkpoint.Request{
		Message:    t.Message,
		OwnSubject: l.ownSubject(""),
		Own:        own,
		SkipHooks:  l.flight.SkipHooks,
	}, err
}

// commits reports whether the turn gets a checkpoint. A goal's turn that counts always does.
func (l *landing) commits(changes *checkpoint.Changes) bool {
	if changes == nil || l.t.Derailed != "" {
		return false
	}
	counts := l.t.Fault == nil && l.flight.Step == rules.StepTurn
	return counts || len(changes.Paths) > 0 || changes.Commits > 0
}

func (l *landing) commit(changes *checkpoint.Changes, request checkpoint.Request) error {
	t := l.t
	l.flight.Message, l.flight.Onto = &t.Message, changes.Head().Commit
	if err := l.ws.Store.SaveFlight(l.flight); err != nil {
		return err
	}
	// Neither a pause nor a signal may cut the commit short.
	hung := &git.Refusal{Output: "the hooks did not end within check_timeout"}
	ctx, cancel := context.WithTimeoutCause(context.WithoutCancel(l.dog.ctx), l.flight.HookTimeout, hung)
	defer cancel()
	commit, err := changes.Commit(ctx, request)
	if err != nil {
		return l.refused(context.WithoutCancel(ctx), changes, request, err)
	}
	if commit != "" {
		subject := l.ws.Repo.SubjectOf(commit, t.Message.Subject)
		l.emit(event.Event{Kind: event.Checkpoint, Commit: commit, Text: subject, Check: t.Message.Check})
	}
	t.Next = Handover{baseline: changes.Next(), at: time.Now()}
	t.Retouched = changes.Retouched
	t.After, err = l.pipeline.fingerprintOf(changes.Head().Commit)
	return err
}

// refused keeps the work of a checkpoint that could not be made. Only a hook's refusal lets the run go on.
func (l *landing) refused(
	ctx context.Context,
	changes *checkpoint.Changes,
	request checkpoint.Request,
	cause error,
) error {
	ref, err := changes.Save("unfinished", changes.Paths)
	refusal, byHook := errors.AsType[*git.Refusal](cause)
	if !byHook {
		return fmt.Errorf("the turn's work is on disk but not committed; once this is mended, `goal run` commits it: %w",
			cause)
	}
	output := text.Clip(l.pipeline.Redact(refusal.Output), 4<<10)
	l.emit.Warn("A git hook refused the checkpoint. The work stays on disk, is saved in %s, and joins the next one.\n%s",
		ref, output)
	l.tell("A git hook refused to commit your work, and the goal cannot finish until it passes:\n%s", output)
	l.t.Refused = true
	l.t.After = rules.Digest(l.onto, ref)
	return errors.Join(err, changes.Reverse(ctx, request))
}

// settle records what came of the checkpoint, and ends the flight.
func (l *landing) settle(tx *workspace.Tx, changes *checkpoint.Changes) (err error) {
	t, name := l.t, l.flight.Name
	switch {
	case t.Refused:
		left := workspace.RefusedTree{Onto: l.onto, Tree: t.After}
		err = errors.Join(tx.LeaveRefused(name, left), leaveUnfinished(tx, name, changes, false))
	case t.Derailed != "":
		err = leaveUnfinished(tx, name, changes, false)
	case t.After != "":
		err = leaveUnfinished(tx, name, changes, true)
		tx.Published(name)
	case changes != nil:
		err = leaveUnfinished(tx, name, changes, true)
	}
	if err == nil && l.flight.Thread != "" {
		err = tx.ChangeThread(l.flight.Thread, l.noteInThread)
	}
	if err == nil && t.Fault == nil {
		err = l.job.Subject.Settle(tx, t)
	}
	if err != nil {
		return err
	}
	if changes == nil {
		err = l.pipeline.endFlight(tx, &l.flight)
	} else {
		err = tx.EndFlight(changes.Arrived()...)
	}
	l.pipeline.Announcer.Announce(tx.View, l.pipeline.Emit)
	return err
}

func leaveUnfinished(tx *workspace.Tx, name string, changes *checkpoint.Changes, committed bool) error {
	unfinished, err := changes.Unfinished(committed)
	if err != nil {
		return err
	}
	return tx.LeaveUnfinished(name, unfinished)
}

func (l *landing) noteInThread(thread *workspace.Thread) {
	thread.Delivered(l.t.delivered...)
	thread.Post(workspace.FromRunner, l.told...)
	conversation, open := thread.Conversations[l.flight.Engine]
	if open && l.job.ID != "" {
		thread.Conversations[l.flight.Engine] = l.remember(conversation)
	}
}
