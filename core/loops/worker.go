// Package loops runs what repeats or is due at a time: loops, schedules,
// reminders, and messages to their threads.
package loops

import (
	"context"
	"errors"
	"fmt"
	"time"

	"goal/core/agent"
	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/event"
	"goal/core/pacing"
	"goal/core/text"
	"goal/core/turn"
	"goal/core/workspace"
)

// Worker runs the loops of one work tree.
type Worker struct {
	*turn.Pipeline
	// Watch is set when the run stays for ever, and Stay when it does so while a loop is armed.
	Watch, Stay bool

	files fileWatch
	// retries is by the id of each loop whose last tick could not start.
	retries map[string]retry
}

func (w *Worker) stays() bool { return w.Watch || w.Stay }

// Due says when a loop next needs a step, or zero for never.
func (w *Worker) Due(v *workspace.View, l *workspace.Loop) time.Time {
	now, s := w.Clock.Now(), l.Progress.Loop.State
	_, clockWentBack := pacing.Rebase(l.Loop, s, now)
	switch {
	case l.Paused || l.Deleted:
		return time.Time{}
	case l.Progress.ID == "" || clockWentBack || pacing.Spent(l.Loop, s):
		return now
	case w.awaitsRetry(l, now):
		return w.retries[l.Progress.ID].at
	case len(l.On) > 0 && !s.Last.IsZero():
		return w.files.due(l, pacing.Earliest(s, v.Defaults.Loops.MinInterval), now)
	case pacing.SelfPaced(l.Loop) && s.Next.IsZero():
		return now // An edit has made it self-paced, so its agent has had no chance to ask.
	}
	return pacing.Due(l.Loop, s, now)
}

// Step does what a loop that is due needs, or says how long its engine must be waited for.
func (w *Worker) Step(ctx context.Context, v *workspace.View, l *workspace.Loop) (agent.Wait, error) {
	w.Rest()
	defer w.Rest()
	now, s := w.Clock.Now(), l.Progress.Loop.State
	if rebased, changed := pacing.Rebase(l.Loop, s, now); changed {
		return agent.Wait{}, w.change(l, func(_ *workspace.View, l *workspace.Loop) error {
			l.Progress.Loop.State = rebased
			return nil
		})
	}
	// An edit or a merge may have made it one too many since it was armed.
	if err := Surplus(v)[l.Name]; err != nil {
		return agent.Wait{}, err
	}
	switch {
	case l.Progress.ID == "":
		return agent.Wait{}, w.change(l, w.adopt)
	case l.Kind == config.KindReminder:
		return agent.Wait{}, w.change(l, w.remind)
	case pacing.Spent(l.Loop, s):
		return agent.Wait{}, w.change(l, func(v *workspace.View, l *workspace.Loop) error { return w.end(v, l, spent(l)) })
	}
	k := &tick{w: w, loop: l, begun: now}
	wait, err := k.take(ctx, v)
	if err != nil {
		return wait, w.setback(l, err)
	}
	return wait, k.stop
}

// change alters a loop as it is now and saves its record. It does nothing for
// one that has ended or been armed again since it was read.
func (w *Worker) change(l *workspace.Loop, alter func(*workspace.View, *workspace.Loop) error) error {
	return w.Update(func(v *workspace.View) error {
		now, err := v.Loop(l.Name)
		if err != nil || !unmoved(l, now) {
			return err
		}
		if err := alter(v, now); err != nil {
			return err
		}
		return v.Save(l.Name, now.Record)
	})
}

func unmoved(then, now *workspace.Loop) bool {
	return now != nil && now.Progress.ID == then.Progress.ID && now.Progress.Loop.Same(then.Progress.Loop.State)
}

// adopt arms a loop that was written by hand.
func (w *Worker) adopt(v *workspace.View, l *workspace.Loop) error {
	if err := Arm(v, l, w.Clock.Now()); err != nil {
		return err
	}
	return w.tell(l, event.Notice, "Armed. "+Outlook(l, w.Clock.Now()))
}

func (w *Worker) remind(v *workspace.View, l *workspace.Loop) error {
	const late = 5 * time.Minute
	said := l.Prompt
	if now := w.Clock.Now(); now.Sub(l.At) > late {
		said += fmt.Sprintf(" (it was due at %s)", event.Moment(l.At, now))
	}
	w.Emit(event.Event{Kind: event.Reminder, Name: l.Name, Text: said})
	_, err := v.End(workspace.LoopPath(l.Name), checkpoint.StepDone, "give reminder "+l.Name, "")
	return err
}

func (w *Worker) end(v *workspace.View, l *workspace.Loop, why string) error {
	if _, err := v.End(workspace.LoopPath(l.Name), checkpoint.StepDone, fmt.Sprintf("end %s %s", l.Kind, l.Name), why); err != nil {
		return err
	}
	return errors.Join(w.Store.DropListing(l.Name), w.tell(l, event.News, fmt.Sprintf("The %s has ended. %s", l.Kind, why)))
}

func (w *Worker) tell(l *workspace.Loop, kind event.Kind, notice string) error {
	return Tell(w.Workspace, w.Emit, l, kind, notice)
}

func spent(l *workspace.Loop) string {
	runs := text.Count(l.Progress.Loop.Runs, "tick")
	if l.Kind == config.KindLoop {
		runs = "the first run and " + text.Count(l.Progress.Loop.Runs-1, "tick")
	}
	return fmt.Sprintf("Its budget is spent, after %s. `goal %s` arms another.", runs, l.Kind)
}
