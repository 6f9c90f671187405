package control

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/git"
	"goal/core/lifecycle"
	"goal/core/loops"
	"goal/core/progress"
	"goal/core/state"
	"goal/core/status"
	"goal/core/text"
	"goal/core/workspace"
	"goal/core/worktree"
	"goal/plugins"
)

// Pause stops a goal or a loop, and returns its name once its turn is checkpointed.
func (c Control) Pause(ctx context.Context, name string, afterTurn bool) (string, error) {
	name, v, err := c.pick(name, true)
	if err != nil {
		return "", err
	}
	pause := func(v *workspace.View, file string, record *state.Record) error {
		record.PauseAfterTurn = afterTurn
		v.Note(name, checkpoint.StepEdit, "pause "+name, "")
		return v.Edit(file, workspace.SetKey(config.KeyPaused, config.Bool(true)))
	}
	there := c
	if v.Has(workspace.LoopPath(name)) {
		err = c.changeLoop(ctx, name, func(v *workspace.View, l *workspace.Loop) error { return pause(v, workspace.LoopPath(name), &l.Record) })
	} else {
		there, _, err = c.changeGoal(ctx, name, func(v *workspace.View, g *workspace.Goal) error { return pause(v, workspace.GoalPath(name), &g.Record) })
	}
	if err != nil || afterTurn {
		return name, err
	}
	return name, there.awaitLanding(ctx, name)
}

func unpause(v *workspace.View, file string) error {
	if config.Show(v.Accepted(file), config.KeyPaused) == "" {
		return nil
	}
	return v.Edit(file, workspace.SetKey(config.KeyPaused, config.Bool(false)))
}

// Resume lets a goal or a loop go on. A goal at its turn limit gets more turns:
// as many as asked for, or else its last allowance again.
func (c Control) Resume(ctx context.Context, name string, turns int) (string, error) {
	name, v, err := c.pick(name, true)
	if err != nil {
		return "", err
	}
	if v.Has(workspace.LoopPath(name)) {
		return name, c.changeLoop(ctx, name, func(v *workspace.View, l *workspace.Loop) error {
			if err := v.Condone(name); err != nil {
				return err
			}
			if err := loops.Admit(v, l); err != nil {
				return err
			}
			v.Note(name, checkpoint.StepEdit, "resume "+name, "")
			return unpause(v, workspace.LoopPath(name))
		})
	}
	_, _, err = c.changeGoal(ctx, name, func(v *workspace.View, g *workspace.Goal) error {
		file, limit := workspace.GoalPath(name), lifecycle.TurnLimit(g.Limits)
		if err := v.Problem(file); err != nil {
			return err
		}
		v.Note(name, checkpoint.StepEdit, "resume "+name, "")
		g.Progress, g.PauseAfterTurn, g.Facts.InTurn = lifecycle.Unblock(g.Progress), false, v.Flies(name)
		if p := &g.Progress; turns > 0 || g.Facts.OutOfTurns() {
			p.Allowance = cmp.Or(turns, p.Allowance, limit)
			if err := v.Edit(file, workspace.SetKey(config.KeyTurns, config.Int(int64(p.Turns+p.Allowance)))); err != nil {
				return err
			}
			c.Emit.Notice("Granted %s, which makes the limit %d.", text.Count(p.Allowance, "turn"), p.Turns+p.Allowance)
		}
		return errors.Join(v.Condone(name), unpause(v, file))
	})
	return name, err
}

// Clear stops and removes a goal, also one whose file is broken.
func (c Control) Clear(ctx context.Context, name string) (string, error) {
	v, err := c.Look()
	if err != nil {
		return "", err
	}
	if present := v.PresentGoals(); name == "" && len(present) == 1 {
		name = present[0]
	} else if !slices.Contains(present, name) {
		if name, err = Pick(v, name, false); err != nil {
			return "", err
		}
	}
	linked, err := worktree.Open(c.Workspace, v, name)
	if err != nil {
		return "", err
	}
	if linked != nil {
		if err := (Control{linked, c.Emit, c.Engines}).remove(ctx, name); err != nil {
			return "", err
		}
		c.Emit.Notice("Its work stays in %s, on branch %s.", worktree.Path(name), worktree.Branch(name))
	}
	return name, c.remove(ctx, name)
}

func (c Control) remove(ctx context.Context, name string) error {
	var thread string
	if err := c.Update(func(v *workspace.View) error {
		record, _ := v.Record(name) // A goal whose progress is damaged can be cleared too.
		if err := v.MayChange(name, record); err != nil || !slices.Contains(v.PresentGoals(), name) {
			return err
		}
		ref, err := v.End(workspace.GoalPath(name), checkpoint.StepClear, "clear "+name, "")
		if thread = state.GoalThread(record.Progress.ID); ref != "" {
			c.Emit.Notice("Its file was not committed as it was. `%s` brings it back.", git.RestoreCommand(ref))
		}
		return err
	}); err != nil {
		return err
	}
	return errors.Join(c.Store.Wake(), c.awaitLanding(ctx, name), c.Store.DropThread(thread))
}

// mostSaid keeps the progress file, which holds all that was said, well within its limit.
const mostSaid = 256 << 10

// Say passes a message to a goal's agent, and reports whether that unblocked the goal.
func (c Control) Say(ctx context.Context, name, message string) (_ string, unblocked bool, err error) {
	there, name, err := c.changeGoal(ctx, name, func(v *workspace.View, g *workspace.Goal) error {
		if len(strings.Join(g.Progress.Said, ""))+len(message) > mostSaid {
			return invalid("what is said to a goal may come to 256 KiB in all: put long text in a file of the project, and name that")
		}
		unblocked = g.Progress.Blocked != "" || g.Progress.Plan == progress.PlanProposed
		p := lifecycle.Unblock(g.Progress)
		if p.Said, p.Claim = append(p.Said, redact(v, message)), ""; p.Plan == progress.PlanProposed {
			p.Plan = progress.PlanRevising
		}
		g.Progress = p
		v.Note(g.Name, checkpoint.StepEdit, "note what the user said to "+g.Name, "")
		return errors.Join(v.Condone(g.Name), v.Post(g.Thread(), strings.TrimSpace(message)))
	})
	if err != nil {
		return "", false, err
	}
	return name, unblocked, there.Store.Wake()
}

// Approve lets a goal's plan be carried out, as its file has it now.
func (c Control) Approve(ctx context.Context, name string) (string, error) {
	_, name, err := c.changeGoal(ctx, name, func(v *workspace.View, g *workspace.Goal) error {
		if g.Progress.Plan != progress.PlanProposed {
			return invalid("%s has no plan that awaits approval: `goal status` shows where it stands", g.Name)
		}
		if plan := workspace.PlanPath(g.Name); slices.ContainsFunc(v.Holds(), func(h workspace.Hold) bool { return h.File == plan }) {
			if err := v.Accept(plan); err != nil {
				return err
			}
		}
		g.Progress.Plan = progress.PlanApproved
		v.Note(g.Name, checkpoint.StepPlan, "approve the plan of "+g.Name, "")
		return unpause(v, workspace.GoalPath(g.Name))
	})
	return name, err
}

// SetMode sets the checkout's mode, unless an Active goal has it.
func (c Control) SetMode(mode plugins.Mode) error {
	if now, goal, err := c.Mode(); err != nil || goal != "" {
		return cmp.Or(err, invalid("the mode is %s while %s is Active: `goal pause` first, or change the goal's permission with `goal edit`", now, goal))
	}
	return c.Store.ChangeCheckout(func(checkout *state.Checkout) { checkout.Mode = mode })
}

// Mode returns the mode in force, and the Active goal whose mode that is, if any.
// It follows from the goals' files, so no crash can leave a goal's mode behind.
func (c Control) Mode() (mode plugins.Mode, goal string, err error) {
	v, err := c.Look()
	if err != nil {
		return "", "", err
	}
	described, _ := status.Goals(c.Workspace, v) // A broken goal is not Active.
	for _, g := range described {
		if g.Status == lifecycle.Active && g.Worktree == "" {
			return g.Mode, g.Name, nil
		}
	}
	mode, err = c.CheckoutMode()
	return mode, "", err
}
