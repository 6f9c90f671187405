package loops

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/event"
	"goal/core/lifecycle"
	"goal/core/pacing"
	"goal/core/progress"
	"goal/core/state"
	"goal/core/text"
	"goal/core/turn"
	"goal/core/workspace"
	"goal/plugins"
)

// deniedTicks in a row pause a loop.
const deniedTicks = 2

// reported is the part of what an agent said that may be committed. Without a
// report its last words may be raw output.
func reported(t *turn.Turn) string {
	if t.Report == nil {
		return ""
	}
	return strings.TrimSpace(t.Report.Summary)
}

// Conclude decides what follows the tick.
func (k *tick) Conclude(v *workspace.View, record *state.Record, t *turn.Turn) error {
	loop, now := record.Progress.Loop, k.w.Clock.Now()
	// What the tick asks for does not bind a loop that has been armed again.
	if k.current(v) == nil || loop == nil || !loop.Same(k.fired) {
		return nil
	}
	if t.Report != nil && t.Report.Notes != "" {
		record.Progress.Notes = progress.Prose(t.Report.Notes)
	}
	loop.State = pacing.Finish(k.loop.Loop, loop.State, now)
	selfPaced := pacing.SelfPaced(k.loop.Loop)
	if selfPaced {
		loop.State = pacing.Wake(loop.State, now, afterCut)
	}
	switch {
	case t.Derailed != "":
		k.pausing = t.Derailed + "."
	case !t.Whole():
		loop.Seen = k.loop.Progress.Loop.Seen // The change has yet to be dealt with.
	case t.Says(plugins.StatusDone), t.Wakeup != nil && t.Wakeup.Stop:
		k.ending = cmp.Or(reported(t), "The agent ended it.")
	case t.Says(plugins.StatusBlocked):
		k.pausing = "the agent asks: " + cmp.Or(reported(t), "(it gave no question)")
		record.Progress.Blocked = progress.Prose(k.pausing)
	case !selfPaced:
	case t.Wakeup != nil:
		loop.State = pacing.Wake(loop.State, now, t.Wakeup.Delay)
	case t.Says(plugins.StatusWait):
		// The bound only keeps the product from overflowing.
		loop.State = pacing.Wake(loop.State, now, time.Duration(min(t.Report.WaitSeconds, 1e6))*time.Second)
	default:
		k.ending = "The agent asked for no wakeup, so nothing is armed."
		if said := reported(t); said != "" {
			k.ending += " It last said: " + said
		}
	}
	if k.countDenials(loop, t); k.pausing == "" || k.ending != "" {
		return nil
	}
	v.Note(k.loop.Name, checkpoint.StepEdit, "pause "+k.loop.Name, "")
	return v.Edit(workspace.LoopPath(k.loop.Name), workspace.SetKey(config.KeyPaused, config.Bool(true)))
}

func (k *tick) countDenials(loop *progress.Loop, t *turn.Turn) {
	if len(t.Denied) > 0 {
		loop.Denials++
	} else if t.Whole() {
		loop.Denials = 0
	}
	if loop.Denials >= deniedTicks {
		loop.Denials = 0
		k.pausing = fmt.Sprintf("tools were denied in %d ticks running (%s). To permit them, give `goal %s` again with --name %s and --allow 'COMMAND' or a wider --mode.",
			deniedTicks, text.List(t.Denied), k.loop.Kind, k.loop.Name)
	}
}

// Settle keeps and tells what came of the tick. The tick is still in flight, so
// a command that stops the loop or clears its thread has the last word.
func (k *tick) Settle(v *workspace.View, record *state.Record, t *turn.Turn) error {
	w, l := k.w, k.current(v)
	if err := w.keepReply(k.loop.Thread, t); err != nil || l == nil {
		return err
	}
	if l.Record = *record; len(l.On) > 0 && t.Whole() && l.Progress.Loop.Same(k.fired) {
		if err := k.passOverOwnEdits(l); err != nil {
			return err
		}
	}
	if k.ending != "" {
		if t.Refusal != nil {
			k.stop = &lifecycle.Stop{Reason: lifecycle.NeedsPerson, Text: "It has ended, but a git hook refused its last work", Next: "commit that yourself; it is on disk"}
		}
		return w.end(v, l, k.ending)
	}
	if k.pausing != "" {
		next := fmt.Sprintf("`goal resume %s` carries on", l.Name)
		if l.Progress.Blocked != "" {
			next = fmt.Sprintf("`goal say --thread %s TEXT` answers, and carries on", l.Thread)
		}
		k.stop = &lifecycle.Stop{Reason: lifecycle.NeedsPerson, Text: fmt.Sprintf("The %s is paused: %s", l.Kind, k.pausing), Next: next}
		return keep(w.Workspace, l.Thread, state.FromRunner, fmt.Sprintf("%v\n%s.", k.stop, next))
	}
	k.announce(t)
	if pacing.Spent(l.Loop, l.Progress.Loop.State) {
		return w.end(v, l, spent(l))
	}
	outlook := Outlook(l, w.Clock.Now())
	if !w.stays() && !l.Paused {
		outlook += " " + Unattended
	}
	return w.tell(l, event.Notice, outlook)
}

// announce shows what the tick found, as news unless the tick was quiet.
func (k *tick) announce(t *turn.Turn) {
	w, l := k.w, k.loop
	kind, said := event.Notice, reported(t)
	var timeout *turn.TimeoutError
	switch {
	case t.Failure != nil || errors.As(t.Cut, &timeout):
		kind, said = event.News, fmt.Sprintf("The tick failed, and the %s goes on. `goal thread show %s` says why.", l.Kind, l.Thread)
		if !w.stays() {
			k.stop = lifecycle.Stopf(lifecycle.Failed, "%s", said)
			return
		}
	case t.Changed || k.seen != "" && l.Progress.Loop.Runs > 0:
		kind = event.News
	}
	if said != "" {
		w.Emit(event.Event{Kind: kind, Name: l.Name, Text: said})
	}
}

// keepReply adds what came of a turn to its thread. Call it with the store locked.
func (w *Worker) keepReply(thread string, t *turn.Turn) error {
	return w.Store.ChangeThreadLocked(thread, func(thread *state.Thread) {
		now := w.Clock.Now()
		thread.Engine, thread.Trouble = t.Message.Engine, ""
		if said := strings.TrimSpace(t.Summary()); said != "" {
			thread.Append(now, state.FromAgent, said)
		}
		if len(t.Denied) > 0 {
			thread.Append(now, state.FromRunner, fmt.Sprintf("Denied: %s.", text.List(t.Denied)))
		}
		if t.Failure != nil {
			thread.Append(now, state.FromRunner, fmt.Sprintf("The agent failed: %v", t.Failure))
		} else if t.Cut != nil {
			thread.Append(now, state.FromRunner, fmt.Sprintf("The agent was interrupted: %v.", t.Cut))
		}
	})
}
