package turn

import (
	"cmp"

	"goal/core/rules"
	"goal/core/workspace"
	"goal/plugins"
)

// resumed returns the conversation that a job goes on in, which is empty for a fresh one.
func (p *Pipeline) resumed(job Job, thread workspace.Thread) workspace.Conversation {
	known := thread.Conversations[job.Engine]
	// An agent that is given no model goes on with the conversation's last, which may be a dearer one.
	if known.Model != "" && job.model() == "" {
		p.Emit.For(job.Name).Notice("The model is no longer %s. Starting a fresh conversation from the notes.", known.Model)
		return workspace.Conversation{}
	}
	if job.Step != rules.StepTurn {
		return known
	}
	why := rules.Afresh(known.Memory, rules.Outset{
		MaxContext: job.Goal.MaxContext, Stalling: job.Stalling, Spoken: thread.Unanswered(), Now: p.Workspace.Clock.Now(),
	})
	if why == "" {
		return known
	}
	p.Emit.For(job.Name).Notice("%s. Starting a fresh conversation from the notes.", why)
	return workspace.Conversation{}
}

// gauge follows a conversation's size through a turn.
type gauge struct {
	start, size int64
	// fresh is set when the turn began the conversation, and compacted when it was summarised.
	fresh, compacted bool
}

func gaugeOf(c workspace.Conversation) gauge {
	return gauge{start: c.Start, size: c.Size, fresh: c.ID == ""}
}

// read also notices a summary that the engine does not tell of.
func (g *gauge) read(usage plugins.Usage) {
	if g.fresh {
		g.start = cmp.Or(g.start, usage.Context)
	}
	g.compacted = g.compacted || rules.Shrank(g.size, usage.Context)
	g.size = cmp.Or(usage.Context, g.size)
}

// remember returns a conversation as the turn leaves it.
func (l *landing) remember(c workspace.Conversation) workspace.Conversation {
	t := l.t
	c.Told, c.Model = "", l.job.model()
	if t.Fault == nil {
		c.Turn = l.flight.Number
		c.Memory = rules.Memory{
			Start: t.gauge.start, Size: t.gauge.size, Used: l.ws.Clock.Now(), Noted: t.Noted(), Stalling: l.job.Stalling,
		}
	}
	// An engine that gives no size could summarise unnoticed.
	trusted := t.Whole() && !t.Retold && c.Size > 0
	switch {
	case t.gauge.compacted:
		c.Turn = 0
	case trusted:
		c.Told = l.job.Told
	}
	return c
}
