package work

import (
	"errors"
	"fmt"
	"strings"

	"goal/core/event"
	"goal/core/rules"
	"goal/core/text"
	"goal/core/turn"
	"goal/core/workspace"
)

// Conclude decides what follows the tick.
func (k *tick) Conclude(tx *workspace.Tx, t *turn.Turn) (err error) {
	if k.current(tx.View) == nil {
		return nil
	}
	ended := rules.TickEnded{Attempt: t.Attempt, Fired: k.fired, Seen: k.loop.Progress.Loop.Seen, Now: k.loops.now()}
	_, k.concluded, err = k.apply(tx, ended)
	return err
}

// Settle keeps and tells what came of the tick. The tick is still in flight, so
// a command that stops the loop or clears its thread has the last word.
func (k *tick) Settle(tx *workspace.Tx, t *turn.Turn) error {
	w, l := k.loops, k.current(tx.View)
	if err := errors.Join(w.keepReply(tx, k.loop.Thread(), t), k.nameUncommitted(tx)); err != nil || l == nil {
		return err
	}
	if len(l.Loop.On) > 0 && t.Whole() && l.Progress.Loop.Same(k.fired) {
		if err := k.passOverOwnEdits(tx, l); err != nil {
			return err
		}
	}
	if why := k.concluded.Ending; why != "" {
		if t.Refused {
			k.stop = &rules.Stop{
				Reason: rules.NeedsPerson,
				Text:   "It has ended, but a git hook refused its last work",
				Next:   "commit that yourself; it is on disk",
			}
		}
		return w.end(tx, l, why)
	}
	if stop := k.concluded.Stop; stop != nil {
		k.stop = stop
		return tx.Keep(l.Thread(), workspace.FromRunner, fmt.Sprintf("%v\n%s.", stop, stop.Next))
	}

	if err := k.keepFinding(tx, t.Reported(), k.announce(t)); err != nil {
		return err
	}
	if why := spent(l); why != "" {
		return w.end(tx, l, why)
	}
	outlook := l.Outlook(w.now())
	if !w.stays() && !l.Loop.Paused {
		outlook += " " + workspace.Unattended
	}
	return tx.Tell(l, w.Pipeline.Emit, event.Notice, outlook)
}

// announce shows what the tick found, as news unless the tick was quiet, and reports which.
func (k *tick) announce(t *turn.Turn) (isNews bool) {
	l := k.loop
	kind, said := event.Notice, t.Reported()
	triggered := k.seen != "" && l.Progress.Loop.Runs > 0
	switch {
	case t.BrokeDown(), t.Ending == rules.TimedOut:
		kind = event.News
		said = fmt.Sprintf("The tick failed, and the %s goes on. `goal thread show %s` says why.", l.Loop.Kind, l.Thread())
		if !k.loops.stays() {
			k.stop = rules.Stopf(rules.Failed, "%s", said)
			return true
		}
	case t.Changed, triggered:
		kind = event.News
	}
	if said != "" {
		k.loops.Pipeline.Emit(event.Event{Kind: kind, Name: l.Name, Text: said})
	}
	return kind == event.News
}

// keepReply adds what came of a turn to its thread.
func (w *Loops) keepReply(tx *workspace.Tx, name string, t *turn.Turn) error {
	return tx.ChangeThread(name, func(thread *workspace.Thread) {
		now := w.now()
		thread.Engine = t.Message.Engine
		thread.Trouble = ""
		if said := strings.TrimSpace(t.Summary); said != "" {
			thread.Append(now, workspace.FromAgent, said)
		}
		if len(t.Denied) > 0 {
			thread.Append(now, workspace.FromRunner, fmt.Sprintf("Denied: %s.", text.List(t.Denied)))
		}
		if t.BrokeDown() {
			thread.Append(now, workspace.FromRunner, fmt.Sprintf("The agent failed: %v", t.Cause))
		} else if !t.Whole() {
			thread.Append(now, workspace.FromRunner, fmt.Sprintf("The agent was interrupted: %v.", t.Cause))
		}
	})
}
