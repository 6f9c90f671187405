package app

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
	"goal/core/rules"
	"goal/core/text"
	"goal/core/workspace"
)

// NewLoop is what goal loop, goal schedule or goal remind was given.
type NewLoop struct {
	Kind                 config.LoopKind
	Name, Thread, Prompt string
	// Changes write the rest of the file.
	Changes []workspace.Change
	Grant   rules.Grant
	// Wish is whether work is to start at once.
	Wish Wish
	// Sentence is what [App.ReadLoop] understood.
	Sentence config.Sentence
}

// ReadLoop makes a loop, a schedule or a reminder of what a person typed, such as
// "5m check the build" or "weekdays at 9:30 summarise", whole or as arguments.
// A loop at times of day is a schedule.
func (a App) ReadLoop(kind config.LoopKind, pieces ...string) (NewLoop, error) {
	s, err := config.ReadSentence(kind, a.ws.Clock.Now(), pieces...)
	if err != nil {
		return NewLoop{}, invalid("%v", err)
	}
	if s.Text == "" {
		return NewLoop{}, invalid("say what the %s is for, before or after its time", kind)
	}
	n := NewLoop{Kind: kind, Prompt: s.Text, Sentence: s}
	set := func(key config.Key, value config.Value) { n.Changes = append(n.Changes, workspace.SetKey(key, value)) }
	switch {
	case kind == config.KindReminder:
		set(config.KeyAt, config.Time(s.At))
	case s.Cron != "":
		n.Kind = config.KindSchedule
		set(config.KeyCron, config.Text(s.Cron))
	case s.Every > 0:
		if kind == config.KindSchedule {
			set(config.KeyKind, config.Text(string(kind)))
		}
		set(config.KeyEvery, config.Text(config.FormatDuration(s.Every)))
	}
	return n, nil
}

// understood says how a time in words was read. One such as 5m needs no explaining.
func (n NewLoop) understood() string {
	s := n.Sentence
	if !strings.Contains(s.Said, " ") && strings.HasSuffix(s.Meaning, s.Said) {
		return ""
	}
	return fmt.Sprintf("\nRead %q as %s. The text is %q.", s.Said, s.Meaning, text.Line(s.Text, textWidth))
}

// Arm writes, arms and commits a loop, and returns its name. Arming a thread again
// replaces its loop's wakeup and keeps what is left of its budget.
func (a App) Arm(ctx context.Context, n NewLoop) (name string, err error) {
	if err := a.ws.Widen(a.emit); err != nil {
		return "", err
	}
	if err := a.readyForLoop(ctx, n); err != nil {
		return "", err
	}
	err = a.ws.Update(func(tx *workspace.Tx) error {
		name = n.name(tx.View)
		l, err := a.arm(tx, name, n)
		if err == nil {
			return tx.Tell(l, a.emit, event.Notice, "Armed. "+l.Outlook(a.ws.Clock.Now())+n.understood()+granted(l.Grant))
		}
		if thread := cmp.Or(n.Thread, name); slices.Contains(a.ws.Store.Threads(), thread) {
			return errors.Join(err, tx.Keep(thread, workspace.FromRunner, "Refused: "+err.Error()))
		}
		return err
	})
	if err != nil {
		return "", err
	}
	return name, a.commit(ctx)
}

// granted names the access that a loop has, which arming it again may have kept.
func granted(g rules.Grant) string {
	var parts []string
	if g.Mode != "" {
		parts = append(parts, fmt.Sprintf("runs in %s mode", g.Mode))
	}
	if len(g.Allow) > 0 {
		parts = append(parts, "may run `"+strings.Join(g.Allow, "`, `")+"`")
	}
	if g.Overage != nil && *g.Overage {
		parts = append(parts, "may pay for overage")
	}
	if parts == nil {
		return ""
	}
	return "\nIn this checkout it " + strings.Join(parts, " and ") + "."
}

func (a App) arm(tx *workspace.Tx, name string, n NewLoop) (*workspace.Loop, error) {
	if err := config.ValidName(name); err != nil {
		return nil, invalid("%v", err)
	}
	file := workspace.LoopPath(name)
	again := tx.Has(file)
	if err := tx.Problem(checkpoint.ConfigFile); err != nil {
		return nil, err
	}
	if err := tx.MayChange(name); err != nil && again {
		return nil, err
	}
	if old, _ := tx.Loop(name); old != nil { // One that is broken is written anew.
		if old.IsReminder() != (n.Kind == config.KindReminder) {
			return nil, invalid("%s is a %s: `goal stop %[1]s` first, or choose another --name", name, old.Loop.Kind)
		}
		n.Thread = cmp.Or(n.Thread, old.Thread())
	}
	n.Thread = cmp.Or(n.Thread, name)
	if err := tx.Admit(name, config.Loop{Kind: n.Kind, Thread: n.Thread}); err != nil {
		return nil, err
	}
	if err := tx.Edit(file, n.changes(name, again)...); err != nil {
		if fault := new(config.Error); errors.As(err, &fault) && fault.File == file && !again {
			return nil, invalid("%s", fault.Message) // The file that it would point to was never written.
		}
		return nil, err
	}
	l, err := tx.Loop(name)
	if err != nil {
		return nil, err
	}
	if err := tx.Arm(l, !again || l.Progress.ID == "", n.Grant); err != nil {
		return nil, err
	}
	return l, errors.Join(a.handOver(tx, &l.State), forgetTrouble(tx, l))
}

func (n NewLoop) changes(name string, again bool) []workspace.Change {
	changes := []workspace.Change{workspace.SetKey(config.KeyPrompt, config.Text(n.Prompt))}
	if again {
		for _, key := range []config.Key{
			config.KeyKind, config.KeyEvery, config.KeyCron, config.KeyTimezone, config.KeyAt,
			config.KeyWhen, config.KeyOn, config.KeyPaused, config.KeyThread,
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
	if l := v.LoopOf(n.Thread); l != nil && !l.IsReminder() {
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
		repeated := l != nil && n.Thread == "" && l.Loop.Prompt == n.Prompt && l.Loop.Kind == n.Kind && !l.IsReminder()
		free := v.OnDisk(workspace.LoopPath(name)) == nil && v.OnDisk(workspace.GoalPath(name)) == nil
		if repeated || free {
			return name
		}
	}
}

// forgetTrouble is for a loop that a person has just seen to.
func forgetTrouble(tx *workspace.Tx, l *workspace.Loop) error {
	if l.IsReminder() {
		return nil
	}
	return tx.ChangeThread(l.Thread(), func(t *workspace.Thread) { t.Trouble = "" })
}

// changeLoop changes a loop that this session may change, and has the change committed.
func (a App) changeLoop(ctx context.Context, name string, change func(*workspace.Tx, *workspace.Loop) error) error {
	err := a.ws.Update(func(tx *workspace.Tx) error {
		l, err := tx.Loop(name)
		if l == nil {
			return cmp.Or(err, invalid("%s has just ended", name))
		}
		if err == nil && l.Progress.ID == "" {
			err = tx.Arm(l, true, rules.Grant{})
		}
		if err := cmp.Or(err, tx.MayChange(name)); err != nil {
			return err
		}
		if err := change(tx, l); err != nil {
			return err
		}
		return forgetTrouble(tx, l)
	})
	if err != nil {
		return err
	}
	return a.commit(ctx)
}

func (a App) resumeLoop(ctx context.Context, name string) error {
	return a.changeLoop(ctx, name, func(tx *workspace.Tx, l *workspace.Loop) error {
		if err := tx.Admit(name, l.Loop); err != nil {
			return err
		}
		return errors.Join(tx.Do(&l.State, a.emit, rules.Resume{}), tx.AcceptBranch(name))
	})
}

// Stop cancels a loop, the only one for an empty name, or all of them. A goal is paused, which loses nothing.
func (a App) Stop(ctx context.Context, name string, all bool) error {
	v, err := a.ws.Look()
	if err != nil {
		return err
	}
	names := v.LoopNames()
	switch {
	case all, name == "" && len(names) == 1:
	case slices.Contains(names, name), name != "" && v.OnDisk(workspace.LoopPath(name)) != nil:
		names = []string{name}
	case v.Has(workspace.GoalPath(name)), name == "" && len(names) == 0 && len(v.GoalNames()) > 0:
		if name, err = a.Pause(ctx, name, false); err == nil {
			a.emit.Notice("Paused %s. `goal resume` carries on, and `goal clear` ends it for good.", name)
		}
		return err
	case name == "" && len(names) > 1:
		return invalid("there are several loops, so name one or add --all: `goal list` shows them")
	case name != "":
		known := slices.Concat(names, v.GoalNames())
		return invalid("there is no goal or loop named %q%s", name, config.DidYouMean(name, known))
	}
	if len(names) == 0 {
		a.emit.Notice("No loop is armed.")
	}
	for _, name := range names {
		err = errors.Join(err, a.stop(ctx, name))
	}
	if name == "" && len(v.GoalNames()) > 0 {
		a.emit.Notice("Goals are not stopped by this. `goal pause` stops one.")
	}
	return err
}

func (a App) stop(ctx context.Context, name string) error {
	l := &workspace.Loop{State: rules.State{Name: name, Loop: config.Loop{Kind: config.KindLoop, Thread: name}}}
	err := a.ws.Update(func(tx *workspace.Tx) error {
		// One that is broken can be stopped too.
		if armed, _ := tx.Loop(name); armed != nil {
			l = armed
		}
		l.Record, _ = tx.Record(name)
		if err := tx.MayChange(name); err != nil {
			return err
		}
		return tx.Do(&l.State, a.emit, rules.Clear{})
	})
	if err != nil {
		return err
	}
	// The loop is stopped even if the runner is slow to answer.
	err = errors.Join(a.silence(ctx, l.Thread(), name), a.ws.Store.DropListing(name))
	return errors.Join(err, a.ws.Update(func(tx *workspace.Tx) error {
		return tx.Tell(l, a.emit, event.Notice, fmt.Sprintf("Stopped %s. Its wakeup is cancelled.", name))
	}))
}
