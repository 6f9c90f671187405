package work

import (
	"errors"
	"fmt"
	"time"

	"goal/core/event"
	"goal/core/rules"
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

func (w *Loops) awaitsRetry(l *workspace.Loop, now time.Time) bool {
	r := w.retries[l.Progress.ID]
	return r.at.After(now) && r.at.Sub(now) <= retryAfter && r.woken.Equal(w.Pipeline.Workspace.Store.Woken())
}

// setback deals with a tick that could not start. A run that stays tries again,
// so that an outage or an upgrade of the agent does not end a loop for good.
// It returns a stop when only a person, or a later run, can go on.
func (w *Loops) setback(l *workspace.Loop, cause error) (Result, error) {
	stop, now := rules.StopFor(cause), w.now()
	var fault *plugins.Fault
	// Another try could be billed as overage.
	account := errors.As(cause, &fault) && fault.Kind == plugins.FaultAccount
	passing := !account && !w.Pipeline.Workspace.Store.InFlight() &&
		(stop.Reason == rules.Failed || stop.Reason == rules.Limited)
	// Whoever has just typed goal loop is better served by its exit.
	hasRun := w.Stay && l.Progress.Loop.Runs > 0
	again := passing && (w.Watch || hasRun)

	trouble, known := w.Pipeline.Redact(stop.Text), false
	if err := w.Pipeline.Workspace.Store.ChangeThread(l.Thread(), func(t *workspace.Thread) {
		known = t.Trouble == trouble
		t.Trouble = trouble
		if !known {
			t.Append(now, workspace.FromRunner, "A tick could not run: "+trouble)
		}
	}); err != nil {
		return Result{}, errors.Join(cause, err)
	}
	if !again {
		stop.Known = known
		if stop.Next == "" && w.stays() {
			stop.Next = fmt.Sprintf("once that is mended, `goal resume %s`", l.Name)
		}
		return Result{Stop: stop}, nil
	}
	if w.retries == nil {
		w.retries = map[string]retry{}
	}
	w.retries[l.Progress.ID] = retry{at: now.Add(retryAfter), woken: w.Pipeline.Workspace.Store.Woken()}
	kind := event.News
	if known {
		kind = event.Warning // Whoever is away has been told.
	}
	w.Pipeline.Emit(event.Event{
		Kind: kind,
		Name: l.Name,
		Text: fmt.Sprintf("A tick could not run: %s\nIt is tried again at %s, or at once on `goal resume %s`.",
			trouble, event.Moment(now.Add(retryAfter), now), l.Name),
	})
	return Result{}, nil
}
