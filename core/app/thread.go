package app

import (
	"context"
	"errors"
	"slices"

	"goal/core/config"
	"goal/core/pacing"
	"goal/core/text"
	"goal/core/workspace"
)

// SayInThread passes a message to a thread. A stop word awaits no answer: it cancels the thread's loop.
func (a App) SayInThread(ctx context.Context, thread, message string) (Said, error) {
	awaited, err := a.sayInThread(ctx, thread, message)
	return Said{Thread: thread, Awaited: awaited}, err
}

func (a App) sayInThread(ctx context.Context, thread, message string) (awaited bool, err error) {
	if err := config.ValidName(thread); err != nil {
		return false, invalid("%v", err)
	}
	v, err := a.ws.Look()
	if err != nil {
		return false, err
	}
	l := v.LoopOf(thread)
	if l != nil {
		if err := v.MayChange(l.Name); err != nil {
			return false, err
		}
	}
	if !pacing.IsStopWord(message) {
		return true, a.post(ctx, v, l, thread, message)
	}
	if err := a.knownThread(v, thread); err != nil {
		return false, err
	}
	if l != nil && l.IsReminder() {
		return false, a.stop(ctx, l.Name)
	}
	if err := a.ws.Store.ChangeThread(thread, func(t *workspace.Thread) {
		t.Append(a.ws.Clock.Now(), workspace.FromUser, message)
	}); err != nil {
		return false, err
	}
	if l == nil {
		a.emit.Notice("Thread %s has no loop to stop.", thread)
		return false, a.silence(ctx, thread, thread)
	}
	return false, a.stop(ctx, l.Name)
}

// post leaves a message in a thread, whose loop is l if it has one. An answer to
// the question that paused the loop lets that go on.
func (a App) post(ctx context.Context, v *workspace.View, l *workspace.Loop, thread, message string) error {
	namesake, _ := v.Loop(thread) // One that is broken is reported by itself.
	switch {
	case l != nil && l.IsReminder():
		return invalid("%s is a reminder, which has no agent to speak to", l.Name)
	case l == nil && v.Has(workspace.GoalPath(thread)):
		return invalid("%s is a goal, not a thread: `goal say --name %[1]s TEXT` speaks to it", thread)
	case l == nil && namesake != nil:
		return invalid("%s is a loop whose thread is %s: `goal say --thread %[2]s TEXT` speaks in that",
			thread, namesake.Thread())
	case l == nil && !slices.Contains(a.ws.Store.Threads(), thread):
		a.emit.Notice("Thread %s is new.", thread)
	}
	if err := a.ws.Update(func(tx *workspace.Tx) error { return tx.Post(thread, redact(v, message)) }); err != nil {
		return err
	}
	if l == nil || !l.Loop.Paused || l.Progress.Blocked == "" {
		return a.ws.Store.Wake()
	}
	a.emit.Notice("That answers the agent's question, so %s carries on.", l.Name)
	return a.resumeLoop(ctx, l.Name)
}

// silence drops what a thread's agent has yet to be told, and waits until the
// turn that runs under a name has ended.
func (a App) silence(ctx context.Context, thread, name string) error {
	var err error
	if slices.Contains(a.ws.Store.Threads(), thread) {
		err = a.ws.Store.ChangeThread(thread, func(t *workspace.Thread) { t.Inbox, t.Trouble = nil, "" })
	}
	return errors.Join(err, a.ws.Store.Wake(), a.awaitLanding(ctx, name))
}

func (a App) knownThread(v *workspace.View, thread string) error {
	if known := a.ws.Store.Threads(); !slices.Contains(known, thread) && v.LoopOf(thread) == nil {
		return invalid("there is no thread named %q%s", thread, config.DidYouMean(thread, known))
	}
	return nil
}

// loopOf returns the loop of a thread that is known, or nil if it has none.
func (a App) loopOf(thread string) (*workspace.Loop, error) {
	v, err := a.ws.Look()
	if err != nil {
		return nil, err
	}
	return v.LoopOf(thread), a.knownThread(v, thread)
}

// Thread is what was said in a thread, and what is armed there.
type Thread struct {
	Entries []workspace.Entry
	// Outlook says when its loop ticks next. It is empty when it has none.
	Outlook string
	// Unattended is set when no runner will be alive for that tick.
	Unattended bool
}

// Thread describes a thread.
func (a App) Thread(name string) (thread Thread, err error) {
	l, err := a.loopOf(name)
	if err != nil {
		return thread, err
	}
	if l != nil {
		live := a.ws.Store.Runner()
		thread.Outlook = l.Outlook(a.ws.Clock.Now())
		thread.Unattended = !l.Loop.Paused && (!live.Covers(l.Name) || !live.Watch)
	}
	thread.Entries, err = a.ws.Store.ThreadLog(name)
	return thread, err
}

// ClearThread cancels a thread's loop and forgets its conversation.
func (a App) ClearThread(ctx context.Context, name string) error {
	l, err := a.loopOf(name)
	if err == nil && l != nil {
		err = a.stop(ctx, l.Name)
	} else if err == nil {
		err = a.silence(ctx, name, name)
	}
	if err != nil {
		return err
	}
	return a.ws.Store.DropThread(name)
}

// PickThread returns the named thread, or the only one for an empty name.
func (a App) PickThread(name string) (string, error) {
	switch known := a.ws.Store.Threads(); {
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
