package remote

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"time"

	"goal/core/event"
	"goal/core/git"
	"goal/core/lifecycle"
	"goal/core/text"
)

// lease is one clone's right to work on a name. It is the message of the commit
// that the name's ref points at on the remote.
type lease struct {
	Holder   string    `json:"holder"`
	Checkout string    `json:"checkout"`
	Expires  time.Time `json:"expires"`
	memo
	// Nonce makes each renewal a commit of its own.
	Nonce string `json:"nonce"`

	commit string
}

// memo is what a lease tells its next holder that the branch may not.
type memo struct {
	Tally Tally `json:"tally,omitzero"`
	// Aside is the branch that a conflict sent the work to.
	Aside string `json:"aside,omitempty"`
}

// Tally is how many turns a goal has begun, pushed or not.
type Tally struct {
	ID    string `json:"id"`
	Turns int    `json:"turns"`
}

// ErrLost marks the error of a lease that another clone has taken.
var ErrLost = errors.New("the lease is lost")

type lostError struct{ *lifecycle.Stop }

func (e lostError) Unwrap() []error { return []error{e.Stop, ErrLost} }

// ref keeps the branch to one level, since git cannot have both a/b and a/b/c.
func (r *Remote) ref(name string) string {
	return "refs/goal/leases/" + url.PathEscape(r.branch) + "/" + name
}

func (r *Remote) read(ctx context.Context, name string) (l lease, err error) {
	if l.commit, err = r.ws.Repo.Fetch(ctx, r.name, r.ref(name), r.ref(name)); err != nil {
		return l, err
	}
	err = r.ws.Repo.Walk(l.commit, func(c git.Commit) bool {
		_ = json.Unmarshal([]byte(c.Message), &l) // One that cannot be read has expired.
		return false
	})
	return l, err
}

// successor returns the update that puts this clone's lease, for a term from now, in the place of a commit.
func (r *Remote) successor(name, old string, term time.Duration) (git.Update, error) {
	update := git.Update{Ref: r.ref(name), Swap: true, Expect: old}
	message, err := json.Marshal(lease{Holder: r.holder, Checkout: r.checkout, Expires: r.ws.Clock.Now().Add(term).UTC(), memo: r.memo(name), Nonce: rand.Text()})
	if err == nil {
		update.Commit, err = r.ws.Repo.Note(string(message))
	}
	return update, err
}

// Claim takes the lease on a name, or returns a [lifecycle.Stop] that says who
// has it. With steal it takes it anyway, and that clone can push no more.
func (r *Remote) Claim(ctx context.Context, name string, steal bool) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for range Races {
		old, err := r.read(ctx, name)
		if err == nil && !steal {
			err = r.obstacle(ctx, name, old)
		}
		if err != nil {
			return err
		}
		r.setMemo(name, memo{Tally: old.Tally})
		update, err := r.successor(name, old.commit, r.term)
		if err != nil {
			return err
		}
		if err = r.ws.Repo.Push(ctx, r.name, update); err == nil {
			r.leases[name] = update.Commit
		}
		if !errors.Is(err, git.ErrMoved) {
			return err
		}
	}
	return fmt.Errorf("the lease on %s keeps changing: run goal again", name)
}

// obstacle says why a lease is not free to be taken.
func (r *Remote) obstacle(ctx context.Context, name string, l lease) error {
	take := fmt.Sprintf("`goal take %s --push`", name)
	if now := r.ws.Clock.Now(); l.Checkout != r.checkout && l.Expires.After(now) {
		return &lifecycle.Stop{
			Reason: lifecycle.HeldElsewhere, Next: take + " takes it over",
			Text: fmt.Sprintf("Leased to %s until %s", text.Line(l.Holder, 80), event.Moment(l.Expires, now)),
		}
	}
	if l.Aside == "" {
		return nil
	}
	if waits, err := r.unmerged(ctx, l.Aside); !waits || err != nil {
		return err
	}
	return &lifecycle.Stop{
		Reason: lifecycle.NeedsPerson, Known: true, Text: "Blocked: a conflict sent its work to " + text.Line(l.Aside, 200),
		Next: "merge that branch and `goal resume`, or " + take + " to go on without it",
	}
}

// Tally returns what a lease of this clone's says of its goal.
func (r *Remote) Tally(name string) Tally { return r.memo(name).Tally }

// SetTally changes that, from the lease's next renewal on.
func (r *Remote) SetTally(name string, tally Tally) {
	r.setMemo(name, memo{Tally: tally, Aside: r.memo(name).Aside})
}

func (r *Remote) memo(name string) memo {
	r.memoMu.Lock()
	defer r.memoMu.Unlock()
	return r.memos[name]
}

func (r *Remote) setMemo(name string, m memo) {
	r.memoMu.Lock()
	defer r.memoMu.Unlock()
	r.memos[name] = m
}

// Renew extends every lease.
func (r *Remote) Renew(ctx context.Context) error { return r.renew(ctx) }

// renew extends every lease, together with any other updates or not at all. It
// returns [git.ErrMoved] only if one of those was refused.
func (r *Remote) renew(ctx context.Context, others ...git.Update) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.renewLocked(ctx, others...)
}

func (r *Remote) renewLocked(ctx context.Context, others ...git.Update) error {
	for {
		renewed, updates := maps.Clone(r.leases), others
		for name, old := range r.leases {
			update, err := r.successor(name, old, r.term)
			if err != nil {
				return err
			}
			renewed[name], updates = update.Commit, append(updates, update)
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
		if lagged, err := r.confirm(ctx); err != nil {
			return err
		} else if !lagged {
			return git.ErrMoved
		}
	}
}

// confirm fails unless every lease is still this clone's. It reports whether
// one had moved on, by a push whose answer was lost.
func (r *Remote) confirm(ctx context.Context) (lagged bool, err error) {
	for name, mine := range r.leases {
		now, err := r.read(ctx, name)
		if err != nil {
			return false, err
		}
		if now.Checkout != r.checkout {
			return false, lostError{lifecycle.Stopf(lifecycle.HeldElsewhere,
				"another clone has taken %s over, so nothing more is pushed from here; commits that were not pushed stay in this clone", name)}
		}
		lagged, r.leases[name] = lagged || now.commit != mine, now.commit
	}
	return lagged, nil
}

// Keep renews the leases until ctx ends, and returns an error as soon as one is
// lost or could run out.
func (r *Remote) Keep(ctx context.Context) error {
	every := r.term / 5
	for renewed := time.Now(); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(every):
		}
		// A renewal that hangs must fail while the lease still holds.
		r.mu.Lock()
		bounded, cancel := context.WithTimeout(ctx, max(every, time.Until(renewed.Add(r.term-every))))
		err := r.renewLocked(bounded)
		cancel()
		r.mu.Unlock()
		switch {
		case err == nil:
			renewed = time.Now()
		case errors.Is(err, ErrLost):
			return err
		case time.Since(renewed) > r.term/2:
			return fmt.Errorf("stopped because the lease could not be renewed, and another clone may take it: %w", err)
		}
	}
}

// Release gives up the lease on a name. Unless all its work is pushed, it stays
// as an expired one, for the next holder to read.
func (r *Remote) Release(ctx context.Context, name string, pushed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	mine := r.leases[name]
	delete(r.leases, name)
	update, err := git.Update{Ref: r.ref(name), Swap: true, Expect: mine}, error(nil)
	if !pushed {
		update, err = r.successor(name, mine, 0)
	}
	if err == nil {
		_ = r.ws.Repo.Push(ctx, r.name, update) // If that fails, the lease runs out by itself.
	}
}
