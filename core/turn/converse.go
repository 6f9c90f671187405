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
	"goal/core/proc"
	"goal/core/rules"
	"goal/core/secret"
	"goal/core/text"
	"goal/core/workspace"
	"goal/plugins"
)

// timeoutError is a turn that was silent, or lasted, too long.
type timeoutError struct {
	key   config.Key
	after time.Duration
}

func (e *timeoutError) Error() string {
	return fmt.Sprintf("it reached %s = %s", e.key, config.FormatDuration(e.after))
}

// timeOut cancels a turn after a time in which the runner was not suspended, unless stop is called first.
func timeOut(ctx context.Context, cancel context.CancelCauseFunc, key config.Key, after time.Duration) (stop func()) {
	timer, stop := proc.WithTimeout(ctx, after)
	context.AfterFunc(timer, func() {
		if errors.Is(context.Cause(timer), context.DeadlineExceeded) {
			cancel(&timeoutError{key, after})
		}
	})
	return stop
}

// talk is an open conversation.
type talk struct {
	store   *workspace.Store
	redact  func(string) string
	job     Job
	agent   *agent.Agent
	prompt  string
	opening Opening
	gauge   gauge
	watch   *checkpoint.Watch
}

// longestStart leaves an agent time for slow hooks and MCP servers.
const longestStart = 3 * time.Minute

func (p *Pipeline) open(ctx context.Context, role agent.Role, job Job) (*talk, error) {
	store := p.Workspace.Store
	a, err := p.Agents.Get(ctx, role, job.Engine, job.Settings)
	if err != nil {
		return nil, err
	}
	if err := a.Fits(job.Session.Mode, job.Goal.Limits); err != nil {
		return nil, err
	}
	var thread workspace.Thread
	if job.Thread != "" {
		thread, err = store.Thread(job.Thread)
	}
	if err != nil {
		return nil, err
	}
	var known workspace.Conversation
	if !job.Fresh && a.Can(plugins.CanResume) {
		known = p.resumed(job, thread)
	}

	session := job.Session
	session.Dir = p.Workspace.Repo.Root
	session.Name = job.Name
	session.AllowOverage = p.mayPay(job)
	session.Conversation = known.ID
	session.Model = job.model()
	session.ReadOnly = []string{checkpoint.Dir, checkpoint.ConfigFile}
	// Opening may show that the agent has a sandbox, which changes what it is allowed. If not, the second does nothing.
	for range 2 {
		session.Allow = p.allowed(job, a)
		if err := a.Open(ctx, session, job.Thread, store.HoldThread, min(job.Work.IdleTimeout, longestStart)); err != nil {
			return nil, fmt.Errorf("%s: %w", job.Engine, err)
		}
	}
	p.announceTerms(role, job, a.Terms())

	opening := Opening{
		Brief:      known.Turn == 0 || known.Turn != job.Number-1,
		Told:       known.Told == job.Told,
		Structured: a.Can(plugins.CanResume),
		Inbox:      thread.Inbox,
	}
	return &talk{store: store, redact: p.Redact, job: job, agent: a, opening: opening, gauge: gaugeOf(known)}, nil
}

// word writes the prompt, which names the files in which the user has uncommitted work.
func (c *talk) word(users []string) (err error) {
	opening := c.opening
	if len(users) > 0 {
		note := "These files hold the user's uncommitted work: " + text.Paths(users) +
			". Leave their changes as they are. Only your own lines will be committed."
		opening.Inbox = append(slices.Clip(opening.Inbox), workspace.Message{From: workspace.FromRunner, Text: note})
	}
	c.prompt, err = c.job.Subject.Prompt(opening)
	return err
}

// mayPay reports whether a job may use paid overage. What was said of the job itself outranks personal defaults.
func (p *Pipeline) mayPay(job Job) bool {
	record, _ := p.Workspace.Store.Record(job.Name) // With no record nothing was granted.
	return p.AllowOverage || *cmp.Or(record.Grant.Overage, &job.Work.AllowOverage)
}

func (p *Pipeline) announceTerms(role agent.Role, job Job, terms string) {
	news := role == agent.Worker || job.Engine != p.worker
	if news && terms != p.terms[role] {
		p.terms[role] = terms
		p.Emit(event.Event{Kind: event.Agent, Name: job.Name, Tool: job.Engine, Text: terms})
	}
	if role == agent.Worker {
		p.worker = job.Engine
	}
}

// converse sends the prompt and follows the agent until it has stopped.
func (c *talk) converse(dog *watchdog, emit event.Sink) *Turn {
	work := c.job.Work
	ctx, cancel := context.WithCancelCause(dog.ctx)
	defer cancel(nil)
	timeOut(ctx, cancel, config.KeyTurnTimeout, work.TurnTimeout)
	heard := timeOut(ctx, cancel, config.KeyIdleTimeout, work.IdleTimeout)

	t := &Turn{}
	for _, message := range c.opening.Inbox {
		t.delivered = append(t.delivered, message.ID)
	}
	request := plugins.Turn{Number: c.job.Number, Prompt: c.prompt}
	if c.agent.Can(plugins.CanSteer) && c.job.Thread != "" {
		request.Steer = dog.steer(c.job.Thread, t.delivered)
	}
	emit(event.Event{Kind: event.Turn, Text: c.job.Title})
	emit(event.Event{Kind: event.Prompt, Text: c.prompt})
	answered := false
	result, err := c.agent.Turn(ctx, request, func(e plugins.Event) {
		answered = answered || e.Kind == plugins.EventText || e.Kind == plugins.EventAction
		heard()
		heard = timeOut(ctx, cancel, config.KeyIdleTimeout, work.IdleTimeout)
		c.follow(e, t, dog, emit)
	})
	dog.spend(result.Usage, true)
	c.gauge.read(result.Usage)
	t.gauge = c.gauge
	c.keep(t, result)
	c.classify(ctx, t, result.Interrupted, err)

	// What may never have reached the model is said again. A reply in a thread is
	// not counted, so saying its message again could go on without end.
	unheard := !t.Whole() && !answered && c.job.ID != ""
	if t.Fault != nil || unheard {
		t.delivered = nil
	}
	return t
}

// classify says how the agent's part of the turn ended.
func (c *talk) classify(ctx context.Context, t *Turn, interrupted bool, err error) {
	fault, isFault := errors.AsType[*plugins.Fault](err)
	switch {
	case err == nil && !interrupted:
	case ctx.Err() != nil:
		t.cut(context.Cause(ctx))
	case isFault:
		fault.Message = c.redact(fault.Message)
		t.cut(fault)
		t.Fault = fault
	case err != nil:
		t.Ending, t.Cause = rules.BrokeDown, errors.New(c.redact(err.Error()))
	default:
		t.Ending, t.Cause = rules.BrokeDown, errors.New("the agent broke off the turn")
	}
}

// mostDenied bounds what is kept of a turn's refused tools.
const mostDenied = 20

func (c *talk) follow(e plugins.Event, t *Turn, dog *watchdog, emit event.Sink) {
	var err error
	switch e.Kind {
	case plugins.EventConversation:
		err = c.noteConversation(e.Text)
	case plugins.EventSteered:
		err = c.store.ChangeThread(c.job.Thread, func(thread *workspace.Thread) { thread.Delivered(e.Text) })
		emit.Notice("The agent has your message.")
	case plugins.EventIdle:
		c.watch.Idle()
	case plugins.EventBusy:
		c.watch.Busy()
	case plugins.EventUsage:
		dog.spend(e.Usage, false)
		c.gauge.read(e.Usage)
	case plugins.EventCompacted:
		c.gauge.compacted = true
	case plugins.EventDenied:
		denied := text.Line(c.redact(e.Tool+" "+e.Text), 80)
		if len(t.Denied) < mostDenied && !slices.Contains(t.Denied, denied) {
			t.Denied = append(t.Denied, denied)
		}
		fallthrough
	case plugins.EventText, plugins.EventAction, plugins.EventOutput, plugins.EventNotice:
		emit(event.Event{Kind: event.Kind(e.Kind), Tool: e.Tool, Text: e.Text})
	default: // It only shows that the agent is alive.
	}
	if err != nil {
		emit.Warn("%v", err)
	}
}

func (c *talk) noteConversation(id string) error {
	if c.job.Thread == "" {
		return nil
	}
	return c.store.ChangeThread(c.job.Thread, func(thread *workspace.Thread) {
		if thread.Conversations[c.job.Engine].ID != id {
			thread.Conversations[c.job.Engine] = workspace.Conversation{ID: id}
		}
	})
}

const (
	largestSummary = 8 << 10
	largestNotes   = 32 << 10
)

// keep takes what the agent said, without secrets and within bounds.
func (c *talk) keep(t *Turn, result plugins.Result) {
	t.Text = c.redact(result.Text)
	t.Summary = t.Text
	if report := result.Report; report != nil {
		report.Summary = text.Clip(c.redact(report.Summary), largestSummary)
		report.Notes = text.Clip(c.redact(report.Notes), largestNotes)
		t.Report = report
		t.Summary = cmp.Or(report.Summary, t.Text)
	}
	if wakeup := result.Wakeup; wakeup != nil {
		wakeup.Reason = c.redact(wakeup.Reason)
		t.Wakeup = wakeup
	}
}

// hide takes the project's secrets, and whatever has the shape of one, out of all that may be committed.
func (t *Turn) hide(screen secret.Screen) {
	prose := []*string{&t.Text, &t.Summary}
	if t.Report != nil {
		prose = append(prose, &t.Report.Summary, &t.Report.Notes)
	}
	if t.Wakeup != nil {
		prose = append(prose, &t.Wakeup.Reason)
	}
	if t.Fault != nil {
		prose = append(prose, &t.Fault.Message)
	}
	for _, said := range prose {
		*said = screen.Redact(*said)
	}
}
