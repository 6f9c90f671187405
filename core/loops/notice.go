package loops

import (
	"fmt"
	"time"

	"goal/core/config"
	"goal/core/event"
	"goal/core/pacing"
	"goal/core/state"
	"goal/core/text"
	"goal/core/workspace"
)

// Unattended follows an outlook when no runner will be alive for the next tick.
const Unattended = "No runner will be alive for it: start `goal run --watch`, or have cron call `goal run`."

// Tell gives a notice about a loop, and keeps it in the loop's thread. Call it
// with the store locked.
func Tell(ws *workspace.Workspace, emit event.Sink, l *workspace.Loop, kind event.Kind, notice string) error {
	emit(event.Event{Kind: kind, Name: l.Name, Text: notice})
	if l.Kind == config.KindReminder {
		return nil // It has no conversation.
	}
	return keep(ws, l.Thread, state.FromRunner, notice)
}

// keep adds to what was said in a thread. Call it with the store locked.
func keep(ws *workspace.Workspace, thread string, from state.Speaker, said string) error {
	return ws.Store.ChangeThreadLocked(thread, func(t *state.Thread) { t.Append(ws.Clock.Now(), from, said) })
}

// Outlook says, from what is saved, when a loop ticks next and how to stop it.
func Outlook(l *workspace.Loop, now time.Time) string {
	if l.Paused {
		return fmt.Sprintf("%s is paused. `goal resume %[1]s` carries on.", l.Name)
	}
	next, due := "", pacing.Due(l.Loop, l.Progress.Loop.State, now)
	switch {
	case l.Kind == config.KindReminder:
		return fmt.Sprintf("Reminder %s is due at %s. `goal stop %[1]s` cancels it.", l.Name, event.Moment(l.At, now))
	case due.After(now):
		next = ", next at " + event.Moment(due, now)
	case !due.IsZero():
		next = ", due now"
	}
	pace := pacing.Describe(l.Loop)
	if l.Cron != nil {
		pace = "on " + pace
	}
	return fmt.Sprintf("%s runs %s%s, with %s left. `goal stop %[1]s` cancels it.", l.Name, pace, next, text.Count(TicksLeft(l), "tick"))
}

// TicksLeft counts the ticks to come, of which a loop's first run is not one.
func TicksLeft(l *workspace.Loop) int {
	return min(pacing.Left(l.Loop, l.Progress.Loop.State), max(l.Ticks, 1))
}
