package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"goal/core/agent"
	"goal/core/check"
	"goal/core/config"
	"goal/core/pacing"
	"goal/core/prompt"
	"goal/core/rules"
	"goal/core/turn"
	"goal/core/workspace"
	"goal/plugins"
)

// mostNamed is how many changed files a prompt names, and mostRecalled how many of the user's messages.
const mostNamed, mostRecalled = 50, 10

var errStopped = errors.New("it was stopped")

// tick is the [turn.Subject] of one repeat.
type tick struct {
	turn.Plain
	loops *Loops
	// loop is as it was before the tick, and fired its state once the tick is counted.
	loop  *workspace.Loop
	fired pacing.State
	begun time.Time
	mode  plugins.Mode
	// output is what when gave, files what on found, and seen a digest of either.
	output string
	files  workspace.Listing
	seen   string
	// dirty is the uncommitted files from before the tick.
	dirty workspace.Listing
	// concluded says whether the loop ends or pauses with this tick.
	concluded rules.Effects
	// stop is what the run is to report of the tick.
	stop *rules.Stop
}

// take runs the tick, if it has cause to and an engine is free.
func (k *tick) take(ctx context.Context, v *workspace.View) (agent.Wait, error) {
	w, l := k.loops, k.loop
	engine, wait, err := w.Pipeline.Agents.Choose(l.Loop.Engines, v.Defaults.Engines, k.begun)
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
	job.ID = l.Progress.ID
	job.Number = l.Progress.Loop.Runs + 1
	job.Title = fmt.Sprintf("Tick %d", job.Number)
	job.Fresh = l.Loop.Kind == config.KindSchedule
	job.Session.Wakeups = pacing.SelfPaced(l.Loop)
	job.Goal.Limits = l.Loop.Limits
	job.Subject = k
	k.mode = job.Session.Mode
	k.dirty, err = k.uncommitted()
	if err != nil {
		return wait, err
	}
	if err := w.Share.Reserve(ctx, l.State, k.start()); err != nil {
		return wait, err
	}

	t, err := w.Pipeline.Run(ctx, job)
	if t == nil || !t.Whole() {
		w.files.forget(l) // What changed has yet to be dealt with.
	}
	if err != nil || t == nil || t.Fault == nil || t.Fault.Kind != plugins.FaultLimit {
		return wait, err
	}
	return wait, w.change(l, func(tx *workspace.Tx, l *workspace.Loop) error {
		return tx.Keep(l.Thread(), workspace.FromRunner, "A tick waits, at no cost: "+w.Pipeline.Redact(t.Fault.Message))
	})
}

// job is what a tick and a message to its thread share.
func (w *Loops) job(v *workspace.View, l *workspace.Loop, engine string) (turn.Job, error) {
	mode, err := w.Pipeline.Workspace.CheckoutMode()
	mode = cmp.Or(l.Grant.Mode, mode)
	return turn.Job{
		Name:     l.Name,
		Thread:   l.Thread(),
		Step:     rules.StepTick,
		Engine:   engine,
		Settings: v.Defaults.Engines[engine],
		Work:     l.Loop.Work,
		Session:  plugins.Session{Mode: mode, Allow: l.Grant.Allow},
		Writes:   mode != plugins.ModePlan && mode != plugins.ModeDefault,
	}, err
}

// trigger reports whether there is cause to call the model, and moves past a tick for which there is none.
func (k *tick) trigger(ctx context.Context) (fire bool, err error) {
	w, l := k.loops, k.loop
	if len(l.Loop.On) > 0 {
		k.files, err = w.look(l)
		k.seen = digest(k.files)
		return err == nil && k.seen != l.Progress.Loop.Seen, err
	}
	if l.Loop.When == "" {
		return true, nil
	}
	outcome, err := w.ask(ctx, l)
	if outcome == nil || err != nil {
		return false, err
	}
	k.hear(*outcome)
	err = w.change(l, func(tx *workspace.Tx, l *workspace.Loop) error {
		fire = k.seen != l.Progress.Loop.Seen
		if fire {
			return nil
		}
		return tx.Do(&l.State, nil, rules.TickSkipped{Begun: k.begun, Now: w.now()})
	})
	return fire && err == nil, err
}

// hear takes in what the loop's when command gave.
func (k *tick) hear(outcome check.Outcome) {
	k.output = outcome.Output
	if outcome.ExitCode != 0 {
		k.output += "\n(it " + outcome.Status + ")"
	}
	if outcome.TimedOut {
		outcome.Digest = "" // How far it got differs each time, and is no news.
		l := k.loop
		k.loops.Pipeline.Emit.For(l.Name).Warn("`%s` %s, which is the check_timeout of %s.",
			l.Loop.When, outcome.Status, l.Name)
	}
	k.seen = rules.Digest(outcome.Digest, outcome.Status)
}

func (k *tick) Prompt(opening turn.Opening) (string, error) {
	l := k.loop
	data := prompt.Tick{
		Prompt:     l.Loop.Prompt,
		Pacing:     pacing.Describe(l.Loop),
		Left:       pacing.Left(l.Loop, l.Progress.Loop.State) - 1,
		SelfPaced:  pacing.SelfPaced(l.Loop),
		Mode:       k.mode,
		Allow:      l.Grant.Allow,
		When:       l.Loop.When,
		Output:     k.output,
		Inbox:      opening.Inbox,
		ReportFile: !opening.Structured,
	}
	if len(l.Loop.On) > 0 && l.Progress.Loop.Runs > 0 {
		told, err := k.loops.Pipeline.Workspace.Store.Listing(l.Name)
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
	if opening.Brief && l.Loop.Kind == config.KindLoop {
		recalled, err := k.recall()
		if err != nil {
			return "", err
		}
		data.Notes, data.Inbox = string(l.Progress.Notes), append(recalled, data.Inbox...)
	}
	return data.Render()
}

// recall gives a conversation that is new to the loop what the user has said to it.
func (k *tick) recall() ([]workspace.Message, error) {
	log, err := k.loops.Pipeline.Workspace.Store.ThreadLog(k.loop.Thread())
	var said []string
	for _, entry := range log {
		if entry.From == workspace.FromUser && !entry.At.Before(k.loop.Progress.Started) {
			said = append(said, entry.Text)
		}
	}
	said = said[max(0, len(said)-mostRecalled):]
	if len(said) == 0 {
		return nil, err
	}
	return []workspace.Message{
		{From: workspace.FromRunner, Text: "Earlier in this thread the user said:\n- " + strings.Join(said, "\n- ")},
	}, err
}

// apply puts an event to the loop's record as it is now, under the settings that the tick began with.
func (k *tick) apply(tx *workspace.Tx, e rules.Event) (rules.State, rules.Effects, error) {
	record, err := tx.Record(k.loop.Name)
	state := rules.State{Name: k.loop.Name, Loop: k.loop.Loop, Record: record}
	if err != nil {
		return state, rules.Effects{}, err
	}
	effects, err := tx.Apply(&state, e, nil)
	return state, effects, err
}

func (k *tick) start() rules.TickStarted {
	return rules.TickStarted{Before: *k.loop.Progress.Loop, Seen: k.seen, Now: k.begun}
}

func (k *tick) Count(tx *workspace.Tx) error {
	state, _, err := k.apply(tx, k.start())
	if err == nil {
		k.fired = state.Progress.Loop.State
	}
	return err
}

func (k *tick) Refund(tx *workspace.Tx) error {
	_, _, err := k.apply(tx, rules.TickRefunded{Before: k.loop.Progress, Fired: k.fired})
	return err
}

func (k *tick) Watch(v *workspace.View) turn.Directive {
	l := k.current(v)
	if l == nil || (l.Loop.Paused && !l.PauseAfterTurn) {
		return turn.Directive{Stop: errStopped}
	}
	if budget := rules.SpentBudget(l.Loop.Limits, l.Progress.Counters); budget != "" {
		return turn.Directive{Stop: errors.New("it has " + budget)}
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
