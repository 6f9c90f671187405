package loops

import (
	"errors"
	"fmt"
	"time"

	"goal/core/event"
	"goal/core/lifecycle"
	"goal/core/state"
	"goal/core/workspace"
	"goal/plugins"
)

// retryAfter is how long a run that stays leaves a loop whose tick could not start.
const retryAfter = 15 * time.Minute

type retry struct {
	at time.Time
	// woken is when a command last woke the runner. The next one, such as goal resume, ends the wait.
	woken time.Time
}

func (w *Worker) awaitsRetry(l *workspace.Loop, now time.Time) bool {
	r := w.retries[l.Progress.ID]
	return r.at.After(now) && r.at.Sub(now) <= retryAfter && r.woken.Equal(w.Store.Woken())
}

// setback deals with a tick that could not start. A run that stays tries again,
// so that an outage or an upgrade of the agent does not end a loop for good.
// It returns the error when only a person, or a later run, can go on.
func (w *Worker) setback(l *workspace.Loop, cause error) error {
	stop, now := lifecycle.StopFor(cause), w.Clock.Now()
	var fault *plugins.Fault
	// Another try could be billed as overage.
	account := errors.As(cause, &fault) && fault.Kind == plugins.FaultAccount
	passing := !account && !w.Store.InFlight() && (stop.Reason == lifecycle.Failed || stop.Reason == lifecycle.Limited)
	// Whoever has just typed goal loop is better served by its exit.
	again := passing && (w.Watch || w.Stay && l.Progress.Loop.Runs > 0)

	trouble, known := w.Redact(stop.Text), false
	if err := w.Store.ChangeThread(l.Thread, func(t *state.Thread) {
		if known, t.Trouble = t.Trouble == trouble, trouble; !known {
			t.Append(now, state.FromRunner, "A tick could not run: "+trouble)
		}
	}); err != nil {
		return errors.Join(cause, err)
	}
	if !again {
		if stop.Known = known; stop.Next == "" && w.stays() {
			stop.Next = fmt.Sprintf("once that is mended, `goal resume %s`", l.Name)
		}
		return stop
	}
	if w.retries == nil {
		w.retries = map[string]retry{}
	}
	w.retries[l.Progress.ID] = retry{at: now.Add(retryAfter), woken: w.Store.Woken()}
	kind := event.News
	if known {
		kind = event.Warning // Whoever is away has been told.
	}
	w.Emit(event.Event{Kind: kind, Name: l.Name, Text: fmt.Sprintf("A tick could not run: %s\nIt is tried again at %s, or at once on `goal resume %s`.",
		trouble, event.Moment(now.Add(retryAfter), now), l.Name)})
	return nil
}
