package codex

import (
	"cmp"
	"path/filepath"
	"strings"
	"time"

	"goal/plugins"
	"goal/plugins/idle"
)

// stream folds Codex's messages into events and a result. It does no I/O.
type stream struct {
	thread *thread
	emit   func(plugins.Event)
	idle   *idle.Watch

	usage plugins.Usage
	text  string
	// steering holds the ids of messages that have not reached the model yet.
	steering map[string]bool
	// approved and denial record what the automatic reviewer has decided.
	approved bool
	denial   string
	// haunted is set once a script that an earlier turn left waiting has acted in this one.
	haunted bool

	attempt
}

// attempt is the state of one of Codex's turns.
type attempt struct {
	turnID string
	begun  bool
	report *plugins.Report
	// running holds the item ids of commands that have not ended.
	running map[string]bool
	// refused is a read-only path that a patch under review would change.
	refused string
	end     turnState
}

func newStream(t *thread, emit func(plugins.Event)) *stream {
	return &stream{thread: t, emit: emit, idle: idle.New(emit), steering: map[string]bool{}}
}

func (s *stream) begin(turnID string) {
	s.attempt = attempt{turnID: turnID, running: map[string]bool{}}
}

// mustStop tells whether the engine has a reason of its own to interrupt.
func (s *stream) mustStop() bool { return s.refused != "" || s.thread.overspends(time.Now()) }

func (s *stream) say(kind plugins.EventKind, text string) {
	if text != "" {
		s.emit(plugins.Event{Kind: kind, Text: text})
	}
}

func (s *stream) apply(m *message) {
	p := &m.Params
	if p.ThreadID != "" && p.ThreadID != s.thread.id {
		return
	}
	defer s.readActivity(m)
	switch m.Method {
	case "":
		if m.ID != nil && string(m.ID) == s.thread.allowance.question {
			s.thread.allowance.answered(m)
		}
	case "thread/tokenUsage/updated":
		s.count(p)
	case "account/rateLimits/updated":
		s.thread.allowance.update(p.RateLimits)
	case "warning", "configWarning":
		// Codex falls back on its own copy of bubblewrap, so that warning asks for nothing.
		if text := string(cmp.Or(p.Message, p.Summary)); !strings.Contains(text, "use the bundled bubblewrap") {
			s.say(plugins.EventNotice, text)
		}
	default:
		if cmp.Or(p.TurnID, p.Turn.ID) == s.turnID {
			s.applyToTurn(m.Method, p)
		} else if m.Method == "item/started" {
			s.haunted = true
			s.describe(plugins.EventAction, &p.Item)
		}
	}
}

func (s *stream) applyToTurn(method string, p *params) {
	switch method {
	case "turn/started":
		s.begun = true
	case "turn/completed":
		s.end = p.Turn
	case "item/started":
		s.itemStarted(&p.Item)
	case "item/completed":
		s.itemCompleted(&p.Item)
	case "error":
		if p.WillRetry {
			s.say(plugins.EventNotice, p.Error.String())
		}
	case "mcpServer/elicitation/request":
		s.emit(plugins.Event{Kind: plugins.EventDenied, Tool: "Call", Text: p.ServerName})
	case "item/autoApprovalReview/started":
		s.guard(p.Action.Files)
	case "item/autoApprovalReview/completed":
		s.approved = s.approved || p.Review.Status == "approved"
		if p.Review.Status == "denied" || p.Review.Status == "timedOut" {
			s.denial = cmp.Or(p.Review.Rationale, p.Review.Status)
		}
	default:
		s.emit(plugins.Event{Kind: plugins.EventAlive})
	}
}

// count adds one request's tokens. Codex repeats its last figures on resume and
// on some failures, and starts its total again when the context window fills.
func (s *stream) count(p *params) {
	total := p.TokenUsage.Total.spent()
	added := min(total-s.thread.tokens, p.TokenUsage.Last.spent())
	s.thread.tokens = total
	if added > 0 && p.TurnID == s.turnID {
		s.usage.Tokens += added
		s.usage.Context = p.TokenUsage.Last.InputTokens
		s.emit(plugins.Event{Kind: plugins.EventUsage, Usage: s.usage})
	}
}

// guard keeps the reviewer from approving a patch to a read-only path.
func (s *stream) guard(files []string) {
	dir := s.thread.session.Dir
	for _, file := range files {
		for _, guarded := range s.thread.guarded {
			if _, inside := within(filepath.Join(dir, guarded), file); inside {
				s.refused, _ = within(dir, file)
				s.emit(plugins.Event{Kind: plugins.EventDenied, Tool: "Edit", Text: s.refused})
				return
			}
		}
	}
}

func (s *stream) itemStarted(it *item) {
	switch it.Type {
	case "commandExecution":
		s.running[it.ID] = true
		s.describe(plugins.EventAction, it)
	case "contextCompaction":
		s.say(plugins.EventNotice, "Codex is compacting the conversation.")
	case "reasoning":
		s.emit(plugins.Event{Kind: plugins.EventAlive})
	case "webSearch": // Its query is known only at the end.
	default:
		s.describe(plugins.EventAction, it)
	}
}

func (s *stream) itemCompleted(it *item) {
	delete(s.running, it.ID)
	if it.Status == "declined" && s.refused == "" {
		s.describe(plugins.EventDenied, it)
	}
	switch it.Type {
	case "userMessage":
		s.heard(it.ClientID)
	case "contextCompaction":
		s.usage.Context = 0
		s.emit(plugins.Event{Kind: plugins.EventCompacted})
	case "agentMessage", "plan":
		s.said(it)
	case "webSearch":
		s.describe(plugins.EventAction, it)
	case "commandExecution":
		s.say(plugins.EventOutput, string(it.AggregatedOutput))
	case "mcpToolCall":
		for _, content := range it.Result.Content {
			s.say(plugins.EventOutput, string(content.Text))
		}
		s.say(plugins.EventOutput, string(it.Error.Message))
	}
}

// heard notes that a user message has joined the thread's saved history, from
// which Codex builds its next request.
func (s *stream) heard(id string) {
	s.report = nil // It did not answer this message.
	if s.steering[id] {
		delete(s.steering, id)
		s.say(plugins.EventSteered, id)
	}
	if !s.thread.announced {
		s.thread.announced, s.thread.session.Conversation = true, s.thread.id
		s.say(plugins.EventConversation, s.thread.id)
	}
}

func (s *stream) said(it *item) {
	report, err := plugins.ParseReport([]byte(it.Text))
	s.report = nil
	switch {
	case err != nil || s.thread.session.Prose:
		s.text = cmp.Or(it.Text, s.text)
		s.say(plugins.EventText, it.Text)
	case it.Phase == "commentary" || it.Delivery == "async":
		// The schema binds every message, so a remark along the way can look like a report.
		s.say(plugins.EventText, report.Summary)
	default:
		s.report = report
	}
}

// describe emits one line for each action that the item stands for.
func (s *stream) describe(kind plugins.EventKind, it *item) {
	line := func(tool, text string) {
		s.report = nil // More work followed it.
		s.emit(plugins.Event{Kind: kind, Tool: tool, Text: text})
	}
	relative := func(path string) string {
		path, _ = within(s.thread.session.Dir, path)
		return filepath.ToSlash(path)
	}
	switch it.Type {
	case "commandExecution":
		_, script := unwrap(it.Command)
		if first, _, more := strings.Cut(script, "\n"); more {
			script = first + " …"
		}
		line("Run", script)
	case "fileChange":
		for _, change := range it.Changes {
			line("Edit", relative(change.Path))
		}
	case "mcpToolCall":
		line("Call", it.Server+"."+it.Tool)
	case "webSearch":
		line("Search", it.Query)
	case "imageView":
		line("Read", relative(it.Path))
	}
}

func (s *stream) result(interrupted bool) plugins.Result {
	result := plugins.Result{Text: s.text, Usage: s.usage, Interrupted: interrupted}
	if !interrupted {
		result.Report = s.report
	}
	return result
}

// outcome tells how a turn that the runner did not interrupt has ended.
func (s *stream) outcome(now time.Time) (plugins.Result, error) {
	cut := s.end.Status == "interrupted" || s.end.Error.Info.Code == "tooManyDenials"
	switch {
	case s.end.Status == "completed":
		return s.result(false), nil
	case !cut:
		return plugins.Result{}, turnFault(s.end.Error, s.thread.allowance.latest, now)
	case s.thread.overspends(now):
		return plugins.Result{}, s.thread.allowance.overageFault(now)
	case s.denial != "" && !s.approved:
		return plugins.Result{}, fault(plugins.FaultMode, "Codex's auto-review refused every request (%s). "+
			`Set permission = "edit" to work inside the sandbox, where the goal's checks are still allowed.`, s.denial)
	}
	s.say(plugins.EventNotice, "The turn ended early, after too many refused requests.")
	return s.result(true), nil
}
