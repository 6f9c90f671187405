package state

import (
	"os"
	"time"

	"goal/core/checkpoint"
	"goal/core/progress"
)

// Flight is the turn that is running, or that a crash cut short. While there is
// one, the agent could be the author of any edit.
type Flight struct {
	Name string `json:"name"`
	// Step is empty while only checks or the judge run.
	Step   checkpoint.Step `json:"step,omitempty"`
	Thread string          `json:"thread,omitempty"`
	Number int             `json:"number,omitempty"`
	Engine string          `json:"engine,omitempty"`
	// Before is the counters as the turn found them.
	Before progress.Counters `json:"before"`
	// Baseline is nil when the turn commits no code.
	Baseline *checkpoint.Baseline `json:"baseline,omitempty"`
	Protect  []string             `json:"protect,omitempty"`
	// Ratchet is set when changes are kept only once they are measured.
	Ratchet     bool          `json:"ratchet,omitempty"`
	SkipHooks   bool          `json:"skip_hooks,omitempty"`
	HookTimeout time.Duration `json:"hook_timeout,omitempty"`
	// Message is set once the turn has ended and is about to be committed onto Onto.
	Message *checkpoint.Message `json:"message,omitempty"`
	Onto    string              `json:"onto,omitempty"`
}

// Flight returns the turn in flight, or nil.
func (s *Store) Flight() (*Flight, error) { return read[*Flight](s.path("flight.json")) }

// InFlight reports whether there is a turn in flight, without reading it.
func (s *Store) InFlight() bool {
	_, err := os.Lstat(s.path("flight.json"))
	return err == nil
}

// BeginFlight records the turn that is about to run.
func (s *Store) BeginFlight(f Flight) error { return write(s.path("flight.json"), f) }

// KeepFlying notes that the turn in flight is still alive.
func (s *Store) KeepFlying() {
	_ = os.Chtimes(s.path("flight.json"), time.Time{}, time.Now()) // There may be none.
}

// LastFlying is when the turn in flight was last known to be alive.
func (s *Store) LastFlying() (time.Time, error) {
	info, err := os.Stat(s.path("flight.json"))
	if err != nil {
		return time.Time{}, err
	}
	return info.ModTime(), nil
}

// EndFlight records that the turn has been dealt with.
func (s *Store) EndFlight() error { return remove(s.path("flight.json")) }
