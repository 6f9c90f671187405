package workspace

import (
	"cmp"
	"time"

	"goal/plugins"
)

// Checkout is the settings of the checkout itself.
type Checkout struct {
	// Derailed is, by name, what a turn left that a person must look at.
	Derailed map[string]Derailment `json:"derailed,omitempty"`
	// Mode is empty until the user sets one.
	Mode plugins.Mode `json:"mode,omitempty"`
	// ID tells this clone's leases from those of others.
	ID string `json:"id,omitempty"`
	// Gitea is the server that this checkout sends GITEA_TOKEN to.
	Gitea string `json:"gitea,omitempty"`
	// SetUp is set once a goal's work tree has run its setup command.
	SetUp bool `json:"set_up,omitempty"`
	// Installed is set once one with no such command has installed from its lock files.
	Installed bool `json:"installed,omitempty"`
}

// Derailment is a turn that left the history unfit for a checkpoint.
type Derailment struct {
	// Commit is the one that the turn moved the branch to, if it did. It is not pushed until a person says so.
	Commit string    `json:"commit"`
	Reason string    `json:"reason"`
	At     time.Time `json:"at,omitzero"`
}

// Checkout returns the checkout's settings.
func (s *Store) Checkout() (Checkout, error) { return read[Checkout](s.path("checkout.json")) }

// ChangeCheckout changes the checkout's settings under the store's lock.
func (s *Store) ChangeCheckout(change func(*Checkout)) error {
	return s.Locked(func() error { return s.changeCheckout(change) })
}

func (s *Store) changeCheckout(change func(*Checkout)) error {
	checkout, err := s.Checkout()
	if err != nil {
		return err
	}
	change(&checkout)
	return writeDurably(s.path("checkout.json"), checkout)
}

// CheckoutMode is the mode that the user set for this checkout.
func (w *Workspace) CheckoutMode() (plugins.Mode, error) {
	checkout, err := w.Store.Checkout()
	return cmp.Or(checkout.Mode, plugins.ModeDefault), err
}

// Derail records a turn that left the history unfit. A commit that an earlier one left stays held back.
func (w *Workspace) Derail(name, commit, reason string) error {
	return w.Store.ChangeCheckout(func(c *Checkout) {
		c.Derailed = copyOf(c.Derailed)
		c.Derailed[name] = Derailment{Commit: cmp.Or(commit, c.Derailed[name].Commit), Reason: reason, At: time.Now()}
	})
}

// Derailed says how a turn has left the work tree, if no command has been given
// since. Nothing may be worked on there meanwhile, or pushed from there.
func (w *Workspace) Derailed() string {
	checkout, _ := w.Store.Checkout() // Whoever needs its settings reports the damage.
	for _, left := range checkout.Derailed {
		if left.At.After(w.opened) && left.At.After(w.Store.Woken()) {
			return left.Reason
		}
	}
	return ""
}

// AcceptBranch takes the branch as a derailed turn of a name left it, so that it may be pushed.
func (tx *Tx) AcceptBranch(name string) error {
	checkout, err := tx.w.Store.Checkout()
	if _, derailed := checkout.Derailed[name]; !derailed {
		return err
	}
	return tx.w.Store.changeCheckout(func(c *Checkout) { delete(c.Derailed, name) })
}
