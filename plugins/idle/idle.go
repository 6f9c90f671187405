// Package idle helps an engine emit [plugins.EventIdle] and [plugins.EventBusy].
// The engine says what the agent's stream shows, and this package adds what no
// stream does: the processes that commands leave behind.
package idle

import (
	"runtime"
	"time"

	"goal/plugins"
)

// lull is how long the agent must wait before processes are searched for, so
// that quick turns never pay for the search. It also spaces out the searches.
const lull = 200 * time.Millisecond

// Watch follows one turn, which begins busy. One goroutine uses it at a time.
type Watch struct {
	emit    func(plugins.Event)
	due     <-chan time.Time
	idle    bool
	ran     bool
	doubted bool
}

// New returns a Watch that tells emit of each change.
func New(emit func(plugins.Event)) *Watch { return &Watch{emit: emit} }

// Waiting says that the agent does nothing but wait for its model.
func (w *Watch) Waiting() {
	if w.due == nil && !w.idle && !w.doubted {
		w.due = time.After(lull)
	}
}

// Busy says that the agent may write from now on.
func (w *Watch) Busy() {
	if w.idle {
		w.emit(plugins.Event{Kind: plugins.EventBusy})
	}
	w.idle, w.due = false, nil
}

// Ran is Busy for a command or a hook, which can leave a process behind.
func (w *Watch) Ran() {
	w.ran = true
	w.Busy()
}

// Doubt is Busy for the rest of the turn, for work whose end cannot be seen.
func (w *Watch) Doubt() {
	w.doubted = true
	w.Busy()
}

// Due delivers when the engine should call Check.
func (w *Watch) Due() <-chan time.Time { return w.due }

// Check emits EventIdle unless a command lives on. mark is as in [Commands].
func (w *Watch) Check(mark string) {
	w.due = nil
	switch {
	case w.ran && runtime.GOOS != "linux":
		w.Doubt()
	case Commands(mark):
		w.Waiting()
	default:
		w.idle = true
		w.emit(plugins.Event{Kind: plugins.EventIdle})
	}
}
