package integrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"goal/core/check"
	"goal/core/checkpoint"
	"goal/core/git"
	"goal/core/rules"
	"goal/core/text"
	"goal/core/turn"
	"goal/core/workspace"
)

// head is the commit to share. It fails where HEAD holds what nobody has agreed to share.
func (s *Share) head() (git.Head, error) {
	head, err := s.ws.Repo.Head()
	if err != nil {
		return head, err
	}
	v, err := s.ws.Refresh()
	if err != nil {
		return head, err
	}
	derailed, err := s.remote.derailed(v, head.Commit)
	if err != nil {
		return head, err
	}
	var why, next string
	switch held := v.CommittedHolds(); {
	case derailed != "":
		why, next = derailed, "put the branch right; if it is right already, `goal resume` or `git push` says so"
	case head.Branch != s.branch:
		why = "the work tree has left the branch on which the run began"
		next = "`goal run --push` shares the branch that is checked out"
	case len(held) > 0:
		why = "a held edit of " + text.List(held) + " is committed"
		next = "`goal accept` or `goal reject`, then `goal run --push`"
	default:
		return head, s.screen(head.Commit)
	}
	return head, &rules.Stop{Reason: rules.NeedsPerson, Text: "nothing more is pushed: " + why, Next: next}
}

// screen finds the secrets that no turn could: those that a hook, a rebase or a person has committed.
func (s *Share) screen(commit string) error {
	if s.remote.has(commit) || commit == s.screened {
		return nil
	}
	leak, err := checkpoint.FirstLeak(s.ws.Repo, s.ws.Screen(), s.remote.tip, commit)
	if leak != nil {
		return &rules.Stop{
			Reason: rules.NeedsPerson,
			Text:   "nothing more is pushed: there is a secret in " + leak.String(),
			Next:   "take it out of that commit or, if it is none, `" + leak.AcceptCommand() + "`; then `goal run --push`",
		}
	}
	if err == nil {
		s.screened = commit
	}
	return err
}

// refuseMarkers keeps from a shared branch the conflicts that no agent is resolving, such as those of a cleared goal.
func (s *Share) refuseMarkers(commit string) error {
	if Resident(s.ws) != "" {
		return nil
	}
	marked, err := s.ws.Repo.MarkersAdded(s.remote.tip, commit)
	if err != nil || len(marked) == 0 {
		return err
	}
	return &rules.Stop{
		Reason: rules.NeedsPerson,
		Text:   "nothing more is pushed: conflict markers are left in " + text.List(marked),
		Next:   "resolve them and commit that, then `goal run --push`",
	}
}

// pull merges what others have pushed. On a conflict it changes nothing.
func (s *Share) pull(ctx context.Context) error {
	if err := s.online(ctx, s.remote.fetchBranch); err != nil {
		return err
	}
	// git merges nothing over a file of goal's that waits for its commit.
	if _, _, err := s.ws.Publish(ctx, s.emit); err != nil {
		return err
	}
	if _, err := s.head(); err != nil {
		return err
	}
	if name, _ := s.unresolved(); name != "" {
		return nil
	}
	err := s.ws.Pulling(func() error {
		return s.remote.merge(context.WithoutCancel(ctx), s.remote.branch, s.remote.tip, s.emit)
	})
	if conflict, conflicts := errors.AsType[*git.Conflict](err); conflicts && ctx.Err() == nil {
		return s.handBack(ctx, conflict)
	} else if err != nil {
		return err
	}
	return s.recheck(ctx)
}

// recheck runs the checks of the goals that are done here but not on the remote,
// as after a crash or a run without --push, on the files as they now are.
func (s *Share) recheck(ctx context.Context) error {
	names, err := s.remote.unpushed(rules.StepDone)
	if err != nil || len(names) == 0 {
		return err
	}
	head, err := s.ws.Repo.Head()
	if err != nil || head.Commit == s.rechecked {
		return err
	}
	v, err := s.ws.Refresh()
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := s.recheckGoal(ctx, v, name); err != nil {
			return err
		}
	}
	s.rechecked = head.Commit
	return nil
}

func (s *Share) recheckGoal(ctx context.Context, v *workspace.View, name string) error {
	record, err := v.Record(name)
	if err != nil || !record.Done() || len(record.Progress.Outcome.Checks) == 0 {
		return err
	}
	goal := v.Finished(name)
	goal.Checks = record.Progress.Outcome.Checks
	var result *check.Result
	guard := turn.Guard{Name: name, RunsCode: true}
	finished, err := s.pipeline.Guard(ctx, guard, func(ctx context.Context, g turn.Guarded) (err error) {
		result, err = s.pipeline.Site.Check(ctx, g.Emit, goal)
		return err
	})
	if err != nil || !finished {
		s.refused = true
		return cmp.Or(err, context.Cause(ctx), errors.New("the checks were cut short, so nothing was pushed"))
	}
	if result.Failure == nil {
		return nil
	}
	return &rules.Stop{
		Reason: rules.NeedsPerson,
		Text:   fmt.Sprintf("nothing was pushed: %s is done in this clone, but %s", name, onMergedFiles(result.Failure)),
		Next:   "mend that and commit it, then `goal run --push`",
	}
}

func onMergedFiles(failure *check.Failure) string {
	return fmt.Sprintf("on the merged files `%s` %s:\n%s", failure.Command, failure.Status, failure.Output)
}

// push sends the branch, with a name's latest progress, merging with others' pushes as need be.
func (s *Share) push(ctx context.Context, name string) error {
	if s.leased[name] {
		if err := s.ws.PublishProgress(ctx, name, s.emit); err != nil {
			return err
		}
		// A turn that a fault gave back must not stay on the lease.
		if record, err := s.ws.Store.Record(name); err == nil {
			s.remote.leases.setTally(name, tallyOf(record.Progress))
		}
	}
	behind := false
	err := race(ctx, func(ctx context.Context) error {
		if behind {
			if err := s.pull(ctx); err != nil {
				return err
			}
		}
		pulled := behind
		behind = true
		if name, _ := s.unresolved(); name != "" {
			return nil
		}
		head, err := s.head()
		if s.remote.has(head.Commit) {
			s.withheld = nil
		}
		if err != nil || s.remote.has(head.Commit) || s.withheld != nil && head.Commit == s.withheldAt {
			return err
		}
		if err := s.refuseMarkers(head.Commit); err != nil {
			return err
		}
		err = s.online(ctx, func(ctx context.Context) error { return s.remote.push(ctx, head.Commit) })
		if err = s.pushed(head.Commit, err); s.withheld != nil && err == nil && !pulled {
			return git.ErrMoved // The hook hides whether others have pushed, and a pause of theirs must not wait for it.
		}
		return err
	})
	if errors.Is(err, git.ErrMoved) && ctx.Err() == nil {
		return fmt.Errorf("others pushed first, %d times in a row: run goal again", races)
	}
	return err
}

// pushed takes in how the push of a commit went. That the pre-push hook refused it is no error.
func (s *Share) pushed(commit string, err error) error {
	if refusal, byHook := errors.AsType[*git.Refusal](err); byHook {
		s.withhold(commit, refusal)
		return nil
	}
	if err == nil {
		s.withheld, s.proven = nil, true
	}
	return err
}

// failure turns an error in sharing a name's work into the end of the run.
func (s *Share) failure(ctx context.Context, name string, err error) error {
	if err == nil {
		return nil
	}
	conflict, conflicts := errors.AsType[*git.Conflict](err)
	// A signal is the one failure that a last push can make good.
	s.refused = s.refused || conflicts || ctx.Err() == nil
	if forbidden, byPolicy := errors.AsType[*git.Forbidden](err); byPolicy {
		return s.divert(ctx, forbidden)
	}
	if !conflicts {
		return err
	}
	return s.setAside(ctx, name, "the remote branch conflicts with this one in "+text.List(conflict.Paths))
}

// setAside blocks a goal whose work conflicts with the remote's, and pushes it to a branch of its own.
func (s *Share) setAside(ctx context.Context, name, reason string) error {
	var g *workspace.Goal
	if v, err := s.ws.Refresh(); err == nil && s.leased[name] {
		g, _ = v.Goal(name) // A broken one cannot be blocked.
	}
	if g == nil {
		return &rules.Stop{Reason: rules.NeedsPerson, Text: reason, Next: "`git pull`, resolve it, and run goal again"}
	}
	if err := s.ws.ApplyToGoal(g, rules.Block{Reason: reason}, nil); err != nil {
		return err
	}
	if _, _, err := s.ws.Publish(ctx, s.emit); err != nil {
		return err
	}
	head, err := s.ws.Repo.Head()
	if err != nil {
		return err
	}
	var branch string
	err = s.online(ctx, func(ctx context.Context) (err error) {
		branch, err = s.remote.pushAside(ctx, []string{name}, head.Commit, conflicting)
		return err
	})
	if err != nil {
		return err
	}
	return &rules.Stop{
		Reason: rules.NeedsPerson,
		Text:   fmt.Sprintf("%s is Blocked: %s. Its work is pushed to %s", name, reason, branch),
		Next:   fmt.Sprintf("merge %s by hand, then `goal resume`", branch),
	}
}
