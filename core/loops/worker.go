// Package loops runs what repeats or is due at a time: loops, schedules,
// reminders, and messages to their threads.
package loops

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"goal/core/agent"
	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/event"
	"goal/core/lifecycle"
	"goal/core/pacing"
	"goal/core/proc"
	"goal/core/state"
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
}

// Due says when a loop next needs a step, or zero for never.
func (w *Worker) Due(v *workspace.View, l *workspace.Loop) time.Time {
	now, s := w.Clock.Now(), l.Progress.Loop.State
	_, clockWentBack := pacing.Rebase(l.Loop, s, now)
	switch {
	case l.Paused || l.Deleted:
		return time.Time{}
	case l.Progress.ID == "" || clockWentBack || pacing.Spent(l.Loop, s):
		return now
	case len(l.On) > 0 && s.Runs > 0 && l.Every == 0:
		return w.files.due(l, pacing.Earliest(s, v.Defaults.Loops.MinInterval), now)
	}
	return pacing.Due(l.Loop, s, now)
}

// Step does what a loop that is due needs, or says how long its engine must be waited for.
func (w *Worker) Step(ctx context.Context, v *workspace.View, l *workspace.Loop) (agent.Wait, error) {
	w.Rest()
	defer w.Rest()
	now, s := w.Clock.Now(), l.Progress.Loop.State
	if rebased, changed := pacing.Rebase(l.Loop, s, now); changed {
		return agent.Wait{}, w.change(l, func(record *state.Record) { record.Progress.Loop.State = rebased })
	}
	switch {
	case l.Progress.ID == "":
		return agent.Wait{}, w.adopt(l.Name)
	case pacing.Spent(l.Loop, s):
		return agent.Wait{}, w.end(l, fmt.Sprintf("Its budget is spent, after %s. Arm it again for more.", text.Count(s.Runs, "run")))
	case l.Kind == config.KindReminder:
		w.Emit(event.Event{Kind: event.Reminder, Name: l.Name, Text: l.Prompt})
		return agent.Wait{}, w.Update(func(v *workspace.View) error {
			_, err := v.End(workspace.LoopPath(l.Name), checkpoint.StepDone, "remind of "+l.Name, "")
			return err
		})
	}
	engine, wait, err := w.Pool.Choose(l.Engines, v.Defaults.Engines, now)
	if engine == "" {
		return wait, err
	}
	tick := &tick{w: w, loop: l, begun: now}
	if changed, err := tick.trigger(ctx); err != nil || ctx.Err() != nil {
		return wait, err
	} else if !changed && l.Every == 0 {
		return wait, nil
	} else if !changed {
		return wait, w.change(l, func(record *state.Record) { record.Progress.Loop.State = pacing.Skip(l.Loop, s, now) })
	}
	return wait, tick.run(ctx, v, engine)
}

// adopt arms a loop that was written by hand.
func (w *Worker) adopt(name string) error {
	var armed *workspace.Loop
	err := w.Update(func(v *workspace.View) (err error) {
		armed, err = Arm(v, name, w.Clock.Now())
		return err
	})
	if err != nil {
		return err
	}
	return Tell(w.Workspace, w.Emit, armed, event.Notice, "Armed. "+Outlook(armed, w.Clock.Now()))
}

// Arm sets the first wakeup of a loop that is in force, keeping what it has spent.
func Arm(v *workspace.View, name string, now time.Time) (*workspace.Loop, error) {
	l, err := v.Loop(name)
	if l == nil {
		return nil, cmp.Or[error](err, lifecycle.Stopf(lifecycle.NeedsPerson, "%s was stopped", name))
	}
	if err := Admit(v, l); err != nil {
		return nil, err
	}
	step := checkpoint.StepEdit
	if loop := l.Progress.Loop; l.Progress.ID == "" {
		step = checkpoint.StepSet
		if l.Record, err = v.Begin(name); err != nil {
			return nil, err
		}
		l.Progress.Loop = loop
	}
	loop := l.Progress.Loop
	loop.State, loop.Seen, loop.Denials = pacing.Arm(l.Loop, loop.State, now), "", 0
	v.Note(name, step, fmt.Sprintf("arm %s %s", l.Kind, name), pacing.Describe(l.Loop)+": "+l.Prompt)
	return l, v.Save(name, l.Record)
}

// Admit refuses a loop that would be one too many, in the checkout or in its thread.
func Admit(v *workspace.View, l *workspace.Loop) error {
	var armed []string
	for _, name := range v.LoopNames() {
		other, _ := v.Loop(name) // A broken loop is reported by itself.
		if other == nil || name == l.Name || other.Progress.ID == "" {
			continue
		}
		if other.Thread == l.Thread {
			return lifecycle.Stopf(lifecycle.Invalid, "thread %s has a loop already, %s: a thread has one loop, so stop that one or name another thread", l.Thread, name)
		}
		if !other.Paused {
			armed = append(armed, name)
		}
	}
	if len(armed) >= v.Defaults.Loops.MaxEnabled {
		return lifecycle.Stopf(lifecycle.Invalid, "%d loops, schedules and reminders are enabled, which is loops.max_enabled: `goal stop NAME` makes room", len(armed))
	}
	return nil
}

// change alters a loop's record, unless the loop has been replaced.
func (w *Worker) change(l *workspace.Loop, alter func(*state.Record)) error {
	return w.Update(func(v *workspace.View) error {
		now, err := v.Loop(l.Name)
		if now == nil || now.Progress.ID != l.Progress.ID {
			return err
		}
		alter(&now.Record)
		return v.Save(l.Name, now.Record)
	})
}

func (w *Worker) end(l *workspace.Loop, why string) error {
	if err := w.Update(func(v *workspace.View) error {
		if !v.Has(workspace.LoopPath(l.Name)) {
			return nil
		}
		_, err := v.End(workspace.LoopPath(l.Name), checkpoint.StepDone, fmt.Sprintf("end %s %s", l.Kind, l.Name), why)
		return err
	}); err != nil {
		return err
	}
	return Tell(w.Workspace, w.Emit, l, event.News, fmt.Sprintf("The %s has ended. %s", l.Kind, why))
}

// Tell gives a notice about a loop, and keeps it in the loop's thread.
func Tell(ws *workspace.Workspace, emit event.Sink, l *workspace.Loop, kind event.Kind, notice string) error {
	emit(event.Event{Kind: kind, Name: l.Name, Text: notice})
	return ws.Store.ChangeThread(l.Thread, func(thread *state.Thread) { thread.Append(ws.Clock.Now(), state.FromRunner, notice) })
}

// Outlook says, from what is saved, when a loop ticks next and how to stop it.
func Outlook(l *workspace.Loop, now time.Time) string {
	s := l.Progress.Loop.State
	next := ""
	if due := pacing.Due(l.Loop, s, now); due.After(now) {
		next = ", next at " + event.Moment(due, now)
	} else if !due.IsZero() {
		next = ", due now"
	}
	if l.Kind == config.KindReminder {
		return fmt.Sprintf("%s is a reminder%s. `goal stop %[1]s` cancels it.", l.Name, next)
	}
	return fmt.Sprintf("%s runs %s%s, with %s left. `goal stop %[1]s` cancels it.", l.Name, pacing.Describe(l.Loop), next, text.Count(TicksLeft(l), "tick"))
}

// TicksLeft counts the ticks to come, of which a loop's first run is not one.
func TicksLeft(l *workspace.Loop) int {
	return min(pacing.Left(l.Loop, l.Progress.Loop.State), max(l.Ticks, 1))
}

// when runs a loop's command, and returns its capped output and a digest of all of it.
func (w *Worker) when(ctx context.Context, l *workspace.Loop) (output, digest string, err error) {
	_, err = w.Guarded(ctx, l.Name, config.Limits{}, (&tick{loop: l}).Watch, func(ctx context.Context, _ *turn.Guard) error {
		outcome, err := w.Shell(ctx, proc.Command{Script: l.When, Timeout: l.CheckTimeout})
		if output = outcome.Output; outcome.ExitCode != 0 {
			output += "\n(it " + turn.Status(outcome, l.CheckTimeout) + ")"
		}
		if err == nil {
			digest = workspace.Digest(outcome.Digest, fmt.Sprint(outcome.ExitCode))
		}
		return err
	})
	return output, digest, err
}
