package loops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/event"
	"goal/core/pacing"
	"goal/core/progress"
	"goal/core/prompt"
	"goal/core/state"
	"goal/core/text"
	"goal/core/turn"
	"goal/core/workspace"
	"goal/plugins"
)

const (
	deniedTicks = 2
	// afterCut is when a self-paced loop wakes if its tick never got to say.
	afterCut = 5 * time.Minute
)

var errStopped = errors.New("the loop was stopped")

// tick is the [turn.Subject] of one repeat.
type tick struct {
	turn.Plain
	w     *Worker
	loop  *workspace.Loop
	begun time.Time
	// output is what when gave, changed the files that on found, and seen a digest of both.
	output  string
	changed []string
	seen    [2]string
	// ending is why the loop ends with this tick, and pausing why it pauses.
	ending, pausing string
}

// trigger reports whether there is cause to call the model.
func (k *tick) trigger(ctx context.Context) (fire bool, err error) {
	l := k.loop
	if l.When != "" {
		if k.output, k.seen[0], err = k.w.when(ctx, l); k.seen[0] == "" {
			return false, err
		}
	}
	if len(l.On) > 0 {
		if k.seen[1], k.changed, err = k.w.look(l); err != nil {
			return false, err
		}
	}
	return k.digest() == "" || k.digest() != l.Progress.Loop.Seen, nil
}

func (k *tick) digest() string { return k.seen[0] + k.seen[1] }

func selfPaced(l *workspace.Loop) bool {
	return l.Kind == config.KindLoop && l.Every == 0 && len(l.On) == 0
}

// job is what a tick and a message to its thread share.
func (w *Worker) job(v *workspace.View, l *workspace.Loop, engine string) (turn.Job, error) {
	mode, err := w.CheckoutMode()
	mode = cmp.Or(l.Grant.Mode, mode)
	return turn.Job{
		Name: l.Name, Thread: l.Thread, Step: checkpoint.StepTick, Engine: engine, Settings: v.Defaults.Engines[engine], Work: l.Work,
		Session: plugins.Session{Mode: mode, Allow: l.Grant.Allow},
		Writes:  mode != plugins.ModePlan && mode != plugins.ModeDefault,
	}, err
}

func (k *tick) run(ctx context.Context, v *workspace.View, engine string) error {
	w, l := k.w, k.loop
	job, err := w.job(v, l, engine)
	if err != nil {
		return err
	}
	job.ID, job.Number, job.Subject = l.Progress.ID, l.Progress.Loop.Runs+1, k
	job.Title, job.Fresh, job.Session.Wakeups = fmt.Sprintf("Tick %d", job.Number), l.Kind == config.KindSchedule, selfPaced(l)
	t, err := w.Run(ctx, job)
	if err != nil {
		return errors.Join(err, Tell(w.Workspace, func(event.Event) {}, l, event.News, "A tick failed: "+err.Error()))
	}
	if t == nil || t.Fault != nil {
		return nil
	}
	if err := w.logReply(l.Thread, t); err != nil {
		return err
	}
	if len(l.On) > 0 && job.Session.Mode != plugins.ModePlan {
		// What the tick itself wrote must not set off the next.
		if k.seen[1], _, err = w.look(l); err != nil {
			return err
		}
		if err := w.change(l, func(record *state.Record) { record.Progress.Loop.Seen = k.digest() }); err != nil {
			return err
		}
	}
	return k.report(t)
}

func (w *Worker) logReply(thread string, t *turn.Turn) error {
	return w.Store.ChangeThread(thread, func(thread *state.Thread) {
		if said := strings.TrimSpace(t.Summary()); said != "" {
			thread.Append(w.Clock.Now(), state.FromAgent, said)
		}
		if broke := cmp.Or(t.Failure, t.Cut); broke != nil {
			thread.Append(w.Clock.Now(), state.FromRunner, fmt.Sprintf("The tick did not end: %v.", broke))
		}
	})
}

// report tells the user what became of the loop, from what was saved.
func (k *tick) report(t *turn.Turn) error {
	w := k.w
	v, err := w.Refresh()
	if err != nil {
		return err
	}
	l, err := v.Loop(k.loop.Name)
	if l == nil || l.Progress.ID != k.loop.Progress.ID {
		return err
	}
	if t.Report != nil && t.Report.Summary != "" && k.ending == "" && k.pausing == "" {
		kind := event.Notice
		if t.Changed || k.digest() != "" && l.Progress.Loop.Runs > 1 {
			kind = event.News
		}
		w.Emit(event.Event{Kind: kind, Name: l.Name, Text: t.Report.Summary})
	}
	switch {
	case k.ending != "":
		return w.end(l, k.ending)
	case k.pausing != "":
		return Tell(w.Workspace, w.Emit, l, event.News, fmt.Sprintf("The %s is paused: %s. `goal resume %s` carries on.", l.Kind, k.pausing, l.Name))
	case l.Paused || pacing.Spent(l.Loop, l.Progress.Loop.State):
		return nil
	}
	return Tell(w.Workspace, w.Emit, l, event.Notice, Outlook(l, w.Clock.Now()))
}

func (k *tick) Prompt(opening turn.Opening) (string, error) {
	l := k.loop
	data := prompt.Tick{
		Prompt: l.Prompt, Pacing: pacing.Describe(l.Loop), Left: pacing.Left(l.Loop, l.Progress.Loop.State) - 1, SelfPaced: selfPaced(l),
		When: l.When, Output: k.output, Changed: k.changed[:min(len(k.changed), 50)], Inbox: opening.Inbox, ReportFile: !opening.Structured,
	}
	if opening.Brief && l.Kind == config.KindLoop {
		data.Notes = string(l.Progress.Notes)
	}
	return data.Render()
}

func (k *tick) Count(record *state.Record) {
	l := k.loop
	fired := *l.Progress.Loop
	fired.State, fired.Seen = pacing.Fire(l.Loop, fired.State, k.begun), k.digest()
	if selfPaced(l) {
		fired.State = pacing.Wake(fired.State, k.begun, afterCut)
	}
	record.Progress.Loop = &fired
}

func (k *tick) Refund(record *state.Record) { record.Progress.Loop = k.loop.Progress.Loop }

func (k *tick) Watch(v *workspace.View) turn.Directive {
	l, _ := v.Loop(k.loop.Name)
	if l == nil || l.Progress.ID != k.loop.Progress.ID || l.Deleted || l.Paused && !l.PauseAfterTurn {
		return turn.Directive{Stop: errStopped}
	}
	return turn.Directive{}
}

func (k *tick) Conclude(v *workspace.View, record *state.Record, t *turn.Turn) error {
	loop := record.Progress.Loop
	if k.Watch(v).Stop != nil || loop == nil {
		return nil
	}
	if t.Report != nil && t.Report.Notes != "" {
		record.Progress.Notes = progress.Prose(t.Report.Notes)
	}
	if loop.Denials++; len(t.Denied) == 0 {
		loop.Denials = 0
	}
	summary := strings.TrimSpace(t.Summary())
	if t.Report == nil {
		summary = "" // Its last words may be raw output, which is never committed.
	}
	switch {
	case t.Derailed != "":
		k.pausing = t.Derailed
	case !t.Whole():
	case t.Says(plugins.StatusDone), t.Wakeup != nil && t.Wakeup.Stop:
		k.ending = cmp.Or(summary, "The agent ended it.")
	case t.Says(plugins.StatusBlocked):
		k.pausing = "the agent asks: " + summary
	case !selfPaced(k.loop):
	case t.Wakeup != nil:
		loop.State = pacing.Wake(loop.State, k.w.Clock.Now(), t.Wakeup.Delay)
	case t.Says(plugins.StatusWait):
		loop.State = pacing.Wake(loop.State, k.w.Clock.Now(), time.Duration(min(t.Report.WaitSeconds, 1e6))*time.Second)
	default:
		k.ending = strings.TrimSpace("The agent asked for no wakeup, so nothing is armed. " + summary)
	}
	if loop.Denials >= deniedTicks && k.ending == "" {
		k.pausing = fmt.Sprintf("tools were denied in %d ticks running (%s). Arm it again with --allow 'COMMAND' or a wider --mode", deniedTicks, text.List(t.Denied))
	}
	if k.pausing == "" {
		return nil
	}
	loop.Denials = 0
	return v.Edit(workspace.LoopPath(k.loop.Name), workspace.SetKey(config.KeyPaused, config.Bool(true)))
}
