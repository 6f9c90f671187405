package integrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"goal/core/event"
	"goal/core/git"
	"goal/core/rules"
	"goal/core/turn"
	"goal/core/workspace"
)

const (
	// lastPushTimeout bounds the push that follows a signal.
	lastPushTimeout = 30 * time.Second
	// An idle run looks at the remote no more often than the first, and no less than the second.
	shortestPoll, longestPoll = 5 * time.Second, time.Minute
)

// Share is what --push adds to a run: each step is taken under a lease, and pushed.
// Its exported methods do nothing on nil, which is a run without --push.
type Share struct {
	// hasTurns reports whether the run may take another turn.
	hasTurns func() bool

	pipeline *turn.Pipeline
	ws       *workspace.Workspace
	emit     event.Sink
	remote   *Remote
	// branch is the one that was checked out when the run began, if any.
	branch string
	// keeper renews the leases until the run begins to end.
	keeper sync.WaitGroup
	// leased is the names that this run has claimed.
	leased map[string]bool
	// vetted is set once what earlier runs left here may be pushed, and refused once nothing more may.
	vetted, refused bool
	// current is set from a look at the remote until the next step.
	current bool
	// looked is when that look was, and every how often an idle run takes one.
	looked time.Time
	every  time.Duration
	// rechecked is the last commit on which the checks of unpushed, finished goals passed.
	rechecked string
	// screened is the last commit that was found to hold no secret.
	screened string
	// withheld is why the pre-push hook refused the commit withheldAt, for as long as work waits for it.
	withheld   *git.Refusal
	withheldAt string
	// proven is set once the remote has taken a commit from this run, or been asked whether it would.
	proven bool
	// trouble is what was last wrong with such a look.
	trouble string
}

// NewShare begins to share a pipeline's branch. Until ctx ends it renews the
// leases, and calls abort if it cannot.
func NewShare(
	ctx context.Context,
	pipeline *turn.Pipeline,
	v *workspace.View,
	hasTurns func() bool,
	abort func(error),
) (*Share, error) {
	ws := pipeline.Workspace
	remote, err := OpenRemote(ws, v)
	if err != nil {
		return nil, err
	}
	head, err := ws.Repo.Head()
	if err != nil {
		return nil, err
	}
	s := &Share{
		hasTurns: hasTurns, pipeline: pipeline, ws: ws, emit: pipeline.Emit, remote: remote, branch: head.Branch,
		leased: map[string]bool{}, every: min(max(v.Defaults.Lease/4, shortestPoll), longestPoll),
	}
	s.keeper.Go(func() {
		if err := remote.leases.keep(ctx); err != nil {
			abort(err)
		}
	})
	return s, nil
}

// Ready gives up every lease but those to keep, and fails if nothing more may be pushed.
func (s *Share) Ready(ctx context.Context, name string, keep ...string) error {
	if s == nil {
		return nil
	}
	if err := s.KeepOnly(ctx, append(keep, name)...); err != nil {
		return err
	}
	_, err := s.head()
	return s.failure(ctx, name, err)
}

// NeedsLease reports whether a name must be claimed before it is worked on.
func (s *Share) NeedsLease(name string) bool { return s != nil && !s.leased[name] }

// Claim takes a name's lease, and then whatever its last holder left. The stop
// says why another clone has the right to it, and the error ends the run.
func (s *Share) Claim(ctx context.Context, name string) (*rules.Stop, error) {
	err := s.online(ctx, func(ctx context.Context) error { return s.remote.leases.claim(ctx, name, false) })
	if stop, refused := errors.AsType[*rules.Stop](err); refused && ctx.Err() == nil {
		return stop, nil
	} else if err != nil {
		return nil, err
	}
	s.leased[name] = true
	if err := s.pull(ctx); err != nil {
		return nil, s.halfClaimed(ctx, "", err)
	}
	if err := s.takeUp(ctx, name); err != nil {
		return nil, s.halfClaimed(ctx, name, err)
	}
	if err := s.prove(ctx, name); err != nil {
		return nil, s.halfClaimed(ctx, name, err)
	}
	return nil, s.ws.Update(func(tx *workspace.Tx) error { return s.countUnpushed(tx, name) })
}

// halfClaimed ends a run that has a lease, and not yet what that carries. A last push, even
// after a signal, would drop that.
func (s *Share) halfClaimed(ctx context.Context, name string, err error) error {
	s.refused = true
	return s.failure(ctx, name, err)
}

// countUnpushed counts the turn or the tick, and the spending, that a name's lease shows and its branch does not.
func (s *Share) countUnpushed(tx *workspace.Tx, name string) error {
	record, _ := tx.Record(name) // The next pass reports a broken one.
	tally, emit := s.remote.leases.memo(name).Tally, s.emit.For(name)
	p := record.Progress
	if !record.Underway() || p.ID != tally.ID {
		return nil
	}
	if err := tx.Book(name, rules.Recounted{Counters: tally.Spent}); err != nil {
		return err
	}
	switch {
	case tally.Turns > p.Turns:
		emit.Notice("Another clone began turn %d of %s and never pushed it. That turn counts.", tally.Turns, name)
		return tx.Book(name, rules.Recounted{Counters: rules.Counters{Turns: tally.Turns}})
	case tally.Loop != nil && tally.Loop.Runs > p.Ticks():
		emit.Notice("Another clone began tick %d of %s and never pushed it. It is not run again.", tally.Loop.Runs, name)
		return tx.Book(name, rules.TickedElsewhere{Loop: *tally.Loop})
	}
	return nil
}

// Reserve puts a turn or a tick on its lease before it begins, where it outlasts this clone.
// It is given the event that is about to count it.
func (s *Share) Reserve(ctx context.Context, state rules.State, start rules.Event) error {
	if s == nil {
		return nil
	}
	started, _ := rules.Apply(state, start)
	s.remote.leases.setTally(state.Name, tallyOf(started.Progress))
	return s.online(ctx, func(ctx context.Context) error { return s.remote.leases.renew(ctx) })
}

// Deliver pushes a done commit onto the very commit that was checked. It may yet
// be taken back, so nothing is committed on top of it meanwhile.
func (s *Share) Deliver(ctx context.Context) error { return s.offer(ctx, "") }

// offer pushes HEAD, or a commit that descends from it, unless others have pushed first.
func (s *Share) offer(ctx context.Context, commit string) error {
	if s == nil {
		return nil
	}
	head, err := s.head()
	if err != nil {
		return err
	}
	if name, _ := s.unresolved(); name != "" {
		return rules.Stopf(rules.NeedsPerson, "nothing is pushed until the conflicts of %s are resolved", name)
	}
	if err := s.refuseMarkers(cmp.Or(commit, head.Commit)); err != nil {
		return err
	}
	push := func(ctx context.Context) error { return s.remote.push(ctx, cmp.Or(commit, head.Commit)) }
	s.rechecked = cmp.Or(commit, head.Commit)
	err = s.onlineWith(ctx, push, func() error {
		v, err := s.ws.Refresh()
		if err == nil && len(v.Unpublished()) > 0 {
			return errGaveWay
		}
		return err
	})
	return s.pushed(cmp.Or(commit, head.Commit), err)
}

// Postponed reports whether an error of [Share.Deliver] only calls for another try.
func Postponed(err error) bool { return errors.Is(err, errGaveWay) || errors.Is(err, git.ErrMoved) }

// After pushes what a name's step committed. It is given the step's error, and
// whether the step only waited. Its own error ends the run.
func (s *Share) After(ctx context.Context, name string, stepErr error, waited bool) error {
	if s == nil {
		return nil
	}
	s.current = s.current && waited
	_, forbidden := errors.AsType[*git.Forbidden](stepErr)
	switch {
	case forbidden:
		return s.failure(ctx, name, errors.Join(s.ws.PublishProgress(ctx, name, s.emit), stepErr))
	case errors.Is(stepErr, errLost):
		return s.failure(ctx, name, stepErr)
	case errors.Is(stepErr, errGaveWay):
		return nil
	case ctx.Err() != nil || s.ws.Store.InFlight():
		return nil // The run is ending, and pushes what it can.
	case errors.Is(stepErr, git.ErrMoved):
		// The done commit was taken back, so that the checks run again on the merged files.
		if err := s.pull(ctx); err != nil {
			return s.failure(ctx, name, err)
		}
	}
	return s.failure(ctx, name, s.push(ctx, name))
}

// KeepOnly gives up every other lease, once the work done under it is pushed.
func (s *Share) KeepOnly(ctx context.Context, keep ...string) error {
	if s == nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(s.leased)) {
		if slices.Contains(keep, name) {
			continue
		}
		if err := s.push(ctx, name); err != nil {
			return s.failure(ctx, name, err)
		}
		resolving, conflict := s.unresolved()
		if resolving == name {
			return s.failure(ctx, name, conflict) // Its agent has had its turns.
		}
		if s.withheld == nil && resolving == "" {
			s.release(ctx, name, true)
		}
	}
	return nil
}

func (s *Share) release(ctx context.Context, name string, pushed bool) {
	delete(s.leased, name)
	_ = s.online(ctx, func(ctx context.Context) error { // A lease that stays runs out by itself.
		s.remote.leases.release(ctx, name, pushed)
		return nil
	})
}

// MayLag reports whether the remote may have changed since it was last looked at.
func (s *Share) MayLag() bool { return s != nil && !s.current }

// CatchUp brings this clone and the remote level.
func (s *Share) CatchUp(ctx context.Context) error { return s.failure(ctx, "", s.level(ctx)) }

func (s *Share) level(ctx context.Context) error {
	s.current, s.looked = true, s.ws.Clock.Now()
	if err := s.pull(ctx); err != nil {
		return err
	}
	// Work that an earlier run left here needs its lease as much as new work does.
	names, err := s.remote.unpushed(rules.StepPlan, rules.StepTurn, rules.StepTick, rules.StepDone)
	if err != nil {
		return err
	}
	for _, name := range names {
		if s.leased[name] {
			continue
		}
		refusal, err := s.Claim(ctx, name)
		if err != nil {
			return err
		}
		if refusal != nil {
			return fmt.Errorf("this clone has work on %s that it may not push. %w", name, refusal)
		}
	}
	s.vetted = true
	return s.push(ctx, "")
}

// PollDue reports whether an idle run should look at the remote again.
func (s *Share) PollDue() bool { return s != nil && s.ws.Clock.Now().Sub(s.looked).Abs() >= s.every }

// Poll is [Share.CatchUp] for a run that stays, which outlasts an outage. A conflict blocks the goal in hand.
func (s *Share) Poll(ctx context.Context, inHand string) error {
	s.withheldAt = "" // What the hook tests may have changed.
	err := s.level(ctx)
	_, failed := errors.AsType[*git.Error](err)
	if !failed && !errors.Is(err, context.DeadlineExceeded) {
		s.trouble = ""
		return s.failure(ctx, inHand, err)
	}
	if ctx.Err() == nil && err.Error() != s.trouble {
		s.trouble = err.Error()
		s.emit.Warn("Could not catch up with the remote, and will try again: %v", err)
	}
	return nil
}

// Adopt makes a local branch of a site's, if another clone has pushed that.
func (s *Share) Adopt(ctx context.Context, site Site) error {
	if s == nil {
		return nil
	}
	return s.online(ctx, func(ctx context.Context) error { return s.remote.Adopt(ctx, site) })
}

// Finish pushes what is left and gives up every lease.
func (s *Share) Finish(ctx context.Context) (err error) {
	if s == nil {
		return nil
	}
	s.keeper.Wait()
	ctx, cancel := context.WithTimeoutCause(ctx, lastPushTimeout, errors.New("the remote did not answer"))
	defer cancel()
	if s.vetted && !s.refused {
		err = s.pushAll(ctx)
	}
	for name := range s.leased {
		if ctx.Err() == nil {
			s.release(ctx, name, false)
		}
	}
	if _, said := errors.AsType[*rules.Stop](err); err != nil && !said {
		return fmt.Errorf("the last commits are only in this clone, until `goal run --push` sends them: %w", err)
	}
	return err
}

func (s *Share) pushAll(ctx context.Context) error {
	if err := s.KeepOnly(ctx); err != nil {
		return err
	}
	if err := s.failure(ctx, "", s.push(ctx, "")); err != nil || s.withheld == nil {
		return err
	}
	return s.stillWithheld()
}
