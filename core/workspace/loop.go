package workspace

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"goal/core/config"
	"goal/core/event"
	"goal/core/pacing"
	"goal/core/rules"
	"goal/core/text"
)

// Loop is a loop, schedule or reminder as it is in force.
type Loop struct {
	rules.State
	// Deleted is set when its file vanished during a turn.
	Deleted bool
}

// Loop returns a loop, or nil when none of that name is in force. Its thread and
// Progress.Loop are always set.
func (v *View) Loop(name string) (*Loop, error) {
	file := LoopPath(name)
	if !v.Has(file) {
		return nil, nil // A loop may end at any moment; that is no error.
	}
	parsed, err := v.Defaults.ParseLoop(v.accepted(file))
	if err != nil {
		return nil, err
	}
	parsed.Thread = cmp.Or(parsed.Thread, name)
	record, err := v.Record(name)
	l := &Loop{State: rules.State{Name: name, Loop: parsed, Record: record.Live()}, Deleted: v.OnDisk(file) == nil}
	if l.Progress.Loop == nil {
		l.Progress.Loop = &rules.Loop{}
	}
	l.Loop.Paused = l.Loop.Paused || l.EndedElsewhere()
	return l, err
}

// IsReminder reports whether it only gives a notice, and so has no conversation.
func (l *Loop) IsReminder() bool { return l.Loop.Kind == config.KindReminder }

// TicksLeft counts the ticks to come, of which a loop's first run is not one.
func (l *Loop) TicksLeft() int {
	return min(pacing.Left(l.Loop, l.Progress.Loop.State), max(l.Loop.Ticks, 1))
}

// Unattended follows an outlook when no runner will be alive for the next tick.
const Unattended = "No runner will be alive for it: start `goal run --watch`, or have cron call `goal run`."

// Outlook says, from what is saved, when a loop ticks next and how to stop it.
func (l *Loop) Outlook(now time.Time) string {
	if l.Loop.Paused {
		return fmt.Sprintf("%s is paused. `goal resume %[1]s` carries on.", l.Name)
	}
	next, due := "", pacing.Due(l.Loop, l.Progress.Loop.State, now)
	switch {
	case l.IsReminder():
		return fmt.Sprintf("Reminder %s is due at %s. `goal stop %[1]s` cancels it.", l.Name, event.Moment(l.Loop.At, now))
	case due.After(now):
		next = ", next at " + event.Moment(due, now)
	case !due.IsZero():
		next = ", due now"
	}
	pace := pacing.Describe(l.Loop)
	if l.Loop.Cron != nil {
		pace = "on " + pace
	}
	left := text.Count(l.TicksLeft(), "tick")
	return fmt.Sprintf("%s runs %s%s, with %s left. %s`goal stop %[1]s` cancels it.",
		l.Name, pace, next, left, l.spending())
}

// spending is a sentence on what a loop has cost, if its engine has said.
func (l *Loop) spending() string {
	used, limits := l.Progress.Counters, l.Loop.Limits
	switch {
	case limits.MaxCost > 0:
		return fmt.Sprintf("It has cost $%.2f of $%.2f. ", used.Cost, limits.MaxCost)
	case limits.MaxTokens > 0:
		return fmt.Sprintf("It has used %d of %d tokens. ", used.Tokens, limits.MaxTokens)
	case used.Cost > 0:
		return fmt.Sprintf("It has cost $%.2f. ", used.Cost)
	case used.Tokens > 0:
		return fmt.Sprintf("It has used %d tokens. ", used.Tokens)
	}
	return ""
}

// Tell gives a notice about a loop, and keeps it in the loop's thread.
func (tx *Tx) Tell(l *Loop, emit event.Sink, kind event.Kind, notice string) error {
	emit(event.Event{Kind: kind, Name: l.Name, Text: notice})
	if l.IsReminder() {
		return nil
	}
	return tx.Keep(l.Thread(), FromRunner, notice)
}

// loops lists those that can be read, the ones that were armed first at the front.
func (v *View) loops() (all []*Loop) {
	for _, name := range v.LoopNames() {
		if l, err := v.Loop(name); err == nil { // A broken loop is reported by itself.
			all = append(all, l)
		}
	}
	slices.SortStableFunc(all, func(a, b *Loop) int {
		if a.Progress.ID == "" || b.Progress.ID == "" {
			return cmp.Compare(b.Progress.ID, a.Progress.ID)
		}
		return a.Progress.Started.Compare(b.Progress.Started)
	})
	return all
}

// LoopOf returns the loop of a thread, or nil.
func (v *View) LoopOf(thread string) *Loop {
	for _, l := range v.loops() {
		if l.Thread() == thread {
			return l
		}
	}
	return nil
}

// Admit refuses a loop that would be one too many, in the checkout or in its thread.
func (v *View) Admit(name string, loop config.Loop) error {
	var others []rules.State
	for _, other := range v.loops() {
		if other.Name != name {
			others = append(others, other.State)
		}
	}
	return rules.Admit(loop, others, v.Defaults.Loops)
}

// Surplus says, by name, why a loop whose file is in force may not tick. Those
// that were armed first keep their places.
func (v *View) Surplus() map[string]error {
	refused := map[string]error{}
	var admitted []rules.State
	for _, l := range v.loops() {
		if err := rules.Admit(l.Loop, admitted, v.Defaults.Loops); err != nil {
			refused[l.Name] = err
		} else {
			admitted = append(admitted, l.State)
		}
	}
	return refused
}
