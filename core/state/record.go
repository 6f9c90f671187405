package state

import (
	"goal/core/progress"
	"goal/plugins"
)

// Record is what this checkout knows of a goal or a loop.
type Record struct {
	// Progress may be ahead of the progress file, which is written at checkpoints.
	Progress progress.Progress `json:"progress"`
	// Basis is a digest of the progress file as it was last read or written.
	Basis string `json:"basis,omitempty"`
	// Former keeps the counters of earlier goals of this name, in case one is reverted to.
	Former map[string]progress.Counters `json:"former,omitempty"`
	Holder string                       `json:"holder,omitempty"`
	// Engine is the one that worked last.
	Engine string `json:"engine,omitempty"`
	// Unfinished is the agent's work that a hook refused, which joins the next checkpoint.
	Unfinished [][]byte `json:"unfinished,omitempty"`
	// Denied is the tools that were refused in recent turns.
	Denied []string `json:"denied,omitempty"`
	// Measured is the fingerprint of the files that the best metric was measured on here.
	Measured string `json:"measured,omitempty"`
	// Forwarded is the goal's file as it was last passed on to its own work tree.
	Forwarded []byte `json:"forwarded,omitempty"`
	// PauseAfterTurn lets the running turn end though the goal is paused.
	PauseAfterTurn bool `json:"pause_after_turn,omitempty"`
	// Grant is what the command line allowed it.
	Grant Grant `json:"grant,omitzero"`
}

// Grant is access that only a command line can give.
type Grant struct {
	Mode  plugins.Mode `json:"mode,omitempty"`
	Allow []string     `json:"allow,omitempty"`
}

// Record returns a name's record, which is empty for an unknown name.
func (s *Store) Record(name string) (Record, error) {
	return read[Record](s.path("records", name+".json"))
}

// SaveRecord replaces a name's record.
func (s *Store) SaveRecord(name string, r Record) error {
	return write(s.path("records", name+".json"), r)
}

// UnfinishedPaths returns Unfinished, which is stored as bytes because a path need not be UTF-8.
func (r *Record) UnfinishedPaths() []string {
	paths := make([]string, len(r.Unfinished))
	for i, path := range r.Unfinished {
		paths[i] = string(path)
	}
	return paths
}

// SetUnfinished replaces Unfinished.
func (r *Record) SetUnfinished(paths []string) {
	r.Unfinished = nil
	for _, path := range paths {
		r.Unfinished = append(r.Unfinished, []byte(path))
	}
}

// Checkout is the settings of the checkout itself.
type Checkout struct {
	// Derailed is, by name, what a turn left that must not be pushed until a person says so.
	Derailed map[string]Derailment `json:"derailed,omitempty"`
	// Mode is empty until the user sets one.
	Mode plugins.Mode `json:"mode,omitempty"`
	// ID tells this clone's leases from those of others.
	ID string `json:"id,omitempty"`
	// SetUp is set once a goal's work tree has run its setup command.
	SetUp bool `json:"set_up,omitempty"`
}

// Derailment is the commit that a turn left the branch on, and what is wrong with it.
type Derailment struct {
	Commit string `json:"commit"`
	Reason string `json:"reason"`
}

// Checkout returns the checkout's settings.
func (s *Store) Checkout() (Checkout, error) { return read[Checkout](s.path("checkout.json")) }

// ChangeCheckout changes the checkout's settings under the store's lock.
func (s *Store) ChangeCheckout(change func(*Checkout)) error {
	return s.Locked(func() error { return s.ChangeCheckoutLocked(change) })
}

// ChangeCheckoutLocked is [Store.ChangeCheckout] for a caller that has the lock.
func (s *Store) ChangeCheckoutLocked(change func(*Checkout)) error {
	checkout, err := s.Checkout()
	if err != nil {
		return err
	}
	change(&checkout)
	return write(s.path("checkout.json"), checkout)
}
