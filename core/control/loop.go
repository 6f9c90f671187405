package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/event"
	"goal/core/goals"
	"goal/core/loops"
	"goal/core/pacing"
	"goal/core/state"
	"goal/core/text"
	"goal/core/workspace"
)

// NewLoop is what goal loop, goal schedule or goal remind was given.
type NewLoop struct {
	Name, Thread, Prompt string
	// Changes write the rest of the file.
	Changes []workspace.Change
	Grant   state.Grant
}

// Arm writes, arms and commits a loop. Arming a thread again replaces its
// loop's wakeup and keeps what is left of its budget.
func (c Control) Arm(ctx context.Context, n NewLoop) (*workspace.Loop, error) {
	if err := c.Widen(c.Emit); err != nil {
		return nil, err
	}
	var armed *workspace.Loop
	if err := c.Update(func(v *workspace.View) (err error) {
		armed, err = c.arm(v, n)
		return err
	}); err != nil {
		if thread := cmp.Or(n.Thread, n.Name, config.NameFrom(n.Prompt)); slices.Contains(c.Store.Threads(), thread) {
			err = errors.Join(err, c.Store.ChangeThread(thread, func(t *state.Thread) { t.Append(c.Clock.Now(), state.FromRunner, "Refused: "+err.Error()) }))
		}
		return nil, err
	}
	if err := loops.Tell(c.Workspace, c.Emit, armed, event.Notice, "Armed. "+loops.Outlook(armed, c.Clock.Now())); err != nil {
		return nil, err
	}
	return armed, c.commit(ctx)
}

func (c Control) arm(v *workspace.View, n NewLoop) (*workspace.Loop, error) {
	name := n.name(v)
	if err := cmp.Or(v.Problem(checkpoint.ConfigFile), mayChange(v, name)); err != nil && v.Has(workspace.LoopPath(name)) {
		return nil, err
	}
	if err := config.ValidName(name); err != nil {
		return nil, invalid("%v", err)
	}
	file, changes := workspace.LoopPath(name), []workspace.Change{workspace.SetKey(config.KeyPrompt, config.Text(n.Prompt))}
	old, _ := v.Loop(name) // One that is broken is written anew.
	if old != nil {
		n.Thread = cmp.Or(n.Thread, old.Thread)
		for _, key := range []config.Key{config.KeyKind, config.KeyEvery, config.KeyCron, config.KeyTimezone, config.KeyAt, config.KeyWhen, config.KeyOn, config.KeyPaused} {
			changes = append(changes, workspace.UnsetKey(key))
		}
	}
	if n.Thread != "" && n.Thread != name {
		changes = append(changes, workspace.SetKey(config.KeyThread, config.Text(n.Thread)))
	}
	changes = append(changes, n.Changes...)
	if err := loops.Admit(v, &workspace.Loop{Name: name, Loop: config.Loop{Thread: cmp.Or(n.Thread, name)}}); err != nil {
		return nil, err
	}
	if err := v.Edit(file, changes...); err != nil {
		return nil, err
	}
	l, err := loops.Arm(v, name, c.Clock.Now())
	if err != nil {
		return nil, err
	}
	if old == nil || n.Grant.Mode != "" || n.Grant.Allow != nil {
		l.Grant = n.Grant
	}
	c.handOver(&l.Record)
	return l, v.Save(name, l.Record)
}

// name is the loop to arm again, or a name that nothing else has.
func (n NewLoop) name(v *workspace.View) string {
	if l := loops.OfThread(v, n.Thread); l != nil && n.Name == "" {
		return l.Name
	}
	if chosen := cmp.Or(n.Name, n.Thread); chosen != "" {
		return chosen
	}
	base := config.NameFrom(n.Prompt)
	for name, i := base, 2; ; name, i = fmt.Sprintf("%s-%d", base, i), i+1 {
		// Two reminders with one text are two reminders.
		if l, _ := v.Loop(name); l != nil && l.Prompt == n.Prompt && l.Kind != config.KindReminder ||
			v.OnDisk(workspace.LoopPath(name)) == nil && v.OnDisk(workspace.GoalPath(name)) == nil {
			return name
		}
	}
}

func (c Control) changeLoop(ctx context.Context, name string, change func(*workspace.View, *workspace.Loop) error) error {
	if err := c.Update(func(v *workspace.View) error {
		l, err := v.Loop(name)
		if l == nil {
			return cmp.Or(err, invalid("%s has just ended", name))
		}
		if l.Progress.ID == "" {
			l, err = loops.Arm(v, name, c.Clock.Now())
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
		return v.Save(name, l.Record)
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
	if err := errors.Join(c.emptyInbox(l.Thread), c.Store.Wake(), c.awaitLanding(ctx, name)); err != nil {
		return err
	}
	return loops.Tell(c.Workspace, c.Emit, l, event.Notice, fmt.Sprintf("Stopped %s. Nothing is armed.", name))
}

func (c Control) emptyInbox(thread string) error {
	return c.Store.ChangeThread(thread, func(t *state.Thread) { t.Inbox = nil })
}

// SayInThread passes a message to a thread, and reports whether it awaits an
// answer. A stop word does not: it cancels the thread's loop.
func (c Control) SayInThread(ctx context.Context, thread, message string) (awaits bool, err error) {
	if err := config.ValidName(thread); err != nil {
		return false, invalid("%v", err)
	}
	v, err := c.Look()
	if err != nil {
		return false, err
	}
	l := loops.OfThread(v, thread)
	if l != nil {
		if err := v.MayChange(l.Name, l.Record); err != nil {
			return false, err
		}
	}
	if !pacing.IsStopWord(message) {
		return true, errors.Join(c.Update(func(v *workspace.View) error { return v.Post(thread, message) }), c.Store.Wake())
	}
	if err := c.knownThread(v, thread); err != nil {
		return false, err
	}
	if err := c.Store.ChangeThread(thread, func(t *state.Thread) { t.Append(c.Clock.Now(), state.FromUser, message) }); err != nil {
		return false, err
	}
	if l == nil {
		c.Emit.Notice("Thread %s has no loop to stop.", thread)
		return false, errors.Join(c.emptyInbox(thread), c.Store.Wake())
	}
	return false, c.stop(ctx, l.Name)
}

func (c Control) knownThread(v *workspace.View, thread string) error {
	if known := c.Store.Threads(); !slices.Contains(known, thread) && loops.OfThread(v, thread) == nil {
		return invalid("there is no thread named %q%s", thread, goals.DidYouMean(thread, known))
	}
	return nil
}

// Thread returns what was said in a thread, and its loop if it has one.
func (c Control) Thread(name string) ([]state.Entry, *workspace.Loop, error) {
	v, err := c.Look()
	if err != nil {
		return nil, nil, err
	}
	if err := c.knownThread(v, name); err != nil {
		return nil, nil, err
	}
	thread, err := c.Store.Thread(name)
	return thread.Log, loops.OfThread(v, name), err
}

// ClearThread cancels a thread's loop and forgets its conversation.
func (c Control) ClearThread(ctx context.Context, name string) error {
	_, l, err := c.Thread(name)
	if err == nil && l != nil {
		err = c.stop(ctx, l.Name)
	} else if err == nil {
		err = errors.Join(c.emptyInbox(name), c.Store.Wake(), c.awaitLanding(ctx, name))
	}
	if err != nil {
		return err
	}
	return c.Store.DropThread(name)
}

// PickThread returns the named thread, or the only one for an empty name.
func (c Control) PickThread(name string) (string, error) {
	switch known := c.Store.Threads(); {
	case name != "":
		return name, nil
	case len(known) == 1:
		return known[0], nil
	case len(known) == 0:
		return "", invalid("there is no thread yet: `goal loop` starts one")
	default:
		return "", invalid("there are several threads, so name one: %s", text.List(known))
	}
}
