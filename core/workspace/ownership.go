package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/sethvargo/go-retry"

	"github.com/gofrs/flock"

	"goal/core/config"
	"goal/core/proc"
	"goal/core/rules"
	"goal/plugins"
)

// Runner describes the process that owns the work tree.
type Runner struct {
	PID     int    `json:"pid"`
	Session string `json:"session"`
	// Marker is in the environment of everything that it started.
	Marker string `json:"marker"`
	// Serving is set while it will notice new work. A command that only takes
	// the lock to commit does not.
	Serving bool `json:"serving,omitempty"`
	// Started is set once it has begun a turn, or found that it must wait.
	Started bool `json:"started,omitempty"`
	// Only is the one goal or loop that it was asked to run.
	Only  string `json:"only,omitempty"`
	Watch bool   `json:"watch,omitempty"`
	// Mode is the permission that its command line gave to every goal.
	Mode plugins.Mode `json:"mode,omitempty"`
}

// BusyError is a runner lock that someone else has.
type BusyError struct{ Runner Runner }

func (e *BusyError) Error() string {
	return fmt.Sprintf("%s is already running here (process %d): `goal status` shows it, and `goal take` takes over",
		e.Runner.Session, e.Runner.PID)
}

// Unwrap classifies the error.
func (e *BusyError) Unwrap() error { return &rules.Stop{Reason: rules.HeldElsewhere, Text: e.Error()} }

// IsBusy reports whether an error is that of a work tree which a runner owns.
func IsBusy(err error) bool {
	_, busy := errors.AsType[*BusyError](err)
	return busy
}

// Covers reports whether there is a runner, and it will work on a name.
func (r *Runner) Covers(name string) bool { return r != nil && config.Within(r.Only, name) }

// Ownership is the right to run turns and to commit in a work tree.
type Ownership struct {
	store *Store
	lock  *flock.Flock

	mu     sync.Mutex
	runner Runner
}

const (
	lockPoll = 5 * time.Millisecond
	// commitPatience is how long a command's commit, hooks included, may keep a runner waiting.
	commitPatience = time.Minute
)

// Own takes the runner lock, and first ends whatever a dead runner left alive.
func (s *Store) Own(ctx context.Context, runner Runner) (*Ownership, error) {
	if err := os.MkdirAll(s.signalDir(), 0o700); err != nil {
		return nil, err
	}
	o := &Ownership{store: s, lock: flock.New(s.path("runner.lock")), runner: runner}
	patience := retry.WithMaxRetries(uint64(commitPatience/lockPoll), retry.NewConstant(lockPoll))
	if err := retry.Do(context.WithoutCancel(ctx), patience, func(context.Context) error {
		return o.tryLock(ctx)
	}); err != nil {
		return nil, err
	}
	if err := o.takeOver(); err != nil {
		return nil, errors.Join(err, o.lock.Close())
	}
	return o, nil
}

func (o *Ownership) tryLock(ctx context.Context) error {
	locked, err := o.lock.TryLock()
	if err != nil {
		return fmt.Errorf("lock %s: %w", o.lock.Path(), err)
	}
	if locked {
		return nil
	}
	other, _ := read[Runner](o.store.path("runner.json")) // It may be half way through starting.
	switch {
	case other.Serving && proc.Alive(other.PID):
		return &BusyError{other}
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	// A command that commits holds the lock for a moment, and so does a look by goal status.
	return retry.RetryableError(&BusyError{other})
}

// takeOver clears away what the last owner left.
func (o *Ownership) takeOver() error {
	s := o.store
	previous, err := read[Runner](s.path("runner.json"))
	if err != nil {
		return err
	}
	if previous.Marker != "" {
		if proc.Outlived(previous.Marker) {
			s.KeepFlying()
		}
		if err := proc.Reap(previous.Marker); err != nil {
			return err
		}
	}
	if err := s.noteDeath(previous, o.runner); err != nil {
		return err
	}
	// Whoever sees this runner must not take the last one's events for its own.
	if o.runner.Serving {
		if err := remove(s.path("journal.jsonl")); err != nil {
			return err
		}
	}
	return errors.Join(s.StopAsking(), os.RemoveAll(s.path("scratch")), write(s.path("runner.json"), o.runner))
}

// Serve says whether new work will be noticed. A runner that is about to exit
// turns it off and then looks once more, so that nothing handed over is missed.
func (o *Ownership) Serve(serving bool) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.runner.Serving = serving
	return write(o.store.path("runner.json"), o.runner)
}

// Start tells whoever launched the runner that it has got going.
func (o *Ownership) Start() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.runner.Started {
		o.runner.Started = true
		_ = write(o.store.path("runner.json"), o.runner) // They wait only so long.
	}
}

// Release ends anything still alive that the owner started, and gives up the lock.
func (o *Ownership) Release() error {
	if err := proc.Reap(o.runner.Marker); err != nil {
		return errors.Join(err, o.lock.Close())
	}
	return errors.Join(remove(o.store.path("runner.json")), o.lock.Close())
}

// Runner returns the live runner, or nil.
func (s *Store) Runner() *Runner {
	runner, err := read[Runner](s.path("runner.json"))
	if err != nil || !runner.Serving {
		return nil
	}
	probe := flock.New(s.path("runner.lock"))
	defer probe.Close()
	if free, err := probe.TryRLock(); free || err != nil || !proc.Alive(runner.PID) {
		return nil
	}
	return &runner
}

// signalDir is the directory that a runner watches for word from commands.
func (s *Store) signalDir() string { return s.path("signals") }

// Wake has the runner read everything again.
func (s *Store) Wake() error {
	if err := os.MkdirAll(s.signalDir(), 0o700); err != nil {
		return err
	}
	return os.WriteFile(s.path("signals", "wake"), []byte{'\n'}, 0o600)
}

// AskToYield tells the runner to checkpoint and exit, for the sake of a session.
func (s *Store) AskToYield(session string) error {
	return write(s.path("signals", "yield.json"), session)
}

// StopAsking takes back [Store.AskToYield].
func (s *Store) StopAsking() error { return remove(s.path("signals", "yield.json")) }

// YieldTo returns the session that wants to take over, or "".
func (s *Store) YieldTo() string {
	session, _ := read[string](s.path("signals", "yield.json")) // The asker tries again.
	return session
}

// DetachedLog is where a runner in the background writes.
func (s *Store) DetachedLog() string { return s.path("runner.log") }

// Woken is when [Store.Wake] was last called.
func (s *Store) Woken() time.Time {
	info, err := os.Stat(s.path("signals", "wake"))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// OpenDetachedLog starts that log afresh.
func (s *Store) OpenDetachedLog() (*os.File, error) {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(s.DetachedLog(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
}
