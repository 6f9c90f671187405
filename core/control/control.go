// Package control is what commands do to goals and loops. Each changes files,
// and then either tells the live runner or commits the change itself.
package control

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"goal/core/event"
	"goal/core/goals"
	"goal/core/lifecycle"
	"goal/core/runner"
	"goal/core/text"
	"goal/core/workspace"
	"goal/core/worktree"
)

// Control acts on one checkout.
type Control struct {
	*workspace.Workspace
	Emit event.Sink
	// Engines names the engines that are built in.
	Engines []string
}

func invalid(format string, args ...any) error {
	return lifecycle.Stopf(lifecycle.Invalid, format, args...)
}

// Pick returns the named goal or loop, or the only goal when name is empty. With
// no goal at all, the only loop will do if orLoop is set.
func Pick(v *workspace.View, name string, orLoop bool) (string, error) {
	known := v.GoalNames()
	if orLoop && (name != "" || len(known) == 0) {
		known = append(known, v.LoopNames()...)
	}
	switch {
	case slices.Contains(known, name):
		return name, nil
	case slices.Contains(v.PresentGoals(), name) && v.Problem(workspace.GoalPath(name)) == nil:
		return "", lifecycle.Stopf(lifecycle.NeedsPerson, "%s was written during a turn, so it is held: `goal accept %[1]s` or `goal reject %[1]s`", name)
	case v.Has(workspace.LoopPath(name)):
		return "", invalid("%s is no goal: `goal stop %[1]s` cancels it, and `goal thread show %[1]s` shows it", name)
	case name != "":
		if problem := errors.Join(v.Problem(workspace.GoalPath(name)), v.Problem(workspace.LoopPath(name))); problem != nil {
			return "", problem
		}
		return "", invalid("there is no goal named %q%s", name, goals.DidYouMean(name, known))
	case len(known) == 1:
		return known[0], nil
	case len(known) > 1:
		return "", invalid("there are several, so put a name after the command: %s", text.List(known))
	case v.Broken() != nil:
		return "", v.Broken()
	}
	return "", invalid("there is no active goal: `goal set \"what you want\"` makes one")
}

func (c Control) pick(name string, orLoop bool) (string, *workspace.View, error) {
	v, err := c.Look()
	if err != nil {
		return "", nil, err
	}
	name, err = Pick(v, name, orLoop)
	return name, v, err
}

// at returns the control of the work tree where a name is worked on.
func (c Control) at(v *workspace.View, name string) (Control, error) {
	g, err := v.Goal(name)
	if g == nil {
		return c, err
	}
	place, err := worktree.Locate(c.Workspace, v, g)
	if err == nil && place.Done {
		err = invalid("%s is done and awaits `goal merge %[1]s`", name)
	}
	c.Workspace = place.Workspace
	return c, err
}

// changeGoal changes a goal that this session may change, wherever it is worked
// on, saves its record and has the change committed.
func (c Control) changeGoal(ctx context.Context, name string, change func(*workspace.View, *workspace.Goal) error) (Control, string, error) {
	name, v, err := c.pick(name, false)
	if err != nil {
		return c, "", err
	}
	there, err := c.at(v, name)
	if err != nil {
		return c, "", err
	}
	if err := there.Update(func(v *workspace.View) error {
		g, err := begun(v, name)
		if err == nil {
			err = v.MayChange(name, g.Record)
		}
		if err == nil {
			err = change(v, g)
		}
		if err != nil {
			return err
		}
		return v.Save(name, g.Record)
	}); err != nil {
		return c, "", err
	}
	return there, name, errors.Join(there.commit(ctx), c.Store.Wake())
}

// begun returns a goal with an id, so that a hand-written one can be told things too.
func begun(v *workspace.View, name string) (*workspace.Goal, error) {
	g, err := v.Goal(name)
	if err == nil && g == nil {
		err = invalid("%s has just ended", name)
	}
	if err != nil || g.Progress.ID != "" {
		return g, err
	}
	if err := v.Adopt(g); err != nil {
		return nil, err
	}
	return v.Goal(name)
}

// commit has what waits committed: by the runner if one is live, or else here.
func (c Control) commit(ctx context.Context) error {
	if err := c.Store.Wake(); err != nil {
		return err
	}
	if err := c.owning(ctx, func(*runner.Owner) error { return nil }); !errors.Is(err, runner.ErrBusy) {
		return err
	}
	return nil
}

// owning runs work with the work tree owned and settled.
func (c Control) owning(ctx context.Context, work func(*runner.Owner) error) error {
	owner, err := runner.Own(ctx, c.Workspace, c.Engines, c.Emit)
	if err != nil {
		return err
	}
	if err = owner.Settle(ctx); err == nil {
		err = work(owner)
	}
	return errors.Join(err, owner.Release())
}

// answerTime is how long a runner gets to interrupt a turn and checkpoint it.
const answerTime = 30 * time.Second

// await polls until done, and reports whether that came within patience.
func await(ctx context.Context, patience time.Duration, done func() bool) bool {
	for deadline := time.Now().Add(patience); !done(); time.Sleep(10 * time.Millisecond) {
		if ctx.Err() != nil || time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// awaitLanding waits until the runner has ended a name's turn and committed its last step.
func (c Control) awaitLanding(ctx context.Context, name string) error {
	if !await(ctx, answerTime, func() bool {
		flight, _ := c.Store.Flight() // An unreadable one is the runner's to report.
		if c.Store.Runner() == nil || flight != nil && flight.Name != name {
			return true
		}
		v, err := c.Look()
		return flight == nil && (err != nil || !slices.Contains(v.Unpublished(), name))
	}) {
		return lifecycle.Stopf(lifecycle.Failed, "the change is saved, but the runner has not answered: it may be in a git hook, and `goal take --force` ends it")
	}
	// The runner may have ended, or died, before it got to the commit.
	return c.commit(ctx)
}

func redact(v *workspace.View, said string) string {
	return strings.TrimSpace(text.Redactor(os.Environ(), v.Defaults.Notify.WebhookEnv)(text.Clean(said)))
}
