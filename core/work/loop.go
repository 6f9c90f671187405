package work

import (
	"context"
	"errors"
	"fmt"
	"time"

	"goal/core/config"
	"goal/core/event"
	"goal/core/integrate"
	"goal/core/pacing"
	"goal/core/rules"
	"goal/core/text"
	"goal/core/turn"
	"goal/core/workspace"
)

// Loops runs the loops, schedules and reminders of one work tree, and answers in their threads.
type Loops struct {
	Pipeline *turn.Pipeline
	// Share is nil for a run that pushes nothing.
	Share *integrate.Share
	// Watch is set when the run stays for ever, and Stay when it does so while a loop is armed.
	Watch, Stay bool

	files fileWatch
	// conditions is, by name, the when commands whose answers have yet to be collected.
	conditions map[string]*condition
	// retries is by the id of each loop whose last tick could not start.
	retries map[string]retry
}

func (w *Loops) stays() bool { return w.Watch || w.Stay }

func (w *Loops) now() time.Time { return w.Pipeline.Workspace.Clock.Now() }

// Due says when a loop next needs a step, or zero for never.
func (w *Loops) Due(v *workspace.View, l *workspace.Loop) time.Time {
	now, s := w.now(), l.Progress.Loop.State
	_, clockWentBack := pacing.Rebase(l.Loop, s, now)
	switch {
	case l.Loop.Paused, l.Deleted, w.conditions[l.Name].running():
		return time.Time{}
	case l.Progress.ID == "", clockWentBack, spent(l) != "":
		return now
	case w.awaitsRetry(l, now):
		return w.retries[l.Progress.ID].at
	case len(l.Loop.On) > 0 && !s.Last.IsZero():
		return w.files.due(l, pacing.Earliest(s, v.Defaults.Loops.MinInterval), now)
	case pacing.SelfPaced(l.Loop) && s.Next.IsZero():
		return now // An edit has made it self-paced, so its agent has had no chance to ask.
	}
	return pacing.Due(l.Loop, s, now)
}

// Step does what a loop that is due needs.
func (w *Loops) Step(ctx context.Context, v *workspace.View, l *workspace.Loop) (Result, error) {
	now, s := w.now(), l.Progress.Loop.State
	if _, clockWentBack := pacing.Rebase(l.Loop, s, now); clockWentBack {
		return Result{}, w.apply(l, rules.ClockSetBack{Now: now})
	}
	// An edit or a merge may have made it one too many since it was armed.
	if err := v.Surplus()[l.Name]; err != nil {
		return Result{}, err
	}
	heeded, err := workspace.Heeds(l.Grant.Author)
	switch {
	case err != nil:
		return Result{}, err
	case !heeded:
		return Result{}, w.change(l, w.dismiss)
	case l.Progress.ID == "":
		return Result{}, w.change(l, w.adopt)
	case l.IsReminder():
		return Result{}, w.change(l, w.remind)
	case spent(l) != "":
		return Result{}, w.change(l, func(tx *workspace.Tx, l *workspace.Loop) error { return w.end(tx, l, spent(l)) })
	}
	k := &tick{loops: w, loop: l, begun: now}
	wait, err := k.take(ctx, v)
	if err != nil {
		return w.setback(l, err)
	}
	return Result{Wait: wait, Stop: k.stop}, nil
}

// change alters a loop as it is now. It does nothing for one that has ended or
// been armed again since it was read.
func (w *Loops) change(l *workspace.Loop, alter func(*workspace.Tx, *workspace.Loop) error) error {
	return w.Pipeline.Workspace.Update(func(tx *workspace.Tx) error {
		now, err := tx.Loop(l.Name)
		if err != nil || now == nil || now.Progress.ID != l.Progress.ID || !now.Progress.Loop.Same(l.Progress.Loop.State) {
			return err
		}
		return alter(tx, now)
	})
}

func (w *Loops) apply(l *workspace.Loop, e rules.Event) error {
	return w.change(l, func(tx *workspace.Tx, l *workspace.Loop) error { return tx.Do(&l.State, nil, e) })
}

// adopt arms a loop that was written by hand.
func (w *Loops) adopt(tx *workspace.Tx, l *workspace.Loop) error {
	if err := tx.Arm(l, true, rules.Grant{}); err != nil {
		return err
	}
	return tx.Tell(l, w.Pipeline.Emit, event.Notice, "Armed. "+l.Outlook(w.now()))
}

func (w *Loops) dismiss(tx *workspace.Tx, l *workspace.Loop) error {
	return w.end(tx, l, "Whoever armed it is no longer among slack.users.")
}

func (w *Loops) remind(tx *workspace.Tx, l *workspace.Loop) error {
	const late = 5 * time.Minute
	said := l.Loop.Prompt
	if now := w.now(); now.Sub(l.Loop.At) > late {
		said += fmt.Sprintf(" (it was due at %s)", event.Moment(l.Loop.At, now))
	}
	w.Pipeline.Emit(event.Event{Kind: event.Reminder, Name: l.Name, Text: said})
	return tx.Do(&l.State, nil, rules.LoopEnded{})
}

func (w *Loops) end(tx *workspace.Tx, l *workspace.Loop, why string) error {
	if err := tx.Do(&l.State, nil, rules.LoopEnded{Why: why}); err != nil {
		return err
	}
	news := fmt.Sprintf("The %s has ended. %s", l.Loop.Kind, why)
	return errors.Join(w.Pipeline.Workspace.Store.DropListing(l.Name), tx.Tell(l, w.Pipeline.Emit, event.News, news))
}

// spent says which of a loop's budgets is used up, if any.
func spent(l *workspace.Loop) string {
	if budget := rules.SpentBudget(l.Loop.Limits, l.Progress.Counters); budget != "" {
		return fmt.Sprintf("It has %s. `goal %s` arms another.", budget, l.Loop.Kind)
	}
	if !pacing.Spent(l.Loop, l.Progress.Loop.State) {
		return ""
	}
	runs := text.Count(l.Progress.Loop.Runs, "tick")
	if l.Loop.Kind == config.KindLoop {
		runs = "the first run and " + text.Count(l.Progress.Loop.Runs-1, "tick")
	}
	return fmt.Sprintf("Its budget is spent, after %s. `goal %s` arms another.", runs, l.Loop.Kind)
}
