package turn

import (
	"context"
	"fmt"
	"slices"

	"goal/core/checkpoint"
	"goal/core/git"
	"goal/core/state"
	"goal/core/text"
)

// derail saves all that is at stake when the turn has left the history unfit for a checkpoint.
func (l *landing) derail(changes *checkpoint.Changes) error {
	t := l.t
	if t.Fault != nil {
		t.Cut, t.Fault = t.Fault, nil // It is not to be tried again.
	}
	refs, err := changes.Rescue()
	t.Derailed = fmt.Sprintf("%s during the turn, so no checkpoint was made. The commits and files from before and after it are in %s.%s",
		changes.Derailed, text.List(refs), l.earlierWork())
	protected := slices.DeleteFunc(changes.Strayed(git.Matcher(l.flight.Protect)), func(path string) bool { return !changes.Committed(path) })
	switch {
	case err != nil || len(protected) == 0:
	case changes.Foreign:
		t.Derailed += fmt.Sprintf(" Protected files now differ: %s.", text.List(protected))
	default:
		t.Derailed += fmt.Sprintf(" Protected, so put back: %s.", text.List(protected))
		_, err = changes.PutBack("protected", protected)
	}
	t.Derailed += " Put the branch right first: going on takes it as it is."
	l.astray, l.astraySince = t.Derailed, l.Store.Woken()
	if commit := changes.Head().Commit; err == nil && commit != l.flight.Baseline.Head.Commit && commit != "" {
		err = l.Store.ChangeCheckout(func(c *state.Checkout) {
			if c.Derailed == nil {
				c.Derailed = map[string]state.Derailment{}
			}
			c.Derailed[l.flight.Name] = state.Derailment{Commit: commit, Reason: t.Derailed}
		})
	}
	return err
}

// reverse undoes what a derailed turn committed of the files that it may not
// change, which the next turn would take for the user's.
func (l *landing) reverse(changes *checkpoint.Changes) error {
	if changes.Foreign {
		return nil
	}
	v, err := l.Refresh()
	if err != nil {
		return err
	}
	own, err := v.Own(l.flight.Name, changes, nil)
	if err != nil {
		return err
	}
	return changes.Reverse(context.WithoutCancel(l.dog.ctx), checkpoint.Request{Message: l.t.Message, Own: own})
}

// Astray says how a turn has left the work tree, until a person's next command.
// Nothing may be worked on there meanwhile, or pushed from there.
func (p *Pipeline) Astray() string {
	if p.astray != "" && !p.Store.Woken().Equal(p.astraySince) {
		p.astray = ""
	}
	return p.astray
}
