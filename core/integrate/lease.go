package integrate

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"sync"
	"time"

	"goal/core/event"
	"goal/core/git"
	"goal/core/rules"
	"goal/core/text"
	"goal/core/workspace"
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
	Tally tally `json:"tally,omitzero"`
	detour
}

// tally is how many turns a goal has begun, or ticks a loop, and what they have spent, pushed or not.
type tally struct {
	ID    string      `json:"id"`
	Turns int         `json:"turns"`
	Loop  *rules.Loop `json:"loop,omitempty"`
	// Spent has no turns, since one that a fault gives back must not stay on the lease.
	Spent rules.Counters `json:"spent,omitzero"`
}

func tallyOf(p rules.Progress) tally { return tally{ID: p.ID, Turns: p.Turns, Loop: p.Loop} }

// errLost marks the error of a lease that another clone has taken.
var errLost = errors.New("the lease is lost")

type lostError struct{ *rules.Stop }

func (e lostError) Unwrap() []error { return []error{e.Stop, errLost} }

// refs is all that leases need of a remote.
type refs interface {
	// read returns a ref's commit and its message, or "" for no ref.
	read(ctx context.Context, ref string) (commit, message string, err error)
	// note makes a commit that holds only a message.
	note(message string) (commit string, err error)
	// update makes all the updates or none.
	update(ctx context.Context, updates ...git.Update) error
	// unmerged reports whether the remote has a branch that has yet to be merged.
	unmerged(ctx context.Context, branch string) (bool, error)
}

// leases is those that one clone holds on one branch. Only keep may run beside the other methods.
type leases struct {
	refs   refs
	clock  workspace.Clock
	branch string
	// holder names this clone to people, and checkout to other clones.
	holder, checkout string
	term             time.Duration
	// progress is a name's as it is now, also in the middle of a turn.
	progress func(name string) rules.Progress

	// mu keeps a lease's renewals and its pushes from racing each other.
	mu sync.Mutex
	// held is the commit of each lease that this clone has.
	held map[string]string
	// memoMu is apart from mu, which is held for as long as the network takes.
	memoMu sync.Mutex
	memos  map[string]memo
}

// ref keeps the branch to one level, since git cannot have both a/b and a/b/c.
func (l *leases) ref(name string) string {
	return "refs/goal/leases/" + url.PathEscape(l.branch) + "/" + name
}

func (l *leases) read(ctx context.Context, name string) (lease, error) {
	commit, message, err := l.refs.read(ctx, l.ref(name))
	found := lease{commit: commit}
	_ = json.Unmarshal([]byte(message), &found) // One that cannot be read has expired.
	return found, err
}

// successor returns the update that puts this clone's lease, for a term from now, in the place of a commit.
func (l *leases) successor(name, old string, term time.Duration) (git.Update, error) {
	memo, now := l.memo(name), l.progress(name)
	if now.ID == memo.Tally.ID {
		now.Turns = 0
		memo.Tally.Spent = memo.Tally.Spent.AtLeast(now.Counters)
	}
	message, err := json.Marshal(lease{
		Holder:   l.holder,
		Checkout: l.checkout,
		Expires:  l.clock.Now().Add(term).UTC(),
		memo:     memo,
		Nonce:    rand.Text(),
	})
	if err != nil {
		return git.Update{}, err
	}
	commit, err := l.refs.note(string(message))
	return git.Update{Ref: l.ref(name), Commit: commit, Swap: true, Expect: old}, err
}

// claim takes the lease on a name, or returns a [rules.Stop] that says who has
// it. With steal it takes it anyway, and that clone can push no more.
func (l *leases) claim(ctx context.Context, name string, steal bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	err := race(ctx, func(ctx context.Context) error {
		old, err := l.read(ctx, name)
		if err == nil && !steal {
			err = l.obstacle(ctx, name, old)
		}
		if err != nil {
			return err
		}
		if steal || old.needsPerson() {
			old.detour = detour{}
		}
		l.setMemo(name, old.memo)
		update, err := l.successor(name, old.commit, l.term)
		if err != nil {
			return err
		}
		if err := l.refs.update(ctx, update); err != nil {
			return err
		}
		l.held[name] = update.Commit
		return nil
	})
	if errors.Is(err, git.ErrMoved) {
		return fmt.Errorf("the lease on %s keeps changing: run goal again", name)
	}
	return err
}

// obstacle says why a lease is not free to be taken.
func (l *leases) obstacle(ctx context.Context, name string, old lease) error {
	take := fmt.Sprintf("`goal take %s --push`", name)
	if now := l.clock.Now(); old.Checkout != l.checkout && old.Expires.After(now) {
		return &rules.Stop{
			Reason: rules.HeldElsewhere, Next: take + " takes it over",
			Text: fmt.Sprintf("Leased to %s until %s", text.Line(old.Holder, 80), event.Moment(old.Expires, now)),
		}
	}
	if !old.needsPerson() {
		return nil
	}
	if waits, err := l.refs.unmerged(ctx, old.Branch); !waits || err != nil {
		return err
	}
	return &rules.Stop{
		Reason: rules.NeedsPerson, Known: true, Text: "Blocked: " + old.why(),
		Next: old.remedy() + ", or " + take + " to go on without it",
	}
}

// setTally changes what a lease says of its goal, from its next renewal on.
func (l *leases) setTally(name string, turns tally) {
	l.setMemo(name, memo{Tally: turns, detour: l.memo(name).detour})
}

func (l *leases) memo(name string) memo {
	l.memoMu.Lock()
	defer l.memoMu.Unlock()
	return l.memos[name]
}

func (l *leases) setMemo(name string, m memo) {
	l.memoMu.Lock()
	defer l.memoMu.Unlock()
	l.memos[name] = m
}

// renew extends every lease, together with any other updates or not at all. It
// returns [git.ErrMoved] only if one of those was refused.
func (l *leases) renew(ctx context.Context, others ...git.Update) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.renewLocked(ctx, others...)
}

func (l *leases) renewLocked(ctx context.Context, others ...git.Update) error {
	for {
		renewed, updates := maps.Clone(l.held), others
		for name, old := range l.held {
			update, err := l.successor(name, old, l.term)
			if err != nil {
				return err
			}
			renewed[name] = update.Commit
			updates = append(updates, update)
		}
		if len(updates) == 0 {
			return nil
		}
		err := l.refs.update(ctx, updates...)
		if err == nil {
			l.held = renewed
		}
		if !errors.Is(err, git.ErrMoved) {
			return err
		}
		if lagged, err := l.confirm(ctx); err != nil {
			return err
		} else if !lagged {
			return git.ErrMoved
		}
	}
}

// confirm fails unless every lease is still this clone's. It reports whether
// one had moved on, by a push whose answer was lost.
func (l *leases) confirm(ctx context.Context) (lagged bool, err error) {
	for name, mine := range l.held {
		now, err := l.read(ctx, name)
		if err != nil {
			return false, err
		}
		if now.Checkout != l.checkout {
			return false, lostError{rules.Stopf(rules.HeldElsewhere, "another clone has taken %s over, "+
				"so nothing more is pushed from here; commits that were not pushed stay in this clone", name)}
		}
		lagged = lagged || now.commit != mine
		l.held[name] = now.commit
	}
	return lagged, nil
}

// keep renews the leases until ctx ends, and returns an error as soon as one is
// lost or could run out.
func (l *leases) keep(ctx context.Context) error {
	every := l.term / 5
	for renewed := time.Now(); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(every):
		}
		// A renewal that hangs must fail while the lease still holds.
		l.mu.Lock()
		bounded, cancel := context.WithTimeout(ctx, max(every, time.Until(renewed.Add(l.term-every))))
		err := l.renewLocked(bounded)
		cancel()
		l.mu.Unlock()
		switch {
		case err == nil:
			renewed = time.Now()
		case errors.Is(err, errLost):
			return err
		case time.Since(renewed) > l.term/2:
			return fmt.Errorf("stopped because the lease could not be renewed, and another clone may take it: %w", err)
		}
	}
}

// release gives up the lease on a name. Unless all its work is pushed, it stays
// as an expired one, for the next holder to read.
func (l *leases) release(ctx context.Context, name string, pushed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	mine := l.held[name]
	delete(l.held, name)
	update, err := git.Update{Ref: l.ref(name), Swap: true, Expect: mine}, error(nil)
	if !pushed {
		update, err = l.successor(name, mine, 0)
	}
	if err == nil {
		_ = l.refs.update(ctx, update) // If that fails, the lease runs out by itself.
	}
}
