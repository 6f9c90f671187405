package claude

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"goal/plugins"
	"goal/plugins/idle"
)

// aliveInterval spaces out signs of life, which come with every streamed token.
const aliveInterval = time.Second

// turn follows the stream from one prompt until nothing of ours is left to run.
// It does no I/O but through send and emit.
type turn struct {
	session *plugins.Session
	send    func(input)
	emit    func(plugins.Event)
	newID   func() string

	inbox   inbox
	meter   meter
	actions actions

	idle  *idle.Watch
	hooks hooks
	// requesting is set from a request until its reply ends or begins a tool call.
	requesting bool
	// askedAgain is set once a rejected request has been repeated.
	askedAgain bool

	errorClass string
	limit      rateLimit
	overage    bool
	lastAlive  time.Time
	stopping   bool
	result     plugins.Result
	err        error
}

func newTurn(
	session *plugins.Session, conversationCost *float64, running hooks, send func(input), emit func(plugins.Event),
) *turn {
	return &turn{
		session: session, send: send, emit: emit, newID: uuid.NewString, idle: idle.New(emit), hooks: running,
		inbox:   inbox{unanswered: map[string]*delivery{}},
		meter:   meter{requests: map[string]tokens{}, conversationCost: conversationCost},
		actions: actions{running: map[string]*call{}},
	}
}

func (t *turn) begin(prompt string) { t.deliver(prompt, nil) }

func (t *turn) over() bool { return len(t.inbox.unanswered) == 0 }

func (t *turn) outcome() (plugins.Result, error) {
	if t.err != nil {
		return plugins.Result{}, t.err
	}
	t.result.Usage = t.meter.usage()
	return t.result, nil
}

func (t *turn) interrupt() {
	t.result.Interrupted = true
	t.stop()
}

// fail ends the turn with err, unless it is already being ended for another reason.
func (t *turn) fail(err error) {
	if !t.stopping {
		t.err = err
	}
	t.stop()
}

func (t *turn) stop() {
	if !t.stopping && !t.over() {
		t.send(controlRequest(t.newID(), question{Subtype: askInterrupt, CancelQueued: true}))
	}
	t.stopping = true
}

func (t *turn) askCost() {
	t.meter.costQuestion, t.meter.unpriced = t.newID(), false
	t.send(controlRequest(t.meter.costQuestion, question{Subtype: askCost}))
}

func (t *turn) read(line []byte) {
	before := t.meter.usage()
	out := parse(line)
	switch out.Type {
	case "command_lifecycle":
		t.readLifecycle(out)
	case "system":
		t.readSystem(out)
	case "stream_event":
		t.readStream(out)
	case "assistant":
		t.readAssistant(out)
	case "user":
		t.readToolResults(out)
	case "rate_limit_event":
		t.readLimit(out.Limit)
	case "control_request":
		t.readQuestion(out)
	case "control_response":
		if id := out.Response.RequestID; id != "" && id == t.meter.costQuestion {
			t.meter.price(out.Response.Answer.cost())
		}
	case "result":
		t.meter.settle(out)
		t.readResult(out)
	}
	t.readActivity(out)
	if usage := t.meter.usage(); usage != before {
		t.emit(plugins.Event{Kind: plugins.EventUsage, Usage: usage})
	}
	if now := time.Now(); now.Sub(t.lastAlive) >= aliveInterval {
		t.lastAlive = now
		t.emit(plugins.Event{Kind: plugins.EventAlive})
	}
}

func (t *turn) notice(format string, values ...any) {
	t.emit(plugins.Event{Kind: plugins.EventNotice, Text: fmt.Sprintf(format, values...)})
}

func (t *turn) readSystem(out *output) {
	switch out.Subtype {
	case "init":
		t.session.Conversation = out.SessionID
		t.emit(plugins.Event{Kind: plugins.EventConversation, Text: out.SessionID})
		if err := checkMode(t.session.Mode, out.Mode, out.Model); err != nil {
			t.fail(err)
		} else if !t.session.Prose && len(out.Tools) > 0 && !slices.Contains(out.Tools, reportTool) {
			t.fail(fault(plugins.FaultSetup,
				"your Claude Code settings leave the agent no way to report: add %s to the tools of the agent that they name",
				reportTool))
		}
	case "status":
		if out.Status == "requesting" {
			t.acknowledge()
		}
	case "permission_denied":
		t.deny(out.ToolUseID, out.ToolName, toolInput{})
		if out.DenialCode == "auto_mode_no_check_in_session" {
			t.fail(noVerdictsFault())
		}
	case "api_retry":
		t.notice("request failed (%s), retry %d of %d", out.ErrorClass, out.Attempt, out.MaxRetries)
		// The first retries may refresh a token. More come only from the user's own setting.
		if out.ErrorClass == authenticationFailed && out.Attempt > retries {
			t.fail(fault(plugins.FaultAccount, "Claude Code's login was rejected. %s", loginRemedy))
		}
	case "compact_boundary":
		if out.Parent == "" {
			t.meter.context = 0
			t.emit(plugins.Event{Kind: plugins.EventCompacted})
			t.notice("the conversation was compacted")
		}
	}
}

func (t *turn) readStream(out *output) {
	switch event := out.Event; {
	case out.Parent != "": // A subagent's replies are counted as they arrive whole.
	case event.Type == "message_start":
		t.meter.streaming = event.Message.ID
		t.meter.count(event.Message.ID, event.Message.Usage)
		t.meter.measure(t.meter.streaming)
	case event.Type == "message_delta":
		t.meter.count(t.meter.streaming, event.Usage)
		t.meter.measure(t.meter.streaming)
	}
}

func (t *turn) readAssistant(out *output) {
	t.meter.count(out.Message.ID, out.Message.Usage)
	ours := out.Parent == "" && t.inbox.running()
	if ours {
		t.errorClass = ""
		t.meter.measure(out.Message.ID)
	}
	if out.IsAPIError {
		if ours {
			t.errorClass, t.limit = out.ErrorClass, cmp.Or(out.ErrorParams.Limit, t.limit)
		}
		return
	}
	for _, b := range out.Message.Content {
		switch {
		case b.Type == "tool_use":
			t.startCall(b, ours)
		case b.Type == "text" && ours && b.Text != "":
			t.result.Text = string(b.Text)
			t.emit(plugins.Event{Kind: plugins.EventText, Text: t.result.Text})
		}
	}
	t.release()
}

func (t *turn) readLimit(limit rateLimit) {
	t.limit = limit
	if limit.paid() && !t.session.AllowOverage {
		t.overage = true
		t.fail(overageFault(limit))
	}
}

// readQuestion answers at once, since Claude Code would wait for ever.
func (t *turn) readQuestion(out *output) {
	request, r := out.Request, reply{Subtype: "success", RequestID: out.RequestID}
	switch {
	case request.Subtype == "hook_callback":
		r.Decision = &decision{Hook: t.bridgeWakeup(request.Callback, request.ToolUseID)}
	case request.Subtype != "can_use_tool":
		r.Subtype, r.Error = "error", "Nobody is here to answer."
	case permits(*t.session, request.ToolName, request.Input):
		r.Decision = &decision{Behavior: "allow"}
	default:
		r.Decision = &decision{Behavior: "deny", Message: "This needs permission, and nobody is here to give it."}
		t.deny(request.ToolUseID, request.ToolName, request.Input)
	}
	t.send(controlResponse(r))
}

func (t *turn) readResult(out *output) {
	// Its commands have ended with it, whether or not they were answered.
	clear(t.actions.running)
	if !t.inbox.answer(out) {
		return
	}
	t.result.Report = nil
	switch {
	case out.Subtype == "error_max_structured_output_retries":
		t.notice("the agent gave no valid report")
	case rejected(out, t.errorClass) && !t.askedAgain && !t.stopping:
		t.askedAgain = true
		t.notice("request rejected, asking once more: %s", out.complaint())
		t.deliver("The last request failed. Carry on.", nil)
	case out.IsError:
		t.fail(resultError(out, t.errorClass, t.limit))
	case out.Steps != nil && *out.Steps == 0:
		t.fail(fault(plugins.FaultSetup, "Claude Code kept the prompt from the model: check its UserPromptSubmit hooks. %s",
			out.Result))
	case len(out.Report) > 0 && !t.session.Prose:
		t.result.Report, _ = plugins.ParseReport(out.Report) // What is no report is none.
	}
}
