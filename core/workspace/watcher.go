package workspace

import (
	"context"
	"path/filepath"
	"sync"
	"time"

	"goal/core/checkpoint"

	"github.com/fsnotify/fsnotify"
)

// quiet is how long a save must have paused before it is read.
const quiet = 15 * time.Millisecond

// Watcher wakes a runner when files change, also in directories that do not exist
// yet. It only ever says "look again": the files are the truth, so a missed event
// costs time and nothing else.
type Watcher struct {
	events *fsnotify.Watcher

	mu      sync.Mutex
	dirs    map[string]func(name string) bool
	files   map[string]bool
	changed chan struct{}
}

// NewWatcher starts a watcher. Where the system has no more watches to give, it reports
// nothing and its users are left with their timers.
func NewWatcher() *Watcher {
	w := &Watcher{dirs: map[string]func(string) bool{}, files: map[string]bool{}, changed: make(chan struct{})}
	if events, err := fsnotify.NewWatcher(); err == nil {
		w.events = events
		go w.listen()
	}
	return w
}

// Add watches the entries of dir whose names matter, or all of them for nil, and
// reports whether the system let it. One that is missing is added when it appears.
func (w *Watcher) Add(dir string, matters func(name string) bool) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.dirs[dir] = matters
	return w.events != nil && w.events.Add(dir) == nil
}

// AddFile watches one file, whatever else matters in its directory.
func (w *Watcher) AddFile(path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.events != nil && !w.files[path] && w.events.Add(filepath.Dir(path)) == nil {
		w.files[path] = true
	}
}

// Changed returns a channel that is closed at the next change. Take it before
// reading the files, so that no change falls in between.
func (w *Watcher) Changed() <-chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.changed
}

// Each calls look now, and again at each change and after each poll without one, until ctx ends.
func (w *Watcher) Each(ctx context.Context, poll time.Duration, look func()) {
	for ctx.Err() == nil {
		changed := w.Changed()
		look()
		select {
		case <-ctx.Done():
		case <-changed:
		case <-time.After(poll):
		}
	}
}

// Wake reports a change that no file shows.
func (w *Watcher) Wake() {
	w.mu.Lock()
	defer w.mu.Unlock()
	close(w.changed)
	w.changed = make(chan struct{})
}

// Close stops watching, without waiting the many milliseconds that the kernel takes.
func (w *Watcher) Close() {
	if w.events != nil {
		go w.events.Close()
	}
}

func (w *Watcher) listen() {
	settled := time.AfterFunc(time.Hour, w.Wake)
	settled.Stop()
	for {
		select {
		case event, open := <-w.events.Events:
			if !open {
				return
			}
			if w.matters(event) {
				settled.Reset(quiet)
			}
		case <-w.events.Errors: // Events were lost.
			settled.Reset(quiet)
		}
	}
}

func (w *Watcher) matters(event fsnotify.Event) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	matters, watched := w.dirs[filepath.Dir(event.Name)]
	named := watched && (matters == nil || matters(filepath.Base(event.Name)))
	if _, wanted := w.dirs[event.Name]; wanted {
		if event.Has(fsnotify.Create) {
			// It may hold wanted ones already. It goes first, so that it reports any that come later.
			_ = w.events.Add(event.Name)
			for dir := range w.dirs {
				if filepath.Dir(dir) == event.Name {
					_ = w.events.Add(dir)
				}
			}
		}
		return true
	}
	return event.Op != fsnotify.Chmod && (named || w.files[event.Name])
}

// Watch has a watcher report edits of the user's files, and word from commands.
func (w *Workspace) Watch(watcher *Watcher) {
	watcher.Add(w.Repo.Root, func(name string) bool { return name == checkpoint.ConfigFile })
	watcher.Add(w.Repo.Abs(checkpoint.Dir), func(string) bool { return false })
	watcher.Add(w.Store.signalDir(), nil)
	for _, dir := range []string{GoalDir, LoopDir, PlanDir} {
		watcher.Add(w.Repo.Abs(dir), nil)
	}
}
