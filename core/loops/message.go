package loops

import (
	"context"

	"goal/core/agent"
	"goal/core/config"
	"goal/core/prompt"
	"goal/core/turn"
	"goal/core/workspace"
)

// OfThread returns the loop of a thread, or nil.
func OfThread(v *workspace.View, thread string) *workspace.Loop {
	for _, name := range v.LoopNames() {
		if l, _ := v.Loop(name); l != nil && l.Thread == thread { // A broken loop is reported by itself.
			return l
		}
	}
	return nil
}

// Answer has the agent reply to what the user said in a thread. That is no tick.
func (w *Worker) Answer(ctx context.Context, v *workspace.View, thread string) (agent.Wait, error) {
	w.Rest()
	defer w.Rest()
	l := OfThread(v, thread)
	if l == nil {
		l = &workspace.Loop{Loop: config.Loop{Work: v.Defaults.Goal.Work, Thread: thread}}
	}
	engine, wait, err := w.Pool.Choose(l.Engines, v.Defaults.Engines, w.Clock.Now())
	if engine == "" {
		return wait, err
	}
	job, err := w.job(v, l, engine)
	if err != nil {
		return wait, err
	}
	if job.Name == "" {
		job.Name = thread
	}
	job.Title, job.Session.Prose, job.Subject = "Your message", true, reply{w: w, thread: thread}
	t, err := w.Run(ctx, job)
	if err != nil || t == nil || t.Fault != nil {
		return wait, err
	}
	return wait, w.logReply(thread, t)
}

// reply is the [turn.Subject] of an answer to messages.
type reply struct {
	turn.Plain
	w      *Worker
	thread string
}

func (reply) Prompt(opening turn.Opening) (string, error) { return prompt.Messages(opening.Inbox) }

// Watch ends the answer once its thread has been cleared or told to stop.
func (r reply) Watch(*workspace.View) turn.Directive {
	if thread, err := r.w.Store.Thread(r.thread); err == nil && !thread.Unanswered() {
		return turn.Directive{Stop: errStopped}
	}
	return turn.Directive{}
}
