package turn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"goal/core/agent"
	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/event"
	"goal/core/state"
	"goal/core/text"
	"goal/plugins"
)

// TimeoutError is a turn that was silent, or lasted, too long.
type TimeoutError struct {
	Key   config.Key
	After time.Duration
}

func (e *TimeoutError) Error() string {
	return fmt.Sprintf("it reached %s = %s", e.Key, config.FormatDuration(e.After))
}

// talk is an open conversation with its prompt ready.
type talk struct {
	*Pipeline
	job    Job
	agent  *agent.Agent
	prompt string
	inbox  []state.Message
}

// longestStart leaves an agent time for slow hooks and MCP servers.
const longestStart = 3 * time.Minute

func (p *Pipeline) open(ctx context.Context, role agent.Role, job Job) (*talk, error) {
	a, err := p.Pool.Get(ctx, role, job.Engine, job.Settings)
	if err != nil {
		return nil, err
	}
	if err := a.Fits(job.Session.Mode, job.Limits); err != nil {
		return nil, err
	}
	var thread state.Thread
	if job.Thread != "" {
		if thread, err = p.Store.Thread(job.Thread); err != nil {
			return nil, err
		}
	}
	known := thread.Conversations[job.Engine]
	if job.Fresh || !a.Can(plugins.CanResume) {
		known = state.Conversation{}
	}
	session := job.Session
	session.Dir, session.Name, session.Conversation = p.Repo.Root, job.Name, known.ID
	session.Model = agent.Model(job.Work, job.Engine, job.Settings)
	session.ReadOnly = []string{checkpoint.Dir, checkpoint.ConfigFile}
	if err := a.Open(ctx, session, p.Store, job.Thread, min(job.Work.IdleTimeout, longestStart)); err != nil {
		return nil, fmt.Errorf("%s: %w", job.Engine, err)
	}
	if terms := a.Terms(); terms != p.terms[role] && (role == agent.Worker || job.Engine != p.worker) {
		p.terms[role] = terms
		p.Emit(event.Event{Kind: event.Agent, Name: job.Name, Tool: job.Engine, Text: terms})
	}
	if role == agent.Worker {
		p.worker = job.Engine
	}
	prompt, err := job.Subject.Prompt(Opening{
		Brief:      known.Turn == 0 || known.Turn != job.Number-1,
		Structured: a.Can(plugins.CanResume),
		Inbox:      thread.Inbox,
	})
	return &talk{p, job, a, prompt, thread.Inbox}, err
}

// converse sends the prompt and follows the agent until it has stopped.
func (c *talk) converse(dog *watchdog, emit event.Sink) *Turn {
	work := c.job.Work
	ctx, cancel := context.WithCancelCause(dog.ctx)
	defer cancel(nil)
	limit := time.AfterFunc(work.TurnTimeout, func() { cancel(&TimeoutError{config.KeyTurnTimeout, work.TurnTimeout}) })
	defer limit.Stop()
	idle := time.AfterFunc(work.IdleTimeout, func() { cancel(&TimeoutError{config.KeyIdleTimeout, work.IdleTimeout}) })
	defer idle.Stop()

	t := &Turn{putBack: map[string]bool{}}
	for _, message := range c.inbox {
		t.delivered = append(t.delivered, message.ID)
	}
	request := plugins.Turn{Number: c.job.Number, Prompt: c.prompt}
	if c.agent.Can(plugins.CanSteer) && c.job.Thread != "" {
		request.Steer = dog.steer(c.job.Thread, t.delivered)
	}
	emit(event.Event{Kind: event.Prompt, Text: c.prompt})
	answered := false
	result, err := c.agent.Turn(ctx, request, func(e plugins.Event) {
		answered = answered || e.Kind == plugins.EventText || e.Kind == plugins.EventAction
		idle.Reset(work.IdleTimeout)
		c.follow(e, t, dog, emit)
	})
	dog.spend(result.Usage, true)

	t.Result = c.redacted(result)
	switch {
	case ctx.Err() != nil && (err != nil || result.Interrupted):
		t.Cut = context.Cause(ctx)
	case errors.As(err, &t.Fault):
		t.Fault.Message = c.Redact(t.Fault.Message)
	case err != nil:
		t.Failure = errors.New(c.Redact(err.Error()))
	case result.Interrupted:
		t.Failure = errors.New("the agent broke off the turn")
	}
	// What may never have reached the model is said again. A reply in a thread is
	// not counted, so saying its message again could go on without end.
	if t.Fault != nil || !t.Whole() && !answered && c.job.ID != "" {
		t.delivered = nil
	}
	return t
}

func (c *talk) follow(e plugins.Event, t *Turn, dog *watchdog, emit event.Sink) {
	var err error
	switch e.Kind {
	case plugins.EventConversation:
		if c.job.Thread != "" {
			err = c.Store.ChangeThread(c.job.Thread, func(thread *state.Thread) {
				if thread.Conversations[c.job.Engine].ID != e.Text {
					thread.Conversations[c.job.Engine] = state.Conversation{ID: e.Text}
				}
			})
		}
	case plugins.EventSteered:
		err = c.Store.ChangeThread(c.job.Thread, func(thread *state.Thread) { thread.Delivered(e.Text) })
		emit.Notice("The agent has your message.")
	case plugins.EventUsage:
		dog.spend(e.Usage, false)
	case plugins.EventDenied:
		if denied := text.Line(c.Redact(e.Tool+" "+e.Text), 80); len(t.Denied) < 20 && !slices.Contains(t.Denied, denied) {
			t.Denied = append(t.Denied, denied)
		}
		fallthrough
	case plugins.EventText, plugins.EventAction, plugins.EventOutput, plugins.EventNotice:
		emit(event.Event{Kind: event.Kind(e.Kind), Tool: e.Tool, Text: e.Text})
	case plugins.EventAlive:
	}
	if err != nil {
		emit.Warn("%v", err)
	}
}

const (
	largestSummary = 8 << 10
	largestNotes   = 32 << 10
)

func (c *talk) redacted(result plugins.Result) plugins.Result {
	result.Text = c.Redact(result.Text)
	if result.Report != nil {
		report := *result.Report
		report.Summary, report.Notes = text.Clip(c.Redact(report.Summary), largestSummary), text.Clip(c.Redact(report.Notes), largestNotes)
		result.Report = &report
	}
	if result.Wakeup != nil {
		result.Wakeup.Reason = c.Redact(result.Wakeup.Reason)
	}
	return result
}

// Summary is the agent's own account of the turn: its report's, or else its last words.
func (t *Turn) Summary() string {
	if t.Report != nil {
		return cmp.Or(t.Report.Summary, t.Text)
	}
	return t.Text
}

// recording returns a sink that also writes a transcript, and keeps from the
// screen what belongs only there.
func (p *Pipeline) recording(emit event.Sink, transcript *state.Log, number int) event.Sink {
	return func(e event.Event) {
		e.Time, e.Turn, e.Text, e.Tool = p.Clock.Now(), number, p.Redact(e.Text), p.Redact(e.Tool)
		if transcript.Write(e); e.Kind != event.Prompt && e.Kind != event.Output {
			emit(e)
		}
	}
}

// pruneEvery keeps a turn's cost from growing with the number of transcripts.
const pruneEvery = 8 << 20

func (p *Pipeline) closeTranscript(transcript *state.Log) {
	first := p.transcribed == 0
	if p.transcribed += transcript.Close(); first || p.transcribed > pruneEvery {
		p.Store.PruneTranscripts()
		p.transcribed = 1
	}
}
