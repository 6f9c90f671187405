package turn

import (
	"context"
	"maps"
	"slices"
	"strings"

	"goal/core/checkpoint"
	"goal/core/git"
	"goal/core/text"
)

// inspect finds the turn's changes, puts back those that may not stay, and checks
// the rest. That is the candidate for its checkpoint, or nil for a turn that commits no code.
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
	if l.needsChecks() {
		changes, err = l.check(changes)
	}
	if err != nil || t.Derailed != "" {
		return changes, err
	}
	if l.flight.Ratchet && t.Changed && !t.Keep {
		t.Message.Discarded, err = changes.PutBack("discarded", changes.Code())
		if err != nil {
			return nil, err
		}
		l.remark("The attempt was put back. `%s` brings it back.", git.RestoreCommand(t.Message.Discarded))
	}
	return changes, l.nameTheRest(changes)
}

func (l *landing) needsChecks() bool {
	goal := l.job.Goal
	hasAny := len(goal.Checks) > 0 || goal.Metric != nil
	goesOn := l.t.Fault == nil && l.dog.ctx.Err() == nil
	return hasAny && goesOn && (l.t.Changed || l.t.mayClaim())
}

// check runs the checks, and scans again: they run the agent's code, which may change files too.
func (l *landing) check(before *checkpoint.Changes) (*checkpoint.Changes, error) {
	t := l.t
	after, err := l.checkOnce()
	if err != nil || t.Derailed != "" {
		return after, err
	}
	// Whatever wrote a file meanwhile may have done so after the checks had read it, so a claim gets a second run.
	claims := !l.flight.Ratchet && t.mayClaim() && t.Checks.Failure == nil
	if claims && !after.Same(before) {
		return l.checkOnce()
	}
	return after, nil
}

func (l *landing) checkOnce() (*checkpoint.Changes, error) {
	t, running := l.t, l.dog.ctx
	checks, err := l.pipeline.Site.Check(running, l.emit, l.job.Goal)
	t.Checks, t.Checked, t.Check = checks, false, ""
	if err == nil {
		t.Checked, t.Check = true, checks.Verdict
		l.job.Subject.Assess(running, t)
	}
	if running.Err() == nil && err != nil {
		return nil, err
	}
	if running.Err() != nil && t.Whole() {
		t.cut(context.Cause(running))
	}
	return l.scan()
}

// scan finds the turn's changes, and puts back those to protected files.
func (l *landing) scan() (*checkpoint.Changes, error) {
	changes, err := l.flight.Baseline.Scan(l.ws.Repo)
	if err != nil {
		return nil, err
	}
	if changes.Derailed != "" {
		return changes, l.derail(changes)
	}
	protected := changes.Strayed(git.Matcher(l.flight.Protect))
	if len(changes.Own) > 0 {
		view, err := l.ws.Refresh()
		if err != nil {
			return nil, err
		}
		protected = append(protected, view.Forged(l.flight.Name, changes)...)
	}
	if len(protected) == 0 {
		return changes, nil
	}
	ref, err := changes.PutBack("protected", protected)
	news := slices.DeleteFunc(protected, func(path string) bool { return l.putBack[path] })
	if err != nil || len(news) == 0 {
		return changes, err
	}
	for _, path := range news {
		l.putBack[path] = true
	}
	l.remark("Protected, so put back: %s. The agent's version is in %s.", text.List(news), ref)
	l.tell("You changed protected paths, which have been put back: %s. Meet the objective without changing them.",
		text.List(news))
	return changes, nil
}

// nameTheRest says what became of the files that are not simply the turn's.
func (l *landing) nameTheRest(changes *checkpoint.Changes) error {
	if len(changes.Shared) > 0 {
		l.t.Message.Saved = l.flight.Baseline.Saved
		l.remark("The turn changed or committed files that held uncommitted work, so it takes them whole: %s.%s",
			text.List(changes.Shared), l.earlierWork())
	}
	byReason := map[string][]string{}
	for _, path := range slices.Sorted(maps.Keys(changes.LeftOut)) {
		reason := changes.LeftOut[path]
		byReason[reason] = append(byReason[reason], path)
	}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		l.remark("Left out because %s: %s.", reason, text.List(byReason[reason]))
	}
	l.t.Stranded = changes.Stranded
	if len(changes.Stranded) > 0 {
		l.remark("No checkpoint can hold the work inside %s, since that is in another repository.", text.List(changes.Stranded))
	}
	if len(changes.Lost) == 0 {
		return nil
	}
	command, err := changes.Recovery()
	if command != "" {
		l.remark("The turn wiped out uncommitted work: %s. To get it back:\n  %s",
			text.List(changes.Lost), strings.ReplaceAll(command, "\n", "\n  "))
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
	return " The uncommitted work from before the turn is in " + l.flight.Baseline.Saved + "."
}
