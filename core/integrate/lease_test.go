package integrate

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"goal/core/git"
	"goal/core/rules"
	"goal/core/workspace"
)

// origin is a remote in memory, with the clock that its clones share.
type origin struct {
	workspace.WallClock
	now      time.Time
	refs     map[string]string
	messages []string
	// waiting is a branch that has yet to be merged.
	waiting string
	// before runs once, ahead of the next update.
	before func()
	// deaf loses the answer to the next update.
	deaf bool
}

func (o *origin) Now() time.Time { return o.now }

func (o *origin) read(_ context.Context, ref string) (commit, message string, err error) {
	if i, err := strconv.Atoi(o.refs[ref]); err == nil {
		message = o.messages[i]
	}
	return o.refs[ref], message, nil
}

func (o *origin) note(message string) (string, error) {
	o.messages = append(o.messages, message)
	return strconv.Itoa(len(o.messages) - 1), nil
}

func (o *origin) update(_ context.Context, updates ...git.Update) error {
	if before := o.before; before != nil {
		o.before = nil
		before()
	}
	for _, update := range updates {
		if update.Swap && o.refs[update.Ref] != update.Expect {
			return git.ErrMoved
		}
	}
	for _, update := range updates {
		o.refs[update.Ref] = update.Commit
	}
	if o.deaf {
		o.deaf = false
		return errors.New("the connection broke")
	}
	return nil
}

func (o *origin) unmerged(_ context.Context, branch string) (bool, error) {
	return branch == o.waiting, nil
}

// clones returns a remote and two of its clones, the first of which holds the lease on g.
func clones(t *testing.T) (o *origin, alice, bob *leases) {
	t.Helper()
	t.Parallel()
	o = &origin{now: time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC), refs: map[string]string{}}
	clone := func(name string) *leases {
		return &leases{
			refs: o, clock: o, branch: "main", holder: name, checkout: name, term: time.Minute,
			held: map[string]string{}, memos: map[string]memo{},
			progress: func(string) rules.Progress { return rules.Progress{} },
		}
	}
	alice, bob = clone("alice"), clone("bob")
	must(t, alice.claim(t.Context(), "g", false))
	return o, alice, bob
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refused(t *testing.T, err error, reason rules.Reason, part string) {
	t.Helper()
	if err == nil || rules.StopFor(err).Reason != reason || !strings.Contains(err.Error(), part) {
		t.Fatalf("got %v, want a stop (%s) with %q", err, reason, part)
	}
}

func TestALeaseHoldsForItsTermFromTheLastRenewal(t *testing.T) {
	o, alice, bob := clones(t)
	o.now = o.now.Add(50 * time.Second)
	must(t, alice.renew(t.Context()))
	o.now = o.now.Add(50 * time.Second)
	refused(t, bob.claim(t.Context(), "g", false), rules.HeldElsewhere, "Leased to alice")
	o.now = o.now.Add(11 * time.Second)
	must(t, bob.claim(t.Context(), "g", false))
}

func TestACloneThatLostItsLeasePushesNothing(t *testing.T) {
	o, alice, bob := clones(t)
	must(t, bob.claim(t.Context(), "g", true))
	err := alice.renew(t.Context(), git.Update{Ref: "refs/heads/main", Commit: "work"})
	if !errors.Is(err, errLost) || o.refs["refs/heads/main"] != "" {
		t.Errorf("got %v, and the branch is at %q", err, o.refs["refs/heads/main"])
	}
}

func TestOneOfTwoRacingClaimsWins(t *testing.T) {
	o, alice, bob := clones(t)
	o.before = func() { must(t, bob.claim(t.Context(), "other", false)) }
	refused(t, alice.claim(t.Context(), "other", false), rules.HeldElsewhere, "Leased to bob")
}

func TestALostAnswerLosesNoLease(t *testing.T) {
	o, alice, _ := clones(t)
	o.deaf = true
	if alice.renew(t.Context()) == nil {
		t.Fatal("the renewal was answered")
	}
	must(t, alice.renew(t.Context()))
}

func TestTheNextHolderLearnsOfTurnsThatWereNotPushed(t *testing.T) {
	_, alice, bob := clones(t)
	alice.setTally("g", tally{ID: "ab", Turns: 3})
	alice.progress = func(string) rules.Progress {
		return rules.Progress{ID: "ab", Counters: rules.Counters{Turns: 3, Cost: 2.5}}
	}
	alice.release(t.Context(), "g", false)
	must(t, bob.claim(t.Context(), "g", false))
	if got := bob.memo("g").Tally; got != (tally{ID: "ab", Turns: 3, Spent: rules.Counters{Cost: 2.5}}) {
		t.Errorf("got %+v", got)
	}
}

func TestALeaseWhoseWorkIsPushedLeavesNoRef(t *testing.T) {
	o, alice, _ := clones(t)
	alice.release(t.Context(), "g", true)
	if left := o.refs[alice.ref("g")]; left != "" {
		t.Errorf("the ref is at %s", left)
	}
}

func TestNobodyWorksOnAGoalWhoseConflictAwaitsItsMerge(t *testing.T) {
	o, alice, bob := clones(t)
	alice.setMemo("g", memo{detour: detour{Branch: "goal/g"}})
	alice.release(t.Context(), "g", false)
	o.waiting = "goal/g"
	refused(t, bob.claim(t.Context(), "g", false), rules.NeedsPerson, "goal/g")
	o.waiting = ""
	must(t, bob.claim(t.Context(), "g", false))
}
