package app

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"goal/core/integrate"
	"goal/core/rules"
	"goal/core/workspace"
)

// Pause stops a goal or a loop, and returns its name once its turn is checkpointed.
func (a App) Pause(ctx context.Context, name string, afterTurn bool) (string, error) {
	name, v, err := a.pick(name, true)
	if err != nil {
		return "", err
	}
	there, pause := a, rules.Pause{AfterTurn: afterTurn}
	if v.Has(workspace.LoopPath(name)) {
		err = a.changeLoop(ctx, name, func(tx *workspace.Tx, l *workspace.Loop) error {
			return tx.Do(&l.State, a.emit, pause)
		})
	} else {
		there, err = a.steer(ctx, v, name, func(tx *workspace.Tx, g *workspace.Goal) error {
			return tx.Do(&g.State, a.emit, pause)
		})
	}
	if err != nil || afterTurn {
		return name, err
	}
	return name, errors.Join(there.awaitLanding(ctx, name), there.awaitParts(ctx, name))
}

// Resume lets a goal or a loop go on. A goal at its turn limit gets more turns:
// as many as asked for, or else its last allowance again.
func (a App) Resume(ctx context.Context, name string, turns int) (string, error) {
	name, v, err := a.pick(name, true)
	if err != nil {
		return "", err
	}
	if v.Has(workspace.LoopPath(name)) {
		return name, a.resumeLoop(ctx, name)
	}
	there, err := a.steer(ctx, v, name, func(tx *workspace.Tx, g *workspace.Goal) error {
		if err := tx.Problem(workspace.GoalPath(name)); err != nil {
			return err
		}
		resume := rules.Resume{Turns: turns, InTurn: tx.Flies(name)}
		return errors.Join(tx.Do(&g.State, a.emit, resume), tx.AcceptBranch(name))
	})
	if err != nil {
		return name, err
	}
	return name, there.forParts(name, func(part string) (err error) {
		if there.stopped(part) {
			_, err = there.Resume(ctx, part, 0)
		}
		return err
	})
}

// Forget has the next turn of a goal or a loop begin a new conversation.
func (a App) Forget(name string) error {
	a, _, err := a.home(name)
	if err != nil {
		return err
	}
	name, v, err := a.pick(name, true)
	if err != nil {
		return err
	}
	if err := v.MayChange(name); err != nil {
		return err
	}
	forget := func(t *workspace.Thread) { clear(t.Conversations) }
	if l, _ := v.Loop(name); l != nil {
		return a.ws.Store.ChangeThread(l.Thread(), forget)
	}
	g, err := v.Goal(name)
	if g == nil {
		return err
	}
	place, err := integrate.Locate(a.ws, v, g)
	if err != nil {
		return err
	}
	return place.Workspace.Store.ChangeThread(place.Goal.Thread(), forget)
}

// Clear stops and removes a goal, also one whose file is broken.
func (a App) Clear(ctx context.Context, name string) (string, error) {
	a, v, err := a.home(name)
	if err != nil {
		return "", err
	}
	present := v.PresentGoals()
	if whole := withoutParts(present); name == "" && len(whole) == 1 {
		name = whole[0]
	} else if !slices.Contains(present, name) {
		name, err = pick(v, name, false)
	}
	if err != nil {
		return "", err
	}
	site := integrate.SiteOf(name)
	linked, err := site.Open(a.ws, v)
	if err != nil {
		return "", err
	}
	// The parts are found before their parent goes, and cleared after it, so that it takes none for ended.
	home := a.in(cmp.Or(linked, a.ws))
	parts, err := home.partsOf(name)
	if err != nil {
		return "", err
	}
	if linked != nil {
		record, _ := linked.Store.Record(name) // A damaged one can be cleared too.
		if request := record.Progress.Request; request != nil && request.URL != "" {
			a.emit.Notice("%s stays open. Closing it clears the goal in every clone.", request.URL)
		}
		if err := a.in(linked).remove(ctx, name); err != nil {
			return "", err
		}
		a.emit.Notice("Its work stays in %s, on branch %s.", linked.Repo.Root, site.Branch)
	}
	err = a.remove(ctx, name)
	for _, part := range parts {
		if err == nil {
			_, err = home.Clear(ctx, part)
		}
	}
	return name, err
}

func (a App) remove(ctx context.Context, name string) error {
	var thread string
	err := a.ws.Update(func(tx *workspace.Tx) error {
		if err := tx.MayChange(name); err != nil || !slices.Contains(tx.PresentGoals(), name) {
			return err
		}
		record, _ := tx.Record(name) // A goal whose file or progress is damaged can be cleared too.
		state := rules.State{Name: name, Record: record}
		thread = state.Thread()
		return tx.Do(&state, a.emit, rules.Clear{})
	})
	if err != nil {
		return err
	}
	return errors.Join(a.ws.Store.Wake(), a.awaitLanding(ctx, name), a.ws.Store.DropThread(thread))
}

// Said is what became of a message.
type Said struct {
	// Goal or Thread is who it was for.
	Goal, Thread string
	// Awaited is set when work should follow: it unblocked the goal, or the thread's agent is to answer.
	Awaited bool
	// Reopened is set when the goal was done.
	Reopened bool
	// Unattended is set when no runner is live to pass it on.
	Unattended bool
}

// Say passes a message to a goal's agent, or to the thread of a loop. It reopens a goal that is done.
func (a App) Say(ctx context.Context, name, message string) (Said, error) {
	reopened, err := a.reopen(name)
	if err != nil {
		return Said{}, err
	}
	name, v, err := a.pick(name, true)
	if err != nil {
		return Said{}, err
	}
	if l, _ := v.Loop(name); l != nil { // A broken one is reported below.
		return a.SayInThread(ctx, l.Thread(), message)
	}
	said := Said{Goal: name, Reopened: reopened}
	there, err := a.steer(ctx, v, name, func(tx *workspace.Tx, g *workspace.Goal) error {
		said.Awaited = reopened || g.Progress.AwaitsAnswer() || g.Progress.InReview()
		if err := tx.Do(&g.State, a.emit, rules.Say{Text: redact(tx.View, message)}); err != nil {
			return err
		}
		if g.Progress.ID == "" || g.AwaitsParts() {
			return nil // Its first prompt has all that was said.
		}
		return errors.Join(tx.AcceptBranch(name), tx.Post(g.Thread(), strings.TrimSpace(message)))
	})
	if err != nil {
		return Said{}, err
	}
	// Parts that are yet to begin get it from the goal's progress.
	err = there.forParts(name, func(part string) error {
		if there.awaitsMerge(part) {
			return nil
		}
		toPart, err := there.Say(ctx, part, message)
		said.Awaited = said.Awaited || toPart.Awaited
		return err
	})
	if err != nil {
		return Said{}, err
	}
	said.Unattended = a.ws.Store.Runner() == nil
	return said, there.ws.Store.Wake()
}

// Approve lets a goal's plan be carried out, as its file has it now.
func (a App) Approve(ctx context.Context, name string) (string, error) {
	name, v, err := a.pick(name, false)
	if err != nil {
		return "", err
	}
	noPlan := false
	_, err = a.changeGoal(ctx, v, name, func(tx *workspace.Tx, g *workspace.Goal) error {
		noPlan = g.Progress.Plan != rules.PlanProposed
		plan := workspace.PlanPath(name)
		held := slices.ContainsFunc(tx.Holds(), func(h workspace.Hold) bool { return h.File == plan })
		if held && !noPlan {
			if err := tx.Accept(plan); err != nil {
				return err
			}
		}
		if _, err := tx.PlannedParts(name); err != nil && g.Goal.Split && !noPlan {
			return err
		}
		return tx.Do(&g.State, a.emit, rules.Approve{})
	})
	if noPlan {
		return name, a.Redirect(rules.StopFor(err), name)
	}
	return name, err
}
