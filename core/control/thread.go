package control

import (
	"context"
	"errors"
	"slices"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/goals"
	"goal/core/loops"
	"goal/core/pacing"
	"goal/core/state"
	"goal/core/text"
	"goal/core/workspace"
)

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
		return true, c.post(ctx, v, l, thread, message)
	}
	if err := c.knownThread(v, thread); err != nil {
		return false, err
	}
	if l != nil && l.Kind == config.KindReminder {
		return false, c.stop(ctx, l.Name)
	}
	if err := c.Store.ChangeThread(thread, func(t *state.Thread) { t.Append(c.Clock.Now(), state.FromUser, message) }); err != nil {
		return false, err
	}
	if l == nil {
		c.Emit.Notice("Thread %s has no loop to stop.", thread)
		return false, c.silence(ctx, thread, thread)
	}
	return false, c.stop(ctx, l.Name)
}

// post leaves a message in a thread, whose loop is l if it has one. An answer to
// the question that paused the loop lets that go on.
func (c Control) post(ctx context.Context, v *workspace.View, l *workspace.Loop, thread, message string) error {
	namesake, _ := v.Loop(thread) // One that is broken is reported by itself.
	switch {
	case l != nil && l.Kind == config.KindReminder:
		return invalid("%s is a reminder, which has no agent to speak to", l.Name)
	case l == nil && v.Has(workspace.GoalPath(thread)):
		return invalid("%s is a goal, not a thread: `goal say --name %[1]s TEXT` speaks to it", thread)
	case l == nil && namesake != nil:
		return invalid("%s is a loop whose thread is %s: `goal say --thread %[2]s TEXT` speaks in that", thread, namesake.Thread)
	case l == nil && !slices.Contains(c.Store.Threads(), thread):
		c.Emit.Notice("Thread %s is new.", thread)
	}
	if err := c.Update(func(v *workspace.View) error { return v.Post(thread, redact(v, message)) }); err != nil {
		return err
	}
	if l == nil || !l.Paused || l.Progress.Blocked == "" {
		return c.Store.Wake()
	}
	c.Emit.Notice("That answers the agent's question, so %s carries on.", l.Name)
	return c.changeLoop(ctx, l.Name, func(v *workspace.View, l *workspace.Loop) error {
		if err := loops.Admit(v, l); err != nil {
			return err
		}
		v.Note(l.Name, checkpoint.StepEdit, "resume "+l.Name, "")
		return unpause(v, workspace.LoopPath(l.Name))
	})
}

// silence drops what a thread's agent has yet to be told, and waits until the
// turn that runs under a name has ended.
func (c Control) silence(ctx context.Context, thread, name string) error {
	var err error
	if slices.Contains(c.Store.Threads(), thread) {
		err = c.Store.ChangeThread(thread, func(t *state.Thread) { t.Inbox, t.Trouble = nil, "" })
	}
	return errors.Join(err, c.Store.Wake(), c.awaitLanding(ctx, name))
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
	log, err := c.Store.ThreadLog(name)
	return log, loops.OfThread(v, name), err
}

// ClearThread cancels a thread's loop and forgets its conversation.
func (c Control) ClearThread(ctx context.Context, name string) error {
	_, l, err := c.Thread(name)
	if err == nil && l != nil {
		err = c.stop(ctx, l.Name)
	} else if err == nil {
		err = c.silence(ctx, name, name)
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
