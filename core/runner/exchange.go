package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/event"
	"goal/core/git"
	"goal/core/lifecycle"
	"goal/core/remote"
	"goal/core/text"
	"goal/core/turn"
	"goal/core/workspace"
)

// head is the commit to share. It fails where HEAD holds what nobody has agreed to share.
func (s *sharing) head() (git.Head, error) {
	head, err := s.Repo.Head()
	if err != nil {
		return head, err
	}
	v, err := s.Refresh()
	if err != nil {
		return head, err
	}
	derailed, err := s.remote.Derailed(v, head.Commit)
	if err != nil {
		return head, err
	}
	stop := &lifecycle.Stop{Reason: lifecycle.NeedsPerson, Next: "put the branch right; if it is right already, `goal resume` or `git push` says so"}
	switch smuggled, derailed := v.Smuggled(), cmp.Or(s.Astray(), derailed); {
	case derailed != "":
		stop.Text = derailed
	case head.Branch != s.branch:
		stop.Text, stop.Next = "the work tree has left the branch on which the run began", "`goal run --push` shares the branch that is checked out"
	case len(smuggled) > 0:
		stop.Text, stop.Next = "a held edit of "+text.List(smuggled)+" is committed", "`goal accept` or `goal reject`, then `goal run --push`"
	default:
		return head, nil
	}
	stop.Text = "nothing more is pushed: " + stop.Text
	return head, stop
}

// pull merges what others have pushed. On a conflict it changes nothing.
func (s *sharing) pull(ctx context.Context) error {
	if err := s.online(ctx, s.remote.Fetch); err != nil {
		return err
	}
	// git merges nothing over a file of goal's that waits for its commit.
	v, err := s.read(ctx)
	if err != nil {
		return err
	}
	if _, err := s.head(); err != nil {
		return err
	}
	var before *workspace.Goal
	if s.inHand != "" {
		before, _ = v.Goal(s.inHand) // A broken one has no conversation going.
	}
	if err := s.remote.Merge(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	if err := s.passOnSaid(before); err != nil {
		return err
	}
	return s.recheck(ctx)
}

// passOnSaid gives the open conversation what was said to its goal in another clone.
func (s *sharing) passOnSaid(before *workspace.Goal) error {
	if before == nil {
		return nil
	}
	return s.Update(func(v *workspace.View) error {
		g, _ := v.Goal(before.Name) // The next pass reports a broken one.
		if g == nil || g.Progress.ID != before.Progress.ID {
			return nil
		}
		var err error
		for _, said := range g.Progress.SaidSince(before.Progress) {
			err = errors.Join(err, v.Post(g.Thread(), said))
		}
		return err
	})
}

// recheck runs the checks of the goals that are done here but not on the remote,
// as after a crash or a run without --push, on the files as they now are.
func (s *sharing) recheck(ctx context.Context) error {
	names, err := s.remote.Unpushed(checkpoint.StepDone)
	if err != nil || len(names) == 0 {
		return err
	}
	head, err := s.Repo.Head()
	if err != nil || head.Commit == s.rechecked {
		return err
	}
	v, err := s.Refresh()
	if err != nil {
		return err
	}
	for _, name := range names {
		record, err := v.Record(name)
		if err != nil {
			return err
		}
		if record.Progress.Outcome == nil || len(record.Progress.Outcome.Checks) == 0 {
			continue
		}
		var failure string
		finished, err := s.Guarded(ctx, name, config.Limits{}, turn.Plain{}.Watch, func(ctx context.Context, guard *turn.Guard) (err error) {
			failure, err = s.CheckAgain(ctx, guard.Emit, record.Progress.Outcome.Checks, v.Defaults.Goal.CheckTimeout)
			return err
		})
		if err != nil || !finished {
			s.refused = true
			return cmp.Or(err, context.Cause(ctx), errors.New("the checks were cut short, so nothing was pushed"))
		}
		if failure != "" {
			return &lifecycle.Stop{
				Reason: lifecycle.NeedsPerson, Text: fmt.Sprintf("nothing was pushed: %s is done in this clone, but %s", name, failure),
				Next: "mend that and commit it, then `goal run --push`",
			}
		}
	}
	s.rechecked = head.Commit
	return nil
}

// CheckAgain runs a finished goal's checks after a merge, and says how they fail, or "" if they pass.
func (o *Owner) CheckAgain(ctx context.Context, emit event.Sink, commands []string, timeout time.Duration) (string, error) {
	checks, err := o.Check(ctx, func(e event.Event) {
		if e.Kind != event.Output {
			emit(e)
		}
	}, commands, timeout)
	if err != nil || checks.Failure == nil {
		return "", err
	}
	return fmt.Sprintf("on the merged files `%s` %s:\n%s", checks.Failure.Command, checks.Failure.Status, checks.Failure.Output), nil
}

// push sends the branch, with a name's latest progress, merging with others' pushes as need be.
func (s *sharing) push(ctx context.Context, name string) error {
	if s.leased[name] {
		if err := s.record(ctx, name); err != nil {
			return err
		}
		// A turn that a fault gave back must not stay on the lease.
		if record, err := s.Store.Record(name); err == nil {
			s.remote.SetTally(name, remote.Tally{ID: record.Progress.ID, Turns: record.Progress.Turns})
		}
	}
	for try := range remote.Races {
		head, err := s.head()
		if err != nil || s.remote.Has(head.Commit) {
			return err
		}
		err = s.online(ctx, func(ctx context.Context) error { return s.remote.Push(ctx, head.Commit) })
		if !errors.Is(err, git.ErrMoved) {
			return err
		}
		// Clones that wait alike would collide again.
		time.Sleep(rand.N(time.Duration(try+1) * 20 * time.Millisecond))
		if err := s.pull(ctx); err != nil {
			return err
		}
	}
	return fmt.Errorf("others pushed first, %d times in a row: run goal again", remote.Races)
}

// failure turns an error in sharing a name's work into the end of the run.
func (s *sharing) failure(ctx context.Context, name string, err error) error {
	if err == nil {
		return nil
	}
	conflict, conflicts := errors.AsType[*git.Conflict](err)
	// A signal is the one failure that a last push can make good.
	s.refused = s.refused || conflicts || ctx.Err() == nil
	if !conflicts {
		return err
	}
	reason := "the remote branch conflicts with this one in " + text.List(conflict.Paths)
	if v, err := s.Refresh(); err != nil || !s.leased[name] || !v.Has(workspace.GoalPath(name)) {
		return &lifecycle.Stop{Reason: lifecycle.NeedsPerson, Text: reason, Next: "`git pull`, resolve it, and run goal again"}
	}
	if err := s.goals.Block(name, reason); err != nil {
		return err
	}
	if _, err := s.read(ctx); err != nil {
		return err
	}
	var branch string
	if err := s.online(ctx, func(ctx context.Context) (err error) {
		branch, err = s.remote.PushAside(ctx, name)
		return err
	}); err != nil {
		return err
	}
	return &lifecycle.Stop{
		Reason: lifecycle.NeedsPerson, Text: fmt.Sprintf("%s is Blocked: %s. Its work is pushed to %s", name, reason, branch),
		Next: fmt.Sprintf("merge %s by hand, then `goal resume`", branch),
	}
}
