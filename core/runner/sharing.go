package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/git"
	"goal/core/goals"
	"goal/core/lifecycle"
	"goal/core/remote"
	"goal/core/workspace"
)

// lastPushTimeout bounds the push that follows a signal.
const lastPushTimeout = 30 * time.Second

// sharing is what --push adds to a run. The methods that a run calls do nothing on nil.
type sharing struct {
	*runner
	remote *remote.Remote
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
	// trouble is what was last wrong with such a look.
	trouble string
}

func (r *runner) startSharing(ctx context.Context, v *workspace.View) error {
	origin, err := remote.Open(r.Workspace, v)
	if err != nil {
		return err
	}
	head, err := r.Repo.Head()
	if err != nil {
		return err
	}
	s := &sharing{runner: r, remote: origin, branch: head.Branch, leased: map[string]bool{}, every: min(max(v.Defaults.Lease/4, idlePoll), time.Minute)}
	r.share, r.goals.Count, r.goals.Deliver = s, s.count, s.deliver
	s.keeper.Go(func() {
		if err := origin.Keep(ctx); err != nil {
			r.abort(err)
		}
	})
	if err := s.catchUp(ctx); err != nil {
		return err
	}
	return s.refuseUnknown(r.Only)
}

// refuseUnknown fails for a name that even the remote has never had.
func (s *sharing) refuseUnknown(name string) error {
	v, err := s.Refresh()
	if err != nil || name == "" || s.Watch || hasFile(v, name) || slices.Contains(s.Store.Threads(), name) {
		return err
	}
	if config.ValidName(name) == nil {
		if record, err := v.Record(name); err != nil || record.Progress.ID != "" {
			return err
		}
	}
	return lifecycle.Stopf(lifecycle.Invalid, "there is no goal named %q%s", name, goals.DidYouMean(name, v.GoalNames()))
}

// around takes a task's step under its lease, and pushes what it committed. Its error ends the run.
func (s *sharing) around(ctx context.Context, t task, step func() outcome) (outcome, error) {
	if s == nil {
		return step(), nil
	}
	if err := s.keepOnly(ctx, s.inHand, t.name); err != nil {
		return outcome{}, err
	}
	if _, err := s.head(); err != nil {
		return outcome{}, s.failure(ctx, t.name, err)
	}
	if !t.local && !s.leased[t.name] {
		// The last holder may have moved it on, so the step is left to the next pass.
		return s.claim(ctx, t.name)
	}
	result := step()
	s.current = s.current && !result.wait.Until.IsZero()
	switch {
	case errors.Is(result.err, remote.ErrLost):
		return outcome{}, s.failure(ctx, t.name, result.err)
	case errors.Is(result.err, errGaveWay):
		return outcome{}, nil
	case ctx.Err() != nil || s.Store.InFlight():
		return result, nil // The run is ending, and pushes what it can.
	case errors.Is(result.err, git.ErrMoved):
		// The done commit was taken back, so that the checks run again on the merged files.
		result.err = nil
		if err := s.pull(ctx); err != nil {
			return result, s.failure(ctx, t.name, err)
		}
	}
	return result, s.failure(ctx, t.name, s.push(ctx, t.name))
}

// claim takes a name's lease, and then whatever its last holder left.
func (s *sharing) claim(ctx context.Context, name string) (outcome, error) {
	err := s.online(ctx, func(ctx context.Context) error { return s.remote.Claim(ctx, name, false) })
	if stop, refused := errors.AsType[*lifecycle.Stop](err); refused && ctx.Err() == nil {
		return outcome{err: stop}, nil
	} else if err != nil {
		return outcome{}, err
	}
	s.leased[name] = true
	if err := s.pull(ctx); err != nil {
		return outcome{}, s.failure(ctx, "", err)
	}
	return outcome{}, s.Update(func(v *workspace.View) error {
		g, _ := v.Goal(name) // The next pass reports a broken one.
		if tally := s.remote.Tally(name); g != nil && g.Progress.ID == tally.ID && g.Progress.Turns < tally.Turns {
			s.Emit.For(name).Notice("Another clone began turn %d of %s and never pushed it. That turn counts.", tally.Turns, name)
			g.Progress.Turns = tally.Turns
			return v.Save(name, g.Record)
		}
		return nil
	})
}

// count puts a turn on the goal's lease before it begins, where it outlasts this clone.
func (s *sharing) count(ctx context.Context, g *workspace.Goal) error {
	s.remote.SetTally(g.Name, remote.Tally{ID: g.Progress.ID, Turns: g.Progress.Turns + 1})
	return s.online(ctx, s.remote.Renew)
}

// deliver pushes a done commit onto the very commit that was checked. It may yet
// be taken back, so nothing is committed on top of it meanwhile.
func (s *sharing) deliver(ctx context.Context, _ string) error {
	head, err := s.head()
	if err != nil {
		return err
	}
	return s.onlineWith(ctx, func(ctx context.Context) error { return s.remote.Push(ctx, head.Commit) }, func() error {
		v, err := s.Refresh()
		if err == nil && len(v.Unpublished()) > 0 {
			return errGaveWay
		}
		return err
	})
}

// keepOnly gives up every other lease, once the work done under it is pushed.
func (s *sharing) keepOnly(ctx context.Context, keep ...string) error {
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
		s.release(ctx, name, true)
	}
	return nil
}

func (s *sharing) release(ctx context.Context, name string, pushed bool) {
	delete(s.leased, name)
	_ = s.online(ctx, func(ctx context.Context) error { // A lease that stays runs out by itself.
		s.remote.Release(ctx, name, pushed)
		return nil
	})
}

// mayLag reports whether the remote may have changed since it was last looked at.
func (s *sharing) mayLag() bool { return s != nil && !s.current }

// catchUp brings this clone and the remote level.
func (s *sharing) catchUp(ctx context.Context) error { return s.failure(ctx, "", s.level(ctx)) }

func (s *sharing) level(ctx context.Context) error {
	s.current, s.looked = true, s.Clock.Now()
	s.stops.retryLeased()
	if err := s.pull(ctx); err != nil {
		return err
	}
	// Work that an earlier run left here needs its lease as much as new work does.
	names, err := s.remote.Unpushed(checkpoint.StepPlan, checkpoint.StepTurn, checkpoint.StepTick, checkpoint.StepDone)
	if err != nil {
		return err
	}
	for _, name := range names {
		if s.leased[name] {
			continue
		}
		if refusal, err := s.claim(ctx, name); err != nil {
			return err
		} else if refusal.err != nil {
			return fmt.Errorf("this clone has work on %s that it may not push. %w", name, refusal.err)
		}
	}
	s.vetted = true
	return s.push(ctx, "")
}

// poll does so now and then for a run that stays, which outlasts an outage.
func (s *sharing) poll(ctx context.Context) error {
	if s == nil || s.Clock.Now().Sub(s.looked).Abs() < s.every {
		return nil
	}
	err := s.level(ctx)
	if _, failed := errors.AsType[*git.Error](err); !failed && !errors.Is(err, context.DeadlineExceeded) {
		s.trouble = ""
		return s.failure(ctx, s.inHand, err)
	}
	if ctx.Err() == nil && err.Error() != s.trouble {
		s.trouble = err.Error()
		s.Emit.Warn("Could not catch up with the remote, and will try again: %v", err)
	}
	return nil
}

// adoptBranch makes a local branch of one that another clone has pushed.
func (s *sharing) adoptBranch(ctx context.Context, branch string) error {
	if s == nil {
		return nil
	}
	return s.online(ctx, func(ctx context.Context) error { return s.remote.Adopt(ctx, branch) })
}

// finish pushes what is left and gives up every lease.
func (s *sharing) finish(ctx context.Context) (err error) {
	if s == nil {
		return nil
	}
	s.keeper.Wait()
	ctx, cancel := context.WithTimeoutCause(ctx, lastPushTimeout, errors.New("the remote did not answer"))
	defer cancel()
	if s.vetted && !s.refused {
		if err = s.keepOnly(ctx); err == nil {
			err = s.failure(ctx, "", s.push(ctx, ""))
		}
	}
	for name := range s.leased {
		if ctx.Err() == nil {
			s.release(ctx, name, false)
		}
	}
	if _, said := errors.AsType[*lifecycle.Stop](err); err != nil && !said {
		return fmt.Errorf("the last commits are only in this clone, until `goal run --push` sends them: %w", err)
	}
	return err
}
