package integrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"goal/core/checkpoint"
	"goal/core/event"
	"goal/core/git"
	"goal/core/rules"
	"goal/core/workspace"
)

// Clash is a finished goal's work that does not go with the branch it is for.
type Clash struct {
	// Conflicts is the files that both changed. With none, a check fails on the merged files.
	Conflicts []string
	// onto is the commit that it was tried on.
	onto string
	stop *rules.Stop
}

func (c *Clash) Error() string { return c.stop.Text }

// Unwrap gives what a person would do about it.
func (c *Clash) Unwrap() error { return c.stop }

// HandBack reopens the goal with the clash as its next turn. The caller owns its work tree.
// It refuses for a metric goal, whose ratchet would discard the mending.
func (m Merge) HandBack(ctx context.Context, clash *Clash) error {
	name, ws := m.Place.Goal.Name, m.Place.Workspace
	if m.Place.Goal.Goal.Metric != nil {
		return clash
	}
	// The goal is open before any marker is committed, so no crash leaves markers in a finished goal.
	var g *workspace.Goal
	err := ws.Update(func(tx *workspace.Tx) (err error) {
		g, err = tx.Reopen(name)
		if err != nil {
			return errors.Join(clash, err)
		}
		back := rules.HandedBack{Conflicts: clash.Conflicts, Base: clash.onto, Asked: rules.KeepSteps}
		if m.Squash {
			back.Asked = rules.Squash
		}
		return tx.Do(&g.State, m.Emit.For(name), back)
	})
	if err != nil {
		return err
	}
	return mergeForAgent(ctx, ws, g, clash.onto, m.Emit)
}

// mergeForAgent commits a merge with its conflicts marked, for the agent's next turn to resolve.
// An agent in a sandbox could not conclude a merge itself, and a commit outlasts a crash.
func mergeForAgent(
	ctx context.Context,
	ws *workspace.Workspace,
	g *workspace.Goal,
	other string,
	emit event.Sink,
) error {
	if _, _, err := ws.Publish(ctx, emit); err != nil {
		return err
	}
	return ws.Store.Locked(func() error {
		return ws.Repo.Merge(context.WithoutCancel(ctx), git.Merge{
			Commit: other, Marked: true, Settle: ws.Settler(other, emit),
			Message: checkpoint.OwnSubject(fmt.Sprintf("merge %.7s into %s", other, g.Name)),
			// The hooks would refuse the markers, and see the resolution in the next checkpoint.
			SkipHooks: true,
		})
	})
}

// handBack makes a conflict with the remote's branch the next turn of the goal that is
// being worked on. It returns the conflict where no agent could resolve it now.
func (s *Share) handBack(ctx context.Context, conflict *git.Conflict) error {
	v, err := s.ws.Refresh()
	if err != nil || !s.hasTurns() {
		return cmp.Or[error](err, conflict)
	}
	for name := range s.leased {
		g, _ := v.Goal(name) // A broken one takes no turn.
		if g == nil || !g.TakesConflicts() {
			continue
		}
		if err := s.ws.ApplyToGoal(g, rules.HandedBack{Conflicts: conflict.Paths}, s.emit.For(name)); err != nil {
			return err
		}
		return mergeForAgent(ctx, s.ws, g, s.remote.tip, s.emit)
	}
	return conflict
}

// unresolved returns the goal whose conflict markers HEAD holds, and those files. Nothing is
// pushed or pulled meanwhile, unless the branch is that goal's own.
func (s *Share) unresolved() (name string, conflict *git.Conflict) {
	for name := range s.leased {
		record, _ := s.ws.Store.Record(name) // The next pass reports a damaged one.
		if marked := s.ws.Repo.Marked(record.Progress.Conflicts); len(marked) > 0 && Resident(s.ws) != name {
			return name, &git.Conflict{Paths: marked}
		}
	}
	return "", nil
}
