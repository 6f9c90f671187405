package checkpoint

import (
	"slices"
	"sync"
	"time"

	"goal/core/git"
	"goal/plugins"
)

const (
	// lookEvery is short enough that whatever is on disk for five seconds gets a copy.
	lookEvery = 2 * time.Second
	// lookAfterTool spares a look between tools that follow one another at once.
	lookAfterTool = 200 * time.Millisecond
)

// Watch looks at the work tree while the agent or its code runs. It keeps a copy of each
// save, and tells by their time which of them are the user's. A nil one does nothing.
type Watch struct {
	repo     *git.Repo
	baseline *Baseline
	store    func()
	// ended fires a little after a tool has ended.
	ended   *time.Timer
	stop    chan struct{}
	stopped chan struct{}

	mu   sync.Mutex
	idle []Span
	// idleSince is zero while the agent may be writing.
	idleSince time.Time
}

// Watch begins to watch, with the agent taken to be busy. The baseline is the watch's
// until [Watch.Stop], and store is called when it has changed.
func (b *Baseline) Watch(repo *git.Repo, store func()) *Watch {
	if !b.Guards() {
		return nil
	}
	*b = *b.clone()
	b.Seen.At = time.Now()
	w := &Watch{
		repo: repo, baseline: b, store: store, idle: b.Seen.Idle,
		ended: time.NewTimer(lookAfterTool), stop: make(chan struct{}), stopped: make(chan struct{}),
	}
	w.ended.Stop()
	go w.run()
	return w
}

// Busy notes that the agent has started a tool.
func (w *Watch) Busy() {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.idle, w.idleSince = w.spans(), time.Time{}
	w.ended.Stop()
}

// Idle notes that the agent has no tool running.
func (w *Watch) Idle() {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.idleSince.IsZero() {
		w.idleSince = time.Now()
		w.ended.Reset(lookAfterTool)
	}
}

// spans needs the lock.
func (w *Watch) spans() []Span {
	latest := Span{From: w.idleSince, To: time.Now().Add(-plugins.BusyLag)}
	if latest.From.IsZero() || !latest.To.After(latest.From) {
		return slices.Clone(w.idle)
	}
	return append(slices.Clone(w.idle), latest)
}

// Stop ends the watch. A scan takes the last look.
func (w *Watch) Stop() {
	if w == nil {
		return
	}
	w.Busy()
	close(w.stop)
	<-w.stopped
	w.baseline.Seen.Idle = w.idle
}

func (w *Watch) run() {
	defer close(w.stopped)
	ticker := time.NewTicker(lookEvery)
	defer ticker.Stop()
	for {
		select {
		case <-w.stop:
			return
		case <-ticker.C:
		case <-w.ended.C:
		}
		// A look fails when the agent removes a file under it. The next sees all that this one would have.
		if changed, err := w.look(); err == nil && changed {
			w.store()
		}
	}
}

func (w *Watch) look() (changed bool, err error) {
	b, began := w.baseline, time.Now()
	b.Seen.Idle = w.idleUpTo(time.Time{})
	c, err := b.survey(w.repo)
	if err != nil {
		return false, err
	}
	byUser := func(changed time.Time) bool {
		b.Seen.Idle = w.idleUpTo(changed)
		return c.Derailed == "" && b.Seen.byUser(changed)
	}
	if changed, err = (look{Changes: c, byUser: byUser}).run(); err == nil {
		b.Seen.At = began
	}
	return changed || len(c.history.patches) > 0, err
}

// idleUpTo returns the idle times. That the agent was idle a moment ago is known only after the lag.
func (w *Watch) idleUpTo(moment time.Time) []Span {
	w.mu.Lock()
	defer w.mu.Unlock()
	wasIdle := !w.idleSince.IsZero() && w.idleSince.Before(moment)
	if wait := time.Until(moment.Add(plugins.BusyLag + 2*tick)); wasIdle && wait < lookEvery {
		w.mu.Unlock()
		select {
		case <-time.After(wait):
		case <-w.stop:
		}
		w.mu.Lock()
	}
	return w.spans()
}
