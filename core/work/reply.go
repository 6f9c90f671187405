package work

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"goal/core/config"
	"goal/core/event"
	"goal/core/pacing"
	"goal/core/prompt"
	"goal/core/rules"
	"goal/core/turn"
	"goal/core/workspace"
)

// Answer has the agent reply to what the user said in a thread. That is no tick.
func (w *Loops) Answer(ctx context.Context, v *workspace.View, name string) (Result, error) {
	l, err := w.loopFor(v, name)
	if err != nil {
		return Result{}, err
	}
	engine, wait, err := w.Pipeline.Agents.Choose(l.Loop.Engines, v.Defaults.Engines, w.now())
	if engine == "" {
		return Result{Wait: wait}, err
	}
	job, err := w.job(v, l, engine)
	if err != nil {
		return Result{}, err
	}
	job.Title = "Your message"
	job.Session.Prose = true
	job.Subject = reply{loops: w, loop: l}

	t, err := w.Pipeline.Run(ctx, job)
	switch {
	case err != nil, t == nil:
	case t.BrokeDown():
		again := fmt.Sprintf("`goal say --thread %s TEXT` asks again", name)
		return Result{Stop: &rules.Stop{Reason: rules.Failed, Text: "The agent gave no answer", Next: again}}, nil
	case t.Derailed != "":
		return Result{Stop: rules.Stopf(rules.NeedsPerson, "%s", t.Derailed)}, nil
	}
	return Result{}, err
}

// loopFor returns a thread's loop. For a thread with none it returns one with no prompt.
func (w *Loops) loopFor(v *workspace.View, name string) (*workspace.Loop, error) {
	if l := v.LoopOf(name); l != nil {
		return l, v.MayChange(l.Name)
	}
	thread, err := w.Pipeline.Workspace.Store.Thread(name)
	work := v.Defaults.Goal.Work
	// The conversation of a loop that has ended is with that loop's engine.
	if thread.Engine != "" && (len(work.Engines) == 0 || work.Engines[0] != thread.Engine) {
		work.Engines, work.Model = []string{thread.Engine}, ""
	}
	return &workspace.Loop{State: rules.State{Name: name, Loop: config.Loop{Work: work, Thread: name}}}, err
}

// reply is the [turn.Subject] of an answer to messages.
type reply struct {
	turn.Plain
	loops *Loops
	// loop has no prompt in a thread that has no loop.
	loop *workspace.Loop
}

func (r reply) Prompt(opening turn.Opening) (string, error) {
	inbox := opening.Inbox
	if r.loop.Loop.Prompt != "" {
		setting := fmt.Sprintf("This is no tick: only answer the user. This thread's %s runs %s, and its task is:\n%s",
			r.loop.Loop.Kind, pacing.Describe(r.loop.Loop), r.loop.Loop.Prompt)
		inbox = append([]workspace.Message{{From: workspace.FromRunner, Text: setting}}, inbox...)
	}
	return prompt.Messages(inbox)
}

// Watch ends the answer once its thread has been cleared or told to stop.
func (r reply) Watch(*workspace.View) turn.Directive {
	if thread, err := r.loops.Pipeline.Workspace.Store.Thread(r.loop.Thread()); err == nil && !thread.Unanswered() {
		return turn.Directive{Stop: errStopped}
	}
	return turn.Directive{}
}

func (r reply) Settle(tx *workspace.Tx, t *turn.Turn) error {
	// The agent's prose passes by one clipped line at a time, which is too little for an answer.
	const shownWhole = 60
	said := strings.TrimSpace(t.Summary)
	if said == "" {
		return r.loops.keepReply(tx, r.loop.Thread(), t)
	}
	if t.Report != nil || len(said) > shownWhole || strings.Contains(said, "\n") {
		r.loops.Pipeline.Emit(event.Event{Kind: event.Notice, Name: r.loop.Name, Text: said})
	}
	return errors.Join(r.loops.keepReply(tx, r.loop.Thread(), t), r.loops.keepNews(r.loop, event.Text, said))
}
