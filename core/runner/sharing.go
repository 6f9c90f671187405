package runner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"goal/core/git"
	"goal/core/lifecycle"
	"goal/core/remote"
	"goal/core/text"
	"goal/core/workspace"
)

// lastPushTimeout bounds the push that follows a signal.
const lastPushTimeout = time.Minute

// sharing is what --push adds to a run. Its methods do nothing on nil.
type sharing struct {
	r      *runner
	remote *remote.Remote
	// leased is the names that this run has claimed.
	leased map[string]bool
	// broken is set once the branch can no longer be pushed.
	broken bool
	// pulled is when the remote was last looked at, and every how often an idle run does so.
	pulled time.Time
	every  time.Duration
}

func (r *runner) startSharing(ctx context.Context, v *workspace.View) error {
	origin, err := remote.Open(r.Workspace, v)
	if err != nil {
		return err
	}
	r.share = &sharing{r: r, remote: origin, leased: map[string]bool{}, every: min(v.Defaults.Lease/4, time.Minute)}
	r.goals.Deliver = func(ctx context.Context, _ string) error { return origin.PushAsIs(context.WithoutCancel(ctx)) }
	go func() {
		if err := origin.Keep(ctx); err != nil {
			r.abort(asStop(err))
		}
	}()
	return r.share.pull(ctx, "")
}

func asStop(err error) error {
	if lost := new(remote.LostError); errors.As(err, &lost) {
		return lifecycle.Stopf(lifecycle.HeldElsewhere, "%v", lost)
	}
	return err
}

// around takes a step under the name's lease and pushes what it committed. An
// error of the step's is its own; a fatal one ends the run.
func (s *sharing) around(ctx context.Context, name string, step func() error) (fatal, err error) {
	if s == nil {
		return nil, step()
	}
	if !s.leased[name] {
		// The last holder may have moved the goal on, so it must be read again.
		if err := s.remote.Claim(ctx, name, false); err != nil {
			return nil, err
		}
		s.leased[name] = true
		return s.pull(ctx, name), nil
	}
	err = step()
	if lost := new(remote.LostError); errors.As(err, &lost) {
		s.broken = true
		return asStop(err), nil
	}
	if errors.Is(err, git.ErrMoved) {
		err = nil // The done commit was taken back. The push below merges, and the checks run again.
	}
	if s.r.Store.InFlight() {
		return nil, err
	}
	return s.push(ctx, name), err
}

func (s *sharing) pull(ctx context.Context, name string) error {
	s.r.Rest()
	s.pulled = time.Now()
	return s.outcome(ctx, name, s.remote.Pull(context.WithoutCancel(ctx)))
}

func (s *sharing) push(ctx context.Context, name string) error {
	if s.broken {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastPushTimeout)
	defer cancel()
	// A quiet tick makes no commit by itself, yet other clones must know of it.
	if err := s.r.Update(func(v *workspace.View) error { return v.NoteProgress(name) }); err != nil {
		return err
	}
	if _, err := s.r.read(ctx); err != nil {
		return err
	}
	// Pushing takes long enough for the user to type, and may merge.
	s.r.Rest()
	return s.outcome(ctx, name, s.remote.Push(ctx))
}

// outcome turns a failure to share into the end of the run.
func (s *sharing) outcome(ctx context.Context, name string, err error) error {
	if err == nil {
		return nil
	}
	s.broken = true
	var conflict *git.Conflict
	if !errors.As(err, &conflict) {
		return asStop(err)
	}
	reason := "the remote branch conflicts with this one in " + text.List(conflict.Paths)
	if name == "" {
		return &lifecycle.Stop{Reason: lifecycle.NeedsPerson, Text: reason, Next: "`git pull`, resolve it, and run goal again"}
	}
	if err := s.r.goals.Block(name, reason); err != nil {
		return err
	}
	if _, err := s.r.read(ctx); err != nil {
		return err
	}
	branch, err := s.remote.PushAside(ctx, name)
	if err != nil {
		return asStop(err)
	}
	return &lifecycle.Stop{
		Reason: lifecycle.NeedsPerson, Text: fmt.Sprintf("%s is Blocked: %s. Its work is pushed to %s", name, reason, branch),
		Next: fmt.Sprintf("merge %s by hand, then `goal resume`", branch),
	}
}

// leave pushes and gives up a name's lease, if this run has it.
func (s *sharing) leave(ctx context.Context, name string) error {
	if s == nil || !s.leased[name] {
		return nil
	}
	err := s.push(ctx, name)
	delete(s.leased, name)
	s.remote.Release(context.WithoutCancel(ctx), name)
	return err
}

// catchUp looks at the remote before the run ends: others may have finished
// what this one waits for, or given up what it was refused.
func (s *sharing) catchUp(ctx context.Context, closing bool) error {
	if s == nil || !closing {
		return nil
	}
	return s.pull(ctx, "")
}

// poll does so now and then for a run that stays.
func (s *sharing) poll(ctx context.Context) {
	if s == nil || time.Since(s.pulled) < s.every {
		return
	}
	s.r.stops.retryLeased()
	s.pulled = time.Now()
	if err := s.remote.Pull(ctx); err != nil && ctx.Err() == nil {
		s.r.Emit.Warn("Could not catch up with the remote: %v", err)
	}
}

func (s *sharing) finish(ctx context.Context) (err error) {
	if s == nil {
		return nil
	}
	for name := range s.leased {
		err = errors.Join(err, s.leave(ctx, name))
	}
	if err != nil || s.broken {
		return err
	}
	return s.outcome(ctx, "", s.remote.Push(ctx))
}
