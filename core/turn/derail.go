package turn

import (
	"context"
	"fmt"
	"slices"

	"goal/core/checkpoint"
	"goal/core/git"
	"goal/core/text"
)

// derail saves all that is at stake when the turn has left the history unfit for a checkpoint.
func (l *landing) derail(changes *checkpoint.Changes) error {
	t := l.t
	t.Fault = nil // It is not to be tried again.
	refs, err := changes.Rescue()
	if err != nil {
		return err
	}
	t.Derailed = fmt.Sprintf("%s during the turn, so no checkpoint was made. "+
		"The commits and files from before and after it are in %s.%s", changes.Derailed, text.List(refs), l.earlierWork())

	uncommitted := func(path string) bool { return !changes.Committed(path) }
	protected := slices.DeleteFunc(changes.Strayed(git.Matcher(l.flight.Protect)), uncommitted)
	if changes.Foreign {
		protected = append(protected, l.protectedOf(changes.Arrived())...)
	}
	switch {
	case len(protected) == 0:
	case changes.Foreign:
		t.Derailed += fmt.Sprintf(" Protected files now differ: %s.", text.List(protected))
	default:
		t.Derailed += fmt.Sprintf(" Protected, so put back: %s.", text.List(protected))
		if _, err := changes.PutBack("protected", protected); err != nil {
			return err
		}
	}
	l.nameReplaced(changes)
	t.Derailed += " Put the branch right first: going on takes it as it is."

	var movedTo string
	if commit := changes.Head().Commit; commit != l.flight.Baseline.Head.Commit {
		movedTo = commit
	}
	return l.ws.Derail(l.flight.Name, movedTo, t.Derailed)
}

// reverse undoes what a derailed turn committed of the files that it may not
// change, which the next turn would take for the user's.
func (l *landing) reverse(changes *checkpoint.Changes) error {
	if changes.Foreign {
		return nil
	}
	v, err := l.ws.Refresh()
	if err != nil {
		return err
	}
	own, err := v.Own(l.flight.Name, changes, nil)
	if err != nil {
		return err
	}
	return changes.Reverse(context.WithoutCancel(l.dog.ctx), checkpoint.Request{Message: l.t.Message, Own: own})
}
