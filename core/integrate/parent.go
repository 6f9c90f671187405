package integrate

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"

	"goal/core/config"
	"goal/core/git"
	"goal/core/rules"
	"goal/core/workspace"
)

// ErrParentStopped ends a part's work because of its parent, whose own stop says why.
var ErrParentStopped = &rules.Stop{
	Reason: rules.NeedsPerson,
	Text:   "the goal that it is a part of has stopped",
	Known:  true,
}

// Parent ties the runs of a goal's parts to that goal, whose limits bind them all together.
// Its methods do nothing on nil, which is a goal that is no part.
type Parent struct {
	// Workspace is where the goal itself is worked on.
	Workspace *workspace.Workspace
	Name      string

	// mu has the parts of this run ask the remote one at a time.
	mu sync.Mutex
}

// change runs with the parent as it is now, unless that has gone.
func (p *Parent) change(do func(*workspace.Tx, *workspace.Goal) error) error {
	return p.Workspace.UpdateOne(p.Name, func(tx *workspace.Tx) error {
		g, err := tx.Goal(p.Name)
		if g == nil {
			return errors.Join(ErrParentStopped, err)
		}
		return do(tx, g)
	})
}

func (p *Parent) partOf(name string) string {
	return strings.TrimPrefix(name, config.PartName(p.Name, ""))
}

// Report books what a part has spent, and fails once the parent's status leaves it no more.
func (p *Parent) Report(name string, spent rules.Counters) error {
	if p == nil {
		return nil
	}
	return p.change(func(tx *workspace.Tx, g *workspace.Goal) error {
		err := tx.Do(&g.State, nil, rules.PartsSpent{Spent: map[string]rules.Counters{p.partOf(name): spent}})
		if err == nil && !g.Standing().LetsPartsRun() {
			return ErrParentStopped
		}
		return err
	})
}

// Reserve counts a part's next turn against the parent's limits. With a share it does
// so on the remote first, by compare-and-swap, so that the limits hold across clones.
func (p *Parent) Reserve(ctx context.Context, share *Share, part *workspace.Goal) error {
	if p == nil {
		return nil
	}
	turn := rules.PartTurn{Part: p.partOf(part.Name), Spent: part.Progress.Plus(rules.Counters{Turns: 1})}
	if share != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		reserve := func(ctx context.Context) error { return p.reserveOn(ctx, share.remote, turn) }
		if err := share.online(ctx, func(ctx context.Context) error { return race(ctx, reserve) }); err != nil {
			return err
		}
	}
	return p.change(func(tx *workspace.Tx, g *workspace.Goal) error {
		if share != nil {
			// The remote has allowed it.
			return tx.Do(&g.State, nil, rules.PartsSpent{Spent: map[string]rules.Counters{turn.Part: turn.Spent}})
		}
		if effects, err := tx.Apply(&g.State, turn, nil); effects.Refusal == nil {
			return err
		}
		return ErrParentStopped
	})
}

// partsRef holds, on the remote, what each of a goal's parts has spent.
func partsRef(id string) string { return "refs/goal/parts/" + id }

func (p *Parent) reserveOn(ctx context.Context, remote refs, turn rules.PartTurn) error {
	var state rules.State
	if err := p.change(func(_ *workspace.Tx, g *workspace.Goal) error {
		state = g.State
		return nil
	}); err != nil {
		return err
	}
	ref := partsRef(state.Progress.ID)
	old, message, err := remote.read(ctx, ref)
	if err != nil {
		return err
	}
	var others rules.PartsSpent
	_ = json.Unmarshal([]byte(message), &others.Spent) // There is none before the first turn.
	if err := p.change(func(tx *workspace.Tx, g *workspace.Goal) error {
		err := tx.Do(&g.State, nil, others)
		state = g.State
		return err
	}); err != nil {
		return err
	}

	state, effects := rules.Apply(state, turn)
	if effects.Refusal != nil {
		return ErrParentStopped
	}
	spent, err := json.Marshal(state.PartsSpent)
	if err != nil {
		return err
	}
	commit, err := remote.note(string(spent))
	if err != nil {
		return err
	}
	return remote.update(ctx, git.Update{Ref: ref, Commit: commit, Swap: true, Expect: old})
}

// ForgetParts removes that ref once a goal's parts have ended, when its progress has the total.
func (s *Share) ForgetParts(ctx context.Context, g *workspace.Goal) {
	if s != nil {
		_ = s.remote.update(ctx, git.Update{Ref: partsRef(g.Progress.ID)}) // One that stays does no harm.
	}
}
