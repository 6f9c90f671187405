package remote

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"goal/core/event"
	"goal/core/git"
	"goal/core/lifecycle"
	"goal/core/text"
)

// lease is one clone's right to work on a name. It is the message of the commit
// that refs/goal/leases/BRANCH/NAME points at on the remote.
type lease struct {
	Holder   string    `json:"holder"`
	Checkout string    `json:"checkout"`
	Expires  time.Time `json:"expires"`
	// Nonce makes each renewal a commit of its own.
	Nonce string `json:"nonce"`

	commit string
}

func (r *Remote) ref(name string) string { return "refs/goal/leases/" + r.branch + "/" + name }

func (r *Remote) read(ctx context.Context, name string) (*lease, error) {
	var (
		l   lease
		err error
	)
	if l.commit, err = r.ws.Repo.Fetch(ctx, r.name, r.ref(name), r.ref(name)); err != nil {
		return nil, err
	}
	return &l, r.ws.Repo.Walk(l.commit, func(c git.Commit) bool {
		_ = json.Unmarshal([]byte(c.Message), &l) // One that cannot be read has expired.
		return false
	})
}

func (r *Remote) fresh() (*lease, error) {
	host, _ := os.Hostname() // It only helps people to tell holders apart.
	l := &lease{Holder: r.ws.Session + "@" + host, Checkout: r.checkout, Expires: r.ws.Clock.Now().Add(r.term).UTC(), Nonce: rand.Text()}
	message, err := json.Marshal(l)
	if err == nil {
		l.commit, err = r.ws.Repo.Note(string(message))
	}
	return l, err
}

// Claim takes the lease on a name, unless another clone has it. With steal it
// takes it anyway, and that clone can push no more.
func (r *Remote) Claim(ctx context.Context, name string, steal bool) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for range pushTries {
		old, err := r.read(ctx, name)
		if err != nil {
			return err
		}
		if now := r.ws.Clock.Now(); !steal && old.Checkout != r.checkout && old.Expires.After(now) {
			return &lifecycle.Stop{
				Reason: lifecycle.HeldElsewhere, Next: fmt.Sprintf("`goal take %s --push` takes it over", name),
				Text: fmt.Sprintf("leased to %s until %s", text.Line(old.Holder, 80), event.Moment(old.Expires, now)),
			}
		}
		mine, err := r.fresh()
		if err != nil {
			return err
		}
		err = r.ws.Repo.Push(ctx, r.name, git.Update{Ref: r.ref(name), Commit: mine.commit, Swap: true, Expect: old.commit})
		if err == nil {
			r.leases[name] = mine
		}
		if !errors.Is(err, git.ErrMoved) {
			return err
		}
	}
	return fmt.Errorf("the lease on %s keeps changing: run goal again", name)
}

// LostError is a lease that another clone has taken.
type LostError struct{ Name string }

func (e *LostError) Error() string {
	return fmt.Sprintf("another clone has taken %s over, so nothing more is pushed from here; commits that were not pushed stay in this clone", e.Name)
}

// renew extends every lease, together with any other updates or not at all.
func (r *Remote) renew(ctx context.Context, updates ...git.Update) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	renewed := map[string]*lease{}
	for name, old := range r.leases {
		next, err := r.fresh()
		if err != nil {
			return err
		}
		renewed[name], updates = next, append(updates, git.Update{Ref: r.ref(name), Commit: next.commit, Swap: true, Expect: old.commit})
	}
	if len(updates) == 0 {
		return nil
	}
	err := r.ws.Repo.Push(ctx, r.name, updates...)
	if err == nil {
		r.leases = renewed
	}
	if !errors.Is(err, git.ErrMoved) {
		return err
	}
	for name, mine := range r.leases {
		now, err := r.read(ctx, name)
		if err != nil {
			return err
		}
		if now.Checkout != r.checkout {
			return &LostError{name}
		}
		mine.commit = now.commit // A push may have landed though its answer was lost.
	}
	return err
}

// Keep renews the leases until ctx ends, and returns an error as soon as one is
// lost or could have run out.
func (r *Remote) Keep(ctx context.Context) error {
	for renewed := time.Now(); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(r.term / 4):
		}
		var lost *LostError
		switch err := r.renew(ctx); {
		case err == nil:
			renewed = time.Now()
		case errors.As(err, &lost), ctx.Err() == nil && time.Since(renewed) > r.term*3/4:
			return fmt.Errorf("renew the lease: %w", err)
		}
	}
}

// Release gives up the lease on a name. If that fails, it runs out by itself.
func (r *Remote) Release(ctx context.Context, name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if mine := r.leases[name]; mine != nil {
		delete(r.leases, name)
		_ = r.ws.Repo.Push(ctx, r.name, git.Update{Ref: r.ref(name), Swap: true, Expect: mine.commit})
	}
}
