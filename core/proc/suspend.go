package proc

import (
	"context"
	"os"
	"slices"
	"time"
)

// suspendLook is how often a guard looks whether its runner is suspended. It
// has to look, since a runner cannot catch SIGSTOP and say so.
const suspendLook = 100 * time.Millisecond

// keepPace freezes the descendants while the runner is suspended, when nothing
// holds them to a budget, and thaws them once it goes on.
func (w *ward) keepPace() {
	if suspended(os.Getppid()) {
		w.freeze()
		return
	}
	// Children go first, so that no shell wakes to find its job stopped.
	for _, p := range slices.Backward(w.frozen) {
		_ = send(p.pid, thaw) // It may have been killed meanwhile.
	}
	w.frozen = nil
}

func (w *ward) freeze() {
	table, _ := processes() // The next look tries again.
	for _, p := range families(table, w.owns) {
		// A frozen git would keep its locks from the user.
		if p.name != "git" && !p.stopped && send(p.pid, freeze) == nil {
			w.frozen = append(w.frozen, p)
		}
	}
}

// WithTimeout is [context.WithTimeout] on a clock that stands still while this
// process is suspended, as the guarded commands do. Each suspension counts as a
// second at most. The cause of an expiry is [context.DeadlineExceeded].
func WithTimeout(parent context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	go func() {
		for left := timeout; left > 0; left -= time.Second {
			select {
			case <-time.After(min(left, time.Second)):
			case <-ctx.Done():
				return
			}
		}
		cancel(context.DeadlineExceeded)
	}()
	return ctx, func() { cancel(nil) }
}
