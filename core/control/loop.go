package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/event"
	"goal/core/goals"
	"goal/core/loops"
	"goal/core/state"
	"goal/core/workspace"
)

// NewLoop is what goal loop, goal schedule or goal remind was given.
type NewLoop struct {
	Kind                 config.LoopKind
	Name, Thread, Prompt string
	// Changes write the rest of the file.
	Changes []workspace.Change
	Grant   state.Grant
}

// Arm writes, arms and commits a loop. Arming a thread again replaces its
// loop's wakeup and keeps what is left of its budget.
func (c Control) Arm(ctx context.Context, n NewLoop) (armed *workspace.Loop, err error) {
	if err := c.Widen(c.Emit); err != nil {
		return nil, err
	}
	if err := c.Update(func(v *workspace.View) (err error) {
		name := n.name(v)
		if armed, err = c.arm(v, name, n); err != nil {
			return errors.Join(err, c.keepRefusal(cmp.Or(n.Thread, name), err))
		}
		return loops.Tell(c.Workspace, c.Emit, armed, event.Notice, "Armed. "+loops.Outlook(armed, c.Clock.Now())+granted(armed.Grant))
	}); err != nil {
		return nil, err
	}
	return armed, c.commit(ctx)
}

func (c Control) keepRefusal(thread string, refusal error) error {
	if !slices.Contains(c.Store.Threads(), thread) {
		return nil
	}
	return c.Store.ChangeThreadLocked(thread, func(t *state.Thread) { t.Append(c.Clock.Now(), state.FromRunner, "Refused: "+refusal.Error()) })
}

// granted names the access that a loop has, which arming it again may have kept.
func granted(g state.Grant) string {
	var parts []string
	if g.Mode != "" {
		parts = append(parts, fmt.Sprintf("runs in %s mode", g.Mode))
	}
	if len(g.Allow) > 0 {
		parts = append(parts, "may run `"+strings.Join(g.Allow, "`, `")+"`")
	}
	if parts == nil {
		return ""
	}
	return "\nIn this checkout it " + strings.Join(parts, " and ") + "."
}

func (c Control) arm(v *workspace.View, name string, n NewLoop) (*workspace.Loop, error) {
	if err := config.ValidName(name); err != nil {
		return nil, invalid("%v", err)
	}
	file := workspace.LoopPath(name)
	again := v.Has(file)
	if err := v.Problem(checkpoint.ConfigFile); err != nil {
		return nil, err
	}
	if err := mayChange(v, name); err != nil && again {
		return nil, err
	}
	if old, _ := v.Loop(name); old != nil { // One that is broken is written anew.
		if (old.Kind == config.KindReminder) != (n.Kind == config.KindReminder) {
			return nil, invalid("%s is a %s: `goal stop %[1]s` first, or choose another --name", name, old.Kind)
		}
		n.Thread = cmp.Or(n.Thread, old.Thread)
	}
	n.Thread = cmp.Or(n.Thread, name)
	if err := loops.Admit(v, &workspace.Loop{Name: name, Loop: config.Loop{Kind: n.Kind, Thread: n.Thread}}); err != nil {
		return nil, err
	}
	if err := v.Edit(file, n.changes(name, again)...); err != nil {
		if fault := new(config.Error); errors.As(err, &fault) && fault.File == file && !again {
			return nil, invalid("%s", fault.Message) // The file that it would point to was never written.
		}
		return nil, err
	}
	l, err := v.Loop(name)
	if err != nil {
		return nil, err
	}
	if !again {
		l.Progress.ID = "" // Neither the budget nor the access of an earlier loop of this name is its own.
	}
	if err := loops.Arm(v, l, c.Clock.Now()); err != nil {
		return nil, err
	}
	if l.Grant.Mode = cmp.Or(n.Grant.Mode, l.Grant.Mode); len(n.Grant.Allow) > 0 {
		l.Grant.Allow = n.Grant.Allow
	}
	c.handOver(&l.Record)
	return l, errors.Join(v.Save(name, l.Record), c.forgetTrouble(l))
}

func (n NewLoop) changes(name string, again bool) []workspace.Change {
	changes := []workspace.Change{workspace.SetKey(config.KeyPrompt, config.Text(n.Prompt))}
	if again {
		for _, key := range []config.Key{
			config.KeyKind, config.KeyEvery, config.KeyCron, config.KeyTimezone, config.KeyAt, config.KeyWhen, config.KeyOn, config.KeyPaused, config.KeyThread,
		} {
			changes = append(changes, workspace.UnsetKey(key))
		}
	}
	if n.Thread != name {
		changes = append(changes, workspace.SetKey(config.KeyThread, config.Text(n.Thread)))
	}
	return append(changes, n.Changes...)
}

// name is the loop to arm again, or a name that nothing else has.
func (n NewLoop) name(v *workspace.View) string {
	if n.Name != "" {
		return n.Name
	}
	if l := loops.OfThread(v, n.Thread); l != nil && l.Kind != config.KindReminder {
		return l.Name
	}
	base := cmp.Or(n.Thread, config.NameFrom(n.Prompt))
	for name, i := base, 2; ; name, i = fmt.Sprintf("%s-%d", base, i), i+1 {
		// Two reminders with one text are two reminders.
		l, _ := v.Loop(name)
		// A finished goal's record is what releases those that come after it.
		if record, _ := v.Record(name); record.Progress.Outcome != nil && record.Progress.Loop == nil {
			continue
		}
		if repeated := l != nil && n.Thread == "" && l.Prompt == n.Prompt && l.Kind == n.Kind && l.Kind != config.KindReminder; repeated ||
			v.OnDisk(workspace.LoopPath(name)) == nil && v.OnDisk(workspace.GoalPath(name)) == nil {
			return name
		}
	}
}

// forgetTrouble is for a loop that a person has just seen to. Call it with the store locked.
func (c Control) forgetTrouble(l *workspace.Loop) error {
	if l.Kind == config.KindReminder {
		return nil
	}
	return c.Store.ChangeThreadLocked(l.Thread, func(t *state.Thread) { t.Trouble = "" })
}

func (c Control) changeLoop(ctx context.Context, name string, change func(*workspace.View, *workspace.Loop) error) error {
	if err := c.Update(func(v *workspace.View) error {
		l, err := v.Loop(name)
		if l == nil {
			return cmp.Or(err, invalid("%s has just ended", name))
		}
		if err == nil && l.Progress.ID == "" {
			err = loops.Arm(v, l, c.Clock.Now())
		}
		if err == nil {
			err = v.MayChange(name, l.Record)
		}
		if err == nil {
			err = change(v, l)
		}
		if err != nil {
			return err
		}
		l.Progress.Blocked = "" // Whatever the agent asked, a person has decided.
		return errors.Join(v.Save(name, l.Record), c.forgetTrouble(l))
	}); err != nil {
		return err
	}
	return c.commit(ctx)
}

// Stop cancels a loop, the only one for an empty name, or all of them.
func (c Control) Stop(ctx context.Context, name string, all bool) error {
	v, err := c.Look()
	if err != nil {
		return err
	}
	names := v.LoopNames()
	switch {
	case all, name == "" && len(names) == 1:
	case slices.Contains(names, name), name != "" && v.OnDisk(workspace.LoopPath(name)) != nil:
		names = []string{name}
	case v.Has(workspace.GoalPath(name)), name == "" && len(names) == 0 && len(v.GoalNames()) > 0:
		return invalid("stop is for loops: `goal pause` stops a goal for now, and `goal clear` for good")
	case name == "" && len(names) > 1:
		return invalid("there are several loops, so name one or add --all: `goal list` shows them")
	case name != "":
		return invalid("there is no loop named %q%s", name, goals.DidYouMean(name, names))
	}
	if len(names) == 0 {
		c.Emit.Notice("No loop is armed.")
	}
	for _, name := range names {
		err = errors.Join(err, c.stop(ctx, name))
	}
	return err
}

func (c Control) stop(ctx context.Context, name string) error {
	l := &workspace.Loop{Name: name, Loop: config.Loop{Kind: config.KindLoop, Thread: name}}
	if err := c.Update(func(v *workspace.View) error {
		if armed, _ := v.Loop(name); armed != nil { // One that is broken can be stopped too.
			l = armed
		}
		if err := v.MayChange(name, l.Record); err != nil {
			return err
		}
		_, err := v.End(workspace.LoopPath(name), checkpoint.StepClear, fmt.Sprintf("stop %s %s", l.Kind, name), "")
		return err
	}); err != nil {
		return err
	}
	// The loop is stopped even if the runner is slow to answer.
	return errors.Join(c.silence(ctx, l.Thread, name), c.Store.DropListing(name), c.Store.Locked(func() error {
		return loops.Tell(c.Workspace, c.Emit, l, event.Notice, fmt.Sprintf("Stopped %s. Its wakeup is cancelled.", name))
	}))
}
