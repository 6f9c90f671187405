package turn

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"goal/core/checkpoint"
	"goal/core/event"
	"goal/core/git"
	"goal/core/state"
	"goal/core/text"
	"goal/core/workspace"
	"goal/plugins"
)

// landing takes a turn from the agent's last word to its checkpoint.
type landing struct {
	*Pipeline
	job    Job
	flight state.Flight
	t      *Turn
	dog    *watchdog
	emit   event.Sink
}

// If land fails, the turn stays in flight and the next run lands it.
func (l *landing) land() error {
	changes, err := l.inspect()
	if err != nil {
		return err
	}
	var request *checkpoint.Request
	if err := l.UpdateOne(l.flight.Name, func(v *workspace.View) (err error) {
		request, err = l.conclude(v, changes)
		return err
	}); err != nil {
		return err
	}
	if l.t.Derailed != "" {
		err = l.reverse(changes)
	} else if changes != nil {
		err = l.commit(changes, request)
	}
	if err != nil {
		return err
	}
	if l.flight.Thread != "" {
		if err := l.Store.ChangeThread(l.flight.Thread, l.noteInThread); err != nil {
			return err
		}
	}
	return l.Update(func(v *workspace.View) error { return l.settle(v, changes) })
}

// inspect finds what the turn changed, and checks it. It returns nil for a turn that commits no code.
func (l *landing) inspect() (*checkpoint.Changes, error) {
	t := l.t
	if l.flight.Baseline == nil {
		return nil, nil
	}
	changes, err := l.scan()
	if err != nil || t.Derailed != "" {
		return changes, err
	}
	t.Changed = len(changes.Code()) > 0
	needsChecks := t.Changed || t.Whole() && (t.Report == nil || t.Says(plugins.StatusDone))
	if t.Fault == nil && l.dog.ctx.Err() == nil && needsChecks && (len(l.job.Checks) > 0 || l.job.Ratchet) {
		if changes, err = l.check(changes); err != nil || t.Derailed != "" {
			return changes, err
		}
	}
	if paths := changes.Code(); l.flight.Ratchet && !t.Keep && t.Changed {
		if t.Message.Discarded, err = changes.PutBack("discarded", paths); err != nil {
			return nil, err
		}
		l.remark("The attempt was put back. `%s` brings it back.", git.RestoreCommand(t.Message.Discarded))
	}
	return changes, l.nameBystanders(changes)
}

// check runs the checks, and scans again: they run the agent's code, which may change files too.
func (l *landing) check(changes *checkpoint.Changes) (_ *checkpoint.Changes, err error) {
	t, running := l.t, l.dog.ctx
	// Whatever wrote a file meanwhile may have done so after the checks had read it, so a claim gets a second run.
	again := !l.job.Ratchet && t.Whole() && (t.Report == nil || t.Says(plugins.StatusDone))
	for ; ; again = false {
		if t.Checks, err = l.Check(running, l.emit, l.job.Checks, l.job.Work.CheckTimeout); err == nil {
			l.job.Subject.Assess(running, t)
		}
		if running.Err() != nil && t.Whole() {
			t.Cut = context.Cause(running)
		} else if running.Err() == nil && err != nil {
			return nil, err
		}
		checked := changes
		if changes, err = l.scan(); err != nil || !again || !t.Whole() || t.Derailed != "" || t.Checks.Failure != nil || changes.Same(checked) {
			return changes, err
		}
	}
}

func (l *landing) scan() (*checkpoint.Changes, error) {
	changes, err := l.flight.Baseline.Scan(l.Repo)
	if err != nil {
		return nil, err
	}
	if changes.Derailed != "" {
		return changes, l.derail(changes)
	}
	protected := changes.Strayed(git.Matcher(l.flight.Protect))
	if len(changes.Own) > 0 {
		view, err := l.Refresh()
		if err != nil {
			return nil, err
		}
		protected = append(protected, view.Forged(l.flight.Name, changes)...)
	}
	if len(protected) == 0 {
		return changes, nil
	}
	ref, err := changes.PutBack("protected", protected)
	if news := slices.DeleteFunc(protected, func(path string) bool { return l.t.putBack[path] }); err == nil && len(news) > 0 {
		for _, path := range news {
			l.t.putBack[path] = true
		}
		l.remark("Protected, so put back: %s. The agent's version is in %s.", text.List(news), ref)
		l.tell("You changed protected paths, which have been put back: %s. Meet the objective without changing them.", text.List(news))
	}
	return changes, err
}

// nameBystanders says what became of the files that are not simply the turn's.
func (l *landing) nameBystanders(changes *checkpoint.Changes) error {
	if len(changes.Shared) > 0 {
		l.t.Message.Saved = l.flight.Baseline.Saved
		l.remark("The turn changed or committed files that held uncommitted work, so it takes them whole: %s.%s",
			text.List(changes.Shared), l.earlierWork())
	}
	byReason := map[string][]string{}
	for _, path := range slices.Sorted(maps.Keys(changes.LeftOut)) {
		byReason[changes.LeftOut[path]] = append(byReason[changes.LeftOut[path]], path)
	}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		l.remark("Left out because %s: %s.", reason, text.List(byReason[reason]))
	}
	if l.t.Stranded = changes.Stranded; len(changes.Stranded) > 0 {
		l.remark("No checkpoint can hold the work inside %s, since that is in another repository.", text.List(changes.Stranded))
	}
	if len(changes.Lost) == 0 {
		return nil
	}
	command, err := changes.Recovery()
	if command != "" {
		l.remark("The turn wiped out uncommitted work: %s. To get it back:\n  %s", text.List(changes.Lost), strings.ReplaceAll(command, "\n", "\n  "))
	}
	if gone := changes.Unrecoverable(); len(gone) > 0 {
		l.remark("The turn removed uncommitted files of which no copy could be kept: %s.", text.List(gone))
	}
	l.tell("You removed uncommitted work of the user's. Do not reset, stash or clean.")
	return err
}

// earlierWork is a sentence on where the user's uncommitted work was saved, if there was any.
func (l *landing) earlierWork() string {
	if l.flight.Baseline.Saved == "" {
		return ""
	}
	return fmt.Sprintf(" The uncommitted work from before the turn is in %s.", l.flight.Baseline.Saved)
}

// remark tells the user something now, and again in the commit.
func (l *landing) remark(format string, args ...any) {
	l.t.remarks = append(l.t.remarks, fmt.Sprintf(format, args...))
	l.emit.Warn(format, args...)
}

func (l *landing) tell(format string, args ...any) {
	l.t.told = append(l.t.told, fmt.Sprintf(format, args...))
}

// conclude records the turn, and returns its checkpoint if it has one.
func (l *landing) conclude(v *workspace.View, changes *checkpoint.Changes) (*checkpoint.Request, error) {
	t, name := l.t, l.flight.Name
	record, err := v.Record(name)
	if err != nil {
		return nil, err
	}
	l.dog.book(&record)
	l.dog.stopClock()
	l.word(record)
	if changes != nil {
		t.Message.Commits = changes.Commits
		if t.Before, err = l.Fingerprint(l.flight.Baseline.Head.Commit); err != nil {
			return nil, err
		}
	}
	if t.Fault != nil {
		l.job.Subject.Refund(&record)
	} else if err := l.job.Subject.Conclude(v, &record, t); err != nil {
		return nil, err
	}
	quiet := t.Fault != nil || l.flight.Step != checkpoint.StepTurn
	if changes == nil || t.Derailed != "" || quiet && len(changes.Paths) == 0 && changes.Commits == 0 {
		return nil, v.Save(name, record)
	}
	var progress []byte
	if l.job.ID != "" {
		if progress, err = v.WriteProgress(name, record); err != nil {
			return nil, err
		}
	}
	own, err := v.Own(name, changes, progress)
	return &checkpoint.Request{Message: t.Message, OwnSubject: l.ownSubject(""), Own: own, SkipHooks: l.flight.SkipHooks}, err
}

func (l *landing) commit(changes *checkpoint.Changes, request *checkpoint.Request) error {
	t := l.t
	if request == nil {
		return changes.Restage()
	}
	l.flight.Message, l.flight.Onto = &t.Message, changes.Head().Commit
	if err := l.Store.BeginFlight(l.flight); err != nil {
		return err
	}
	// Neither a pause nor a signal may cut the commit short.
	ctx, cancel := context.WithTimeoutCause(context.WithoutCancel(l.dog.ctx), l.flight.HookTimeout, &git.Refusal{Output: "the hooks did not end within check_timeout"})
	defer cancel()
	commit, err := changes.Commit(ctx, *request)
	if err == nil {
		if commit != "" {
			l.emit(event.Event{Kind: event.Checkpoint, Commit: commit, Text: t.Message.Subject, Check: t.Message.Check})
		}
		l.carried, t.Retouched = changes.Next(), changes.Retouched
		t.After, err = l.Fingerprint(changes.Head().Commit)
		return err
	}
	ref, saving := changes.Save("unfinished", changes.Paths)
	if !errors.As(err, &t.Refusal) {
		return fmt.Errorf("the turn's work is on disk but not committed; once this is mended, `goal run` commits it: %w", err)
	}
	output := text.Clip(l.Redact(t.Refusal.Output), 4<<10)
	l.emit.Warn("A git hook refused the checkpoint. The work stays on disk, is saved in %s, and joins the next one.\n%s", ref, output)
	l.tell("A git hook refused to commit your work, and the goal cannot finish until it passes:\n%s", output)
	t.After = workspace.Digest(t.Before, ref)
	return errors.Join(saving, changes.Reverse(context.WithoutCancel(ctx), *request))
}

func (l *landing) noteInThread(thread *state.Thread) {
	thread.Delivered(l.t.delivered...)
	for _, told := range l.t.told {
		thread.Post(state.FromRunner, told)
	}
	if conversation, open := thread.Conversations[l.flight.Engine]; open && l.t.Fault == nil && l.job.ID != "" {
		conversation.Turn = l.flight.Number
		thread.Conversations[l.flight.Engine] = conversation
	}
}

func (l *landing) settle(v *workspace.View, changes *checkpoint.Changes) error {
	t, name := l.t, l.flight.Name
	record, err := v.Record(name)
	if err != nil {
		return err
	}
	switch {
	case t.Refusal != nil, t.Derailed != "":
		record.SetUnfinished(slices.Concat(changes.Paths, changes.Stranded))
	case t.After != "":
		record.SetUnfinished(changes.Stranded)
		v.Published(name)
	}
	if t.Fault == nil {
		if err := l.job.Subject.Settle(v, &record, t); err != nil {
			return err
		}
	}
	l.Announce(v)
	if err := v.Save(name, record); err != nil {
		return err
	}
	return v.EndFlight()
}
