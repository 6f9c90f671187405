package loops

import (
	"context"
	"fmt"
	"strings"

	"goal/core/agent"
	"goal/core/config"
	"goal/core/event"
	"goal/core/lifecycle"
	"goal/core/pacing"
	"goal/core/prompt"
	"goal/core/state"
	"goal/core/turn"
	"goal/core/workspace"
)

// Answer has the agent reply to what the user said in a thread. That is no tick.
func (w *Worker) Answer(ctx context.Context, v *workspace.View, name string) (agent.Wait, error) {
	w.Rest()
	defer w.Rest()
	l := OfThread(v, name)
	if l == nil {
		thread, err := w.Store.Thread(name)
		if err != nil {
			return agent.Wait{}, err
		}
		l = &workspace.Loop{Name: name, Loop: config.Loop{Work: v.Defaults.Goal.Work, Thread: name}}
		// The conversation of a loop that has ended is with that loop's engine.
		if thread.Engine != "" && (len(l.Engines) == 0 || l.Engines[0] != thread.Engine) {
			l.Engines, l.Model = []string{thread.Engine}, ""
		}
	} else if err := v.MayChange(l.Name, l.Record); err != nil {
		return agent.Wait{}, err
	}
	engine, wait, err := w.Pool.Choose(l.Engines, v.Defaults.Engines, w.Clock.Now())
	if engine == "" {
		return wait, err
	}
	job, err := w.job(v, l, engine)
	if err != nil {
		return wait, err
	}
	job.Title, job.Session.Prose, job.Subject = "Your message", true, reply{w: w, loop: l}
	t, err := w.Run(ctx, job)
	if err == nil && t != nil && t.Failure != nil {
		err = &lifecycle.Stop{Reason: lifecycle.Failed, Text: "The agent gave no answer", Next: fmt.Sprintf("`goal say --thread %s TEXT` asks again", name)}
	}
	if err == nil && t != nil && t.Derailed != "" {
		err = lifecycle.Stopf(lifecycle.NeedsPerson, "%s", t.Derailed)
	}
	return wait, err
}

// reply is the [turn.Subject] of an answer to messages.
type reply struct {
	turn.Plain
	w *Worker
	// loop has no prompt in a thread that has no loop.
	loop *workspace.Loop
}

func (r reply) Prompt(opening turn.Opening) (string, error) {
	inbox := opening.Inbox
	if r.loop.Prompt != "" {
		setting := fmt.Sprintf("This is no tick: only answer the user. This thread's %s runs %s, and its task is:\n%s", r.loop.Kind, pacing.Describe(r.loop.Loop), r.loop.Prompt)
		inbox = append([]state.Message{{From: state.FromRunner, Text: setting}}, inbox...)
	}
	return prompt.Messages(inbox)
}

// Watch ends the answer once its thread has been cleared or told to stop.
func (r reply) Watch(*workspace.View) turn.Directive {
	if thread, err := r.w.Store.Thread(r.loop.Thread); err == nil && !thread.Unanswered() {
		return turn.Directive{Stop: errStopped}
	}
	return turn.Directive{}
}

func (r reply) Settle(_ *workspace.View, _ *state.Record, t *turn.Turn) error {
	// The agent's prose passes by one clipped line at a time, which is too little for an answer.
	const shownWhole = 60
	if said := strings.TrimSpace(t.Summary()); said != "" && (t.Report != nil || len(said) > shownWhole || strings.Contains(said, "\n")) {
		r.w.Emit(event.Event{Kind: event.Notice, Name: r.loop.Name, Text: said})
	}
	return r.w.keepReply(r.loop.Thread, t)
}
