package loops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"goal/core/agent"
	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/pacing"
	"goal/core/proc"
	"goal/core/prompt"
	"goal/core/state"
	"goal/core/turn"
	"goal/core/workspace"
	"goal/plugins"
)

const (
	// afterCut is when a self-paced loop wakes if its tick never got to say.
	afterCut = 5 * time.Minute
	// mostNamed is how many changed files a prompt names, and mostRecalled how many of the user's messages.
	mostNamed, mostRecalled = 50, 10
)

var errStopped = errors.New("it was stopped")

// tick is the [turn.Subject] of one repeat.
type tick struct {
	turn.Plain
	w *Worker
	// loop is as it was before the tick, and fired its state once the tick is counted.
	loop  *workspace.Loop
	fired pacing.State
	begun time.Time
	mode  plugins.Mode
	// output is what when gave, files what on found, and seen a digest of either.
	output string
	files  state.Listing
	seen   string
	// ending is why the loop ends with this tick, and pausing why it pauses.
	ending, pausing string
	// stop is what the run is to report of the tick.
	stop error
}

// take runs the tick, if it has cause to and an engine is free.
func (k *tick) take(ctx context.Context, v *workspace.View) (agent.Wait, error) {
	w, l := k.w, k.loop
	engine, wait, err := w.Pool.Choose(l.Engines, v.Defaults.Engines, k.begun)
	if engine == "" {
		return wait, err
	}
	if fire, err := k.trigger(ctx); !fire {
		return wait, err
	}
	job, err := w.job(v, l, engine)
	if err != nil {
		return wait, err
	}
	job.ID, job.Number, job.Subject, k.mode = l.Progress.ID, l.Progress.Loop.Runs+1, k, job.Session.Mode
	job.Title, job.Fresh, job.Session.Wakeups = fmt.Sprintf("Tick %d", job.Number), l.Kind == config.KindSchedule, pacing.SelfPaced(l.Loop)
	t, err := w.Run(ctx, job)
	if t == nil || !t.Whole() {
		w.files.forget(l) // What changed has yet to be dealt with.
	}
	if err != nil || t == nil || t.Fault == nil || t.Fault.Kind != plugins.FaultLimit {
		return wait, err
	}
	return wait, w.change(l, func(*workspace.View, *workspace.Loop) error {
		return keep(w.Workspace, l.Thread, state.FromRunner, "A tick waits, at no cost: "+w.Redact(t.Fault.Message))
	})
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

// trigger reports whether there is cause to call the model, and moves past a tick for which there is none.
func (k *tick) trigger(ctx context.Context) (fire bool, err error) {
	w, l := k.w, k.loop
	switch {
	case len(l.On) > 0:
		if k.files, err = w.look(l); err != nil {
			return false, err
		}
		k.seen = digest(k.files)
		return k.seen != l.Progress.Loop.Seen, nil
	case l.When == "":
		return true, nil
	}
	if finished, err := w.Guarded(ctx, l.Name, config.Limits{}, k.Watch, k.runWhen); !finished || err != nil {
		return false, err
	}
	err = w.change(l, func(_ *workspace.View, l *workspace.Loop) error {
		loop := l.Progress.Loop
		if fire = k.seen != loop.Seen; !fire {
			loop.State = pacing.Finish(l.Loop, pacing.Skip(l.Loop, loop.State, k.begun), w.Clock.Now())
		}
		return nil
	})
	return fire && err == nil, err
}

// runWhen needs a guard, as a check does: its command may run what an agent wrote.
func (k *tick) runWhen(ctx context.Context, guard *turn.Guard) error {
	l := k.loop
	outcome, err := k.w.Shell(ctx, proc.Command{Script: l.When, Timeout: l.CheckTimeout})
	status := turn.Status(outcome, l.CheckTimeout)
	if k.output = outcome.Output; outcome.ExitCode != 0 {
		k.output += "\n(it " + status + ")"
	}
	if outcome.TimedOut {
		outcome.Digest = "" // How far it got differs each time, and is no news.
		guard.Emit.Warn("`%s` %s, which is the check_timeout of %s.", l.When, status, l.Name)
	}
	k.seen = workspace.Digest(outcome.Digest, status)
	return err
}

func (k *tick) Prompt(opening turn.Opening) (string, error) {
	l := k.loop
	data := prompt.Tick{
		Prompt: l.Prompt, Pacing: pacing.Describe(l.Loop), Left: pacing.Left(l.Loop, l.Progress.Loop.State) - 1, SelfPaced: pacing.SelfPaced(l.Loop),
		When: l.When, Output: k.output, Inbox: opening.Inbox, ReportFile: !opening.Structured,
	}
	if len(l.On) > 0 && l.Progress.Loop.Runs > 0 {
		told, err := k.w.Store.Listing(l.Name)
		if err != nil {
			return "", err
		}
		if told != nil { // A fresh clone cannot tell.
			data.Changed = differing(told, k.files)
		}
		if more := len(data.Changed) - mostNamed; more > 0 {
			data.Changed = append(data.Changed[:mostNamed], fmt.Sprintf("and %d more", more))
		}
	}
	if opening.Brief && l.Kind == config.KindLoop {
		recalled, err := k.recall()
		if err != nil {
			return "", err
		}
		data.Notes, data.Inbox = string(l.Progress.Notes), append(recalled, data.Inbox...)
	}
	return data.Render()
}

// recall gives a conversation that is new to the loop what the user has said to it.
func (k *tick) recall() ([]state.Message, error) {
	log, err := k.w.Store.ThreadLog(k.loop.Thread)
	var said []string
	for _, entry := range log {
		if entry.From == state.FromUser && !entry.At.Before(k.loop.Progress.Started) {
			said = append(said, entry.Text)
		}
	}
	if said = said[max(0, len(said)-mostRecalled):]; len(said) == 0 {
		return nil, err
	}
	return []state.Message{{From: state.FromRunner, Text: "Earlier in this thread the user said:\n- " + strings.Join(said, "\n- ")}}, err
}

func (k *tick) Count(record *state.Record) {
	l := k.loop
	if k.fired = pacing.Fire(l.Loop, l.Progress.Loop.State, k.begun); pacing.SelfPaced(l.Loop) {
		k.fired = pacing.Wake(k.fired, k.begun, afterCut)
	}
	counted := *l.Progress.Loop
	counted.State, counted.Seen = k.fired, k.seen
	record.Progress.Loop, record.Progress.Blocked = &counted, ""
}

func (k *tick) Refund(record *state.Record) {
	switch loop := record.Progress.Loop; {
	case record.Progress.ID != k.loop.Progress.ID || loop == nil:
	case loop.Same(k.fired):
		record.Progress.Loop = k.loop.Progress.Loop
	default: // It has been armed again.
		loop.Runs--
	}
}

func (k *tick) Watch(v *workspace.View) turn.Directive {
	if l := k.current(v); l == nil || l.Paused && !l.PauseAfterTurn {
		return turn.Directive{Stop: errStopped}
	}
	return turn.Directive{}
}

// current returns the tick's loop as it is now, or nil once that has been stopped.
func (k *tick) current(v *workspace.View) *workspace.Loop {
	l, _ := v.Loop(k.loop.Name) // One that can no longer be read has no next tick.
	if l == nil || l.Progress.ID != k.loop.Progress.ID || l.Deleted {
		return nil
	}
	return l
}
