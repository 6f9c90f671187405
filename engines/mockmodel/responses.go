package mockmodel

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
)

// FailContextWindow says that the conversation is too long. Only the Responses API gives it.
const FailContextWindow Failure = "context-window"

type responsesEvent struct {
	Type     string          `json:"type"`
	Item     *responsesItem  `json:"item,omitempty"`
	Response json.RawMessage `json:"response,omitempty"`
}

type responsesItem struct {
	Type      string          `json:"type"`
	ID        string          `json:"id,omitempty"`
	Role      string          `json:"role,omitempty"`
	Phase     string          `json:"phase,omitempty"`
	Content   []responsesText `json:"content,omitempty"`
	CallID    string          `json:"call_id,omitempty"`
	Namespace string          `json:"namespace,omitempty"`
	Name      string          `json:"name,omitempty"`
	Arguments string          `json:"arguments,omitempty"`
	Input     string          `json:"input,omitempty"`
}

type responsesText struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

func (s *Server) serveResponses(mux *http.ServeMux) {
	mux.HandleFunc("GET /backend-api/wham/usage", s.answerUsage)
	mux.HandleFunc("POST /v1/responses", func(w http.ResponseWriter, r *http.Request) {
		body := readBody(r)
		if answer, side := s.codexSideAnswer(r); side {
			s.recordSide(body)
			streamResponse(w, Step{Say: answer})
			return
		}
		step, answered := s.next(r, body)
		s.addHeaders(w, step)
		switch {
		case !answered:
		case step.Fail != "":
			failResponse(w, step)
		default:
			streamResponse(w, step)
		}
	})
}

// answerUsage gives a ChatGPT account's own limit, and no other model's.
func (s *Server) answerUsage(w http.ResponseWriter, _ *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	figure := func(name string) string { return cmp.Or(s.limits.Get("X-Codex-Primary-"+name), "0") }
	credits := func(name string) bool { return s.limits.Get("X-Codex-Credits-"+name) == "true" }
	w.Header().Set("Content-Type", "application/json")
	_, _ = fmt.Fprintf(w, `{"plan_type":"pro","rate_limit":{"allowed":true,"limit_reached":false,"primary_window":`+
		`{"used_percent":%s,"limit_window_seconds":18000,"reset_after_seconds":3600,"reset_at":%s}},`+
		`"credits":{"has_credits":%t,"unlimited":%t}}`,
		figure("Used-Percent"), figure("Reset-At"), credits("Has-Credits"), credits("Unlimited"))
}

// codexSideAnswer answers the requests that Codex makes for itself.
func (s *Server) codexSideAnswer(r *http.Request) (string, bool) {
	review := r.Header.Get("X-Openai-Subagent") == "guardian"
	switch {
	case review && s.denies():
		return `{"outcome":"deny","rationale":"The mock reviewer refuses everything."}`, true
	case review:
		return `{"outcome":"allow"}`, true
	}
	return "A summary of the conversation.", strings.Contains(r.Header.Get("X-Codex-Turn-Metadata"),
		`"request_kind":"compaction"`)
}

func streamResponse(w http.ResponseWriter, step Step) {
	var events []responsesEvent
	for _, item := range responsesItems(step) {
		events = append(events, responsesEvent{Type: "response.output_item.done", Item: &item})
	}
	const outputTokens = 10
	inputTokens := step.InputTokens + step.CachedTokens
	writeResponsesEvents(w, append(events, responsesEvent{Type: "response.completed", Response: fmt.Appendf(nil,
		`{"id":"resp_%s","usage":{"input_tokens":%d,"input_tokens_details":{"cached_tokens":%d},`+
			`"output_tokens":%d,"total_tokens":%d}}`,
		uuid.NewString(), inputTokens, step.CachedTokens, outputTokens, inputTokens+outputTokens)})...)
}

func writeResponsesEvents(w http.ResponseWriter, events ...responsesEvent) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		_, _ = fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event.Type, responsesJSON(event))
	}
}

func responsesItems(step Step) []responsesItem {
	var items []responsesItem
	if step.Run != "" {
		items = append(items, responsesCall("exec_command", execArguments(step)))
	}
	if step.Write != "" {
		items = append(items, responsesCall("apply_patch", responsesJSON(addFilePatch(step.Write, step.Content))))
	}
	if step.Tool != "" {
		items = append(items, responsesCall(step.Tool, cmp.Or(string(step.Input), "{}")))
	}
	if step.Report != nil {
		items = append(items, responsesMessage("final_answer", responsesJSON(step.Report)))
	}
	if step.Say == "" {
		return items
	}
	phase := "commentary"
	if len(items) == 0 {
		phase = "final_answer"
	}
	return append([]responsesItem{responsesMessage(phase, step.Say)}, items...)
}

func responsesMessage(phase, text string) responsesItem {
	return responsesItem{
		Type: "message", ID: "msg_" + uuid.NewString(), Role: "assistant", Phase: phase,
		Content: []responsesText{{Type: "output_text", Text: text}},
	}
}

// responsesCall calls "name" or "namespace.name". An input that is a JSON
// string goes to a free-form tool, such as apply_patch.
func responsesCall(tool, input string) responsesItem {
	item := responsesItem{Type: "custom_tool_call", CallID: "call_" + uuid.NewString(), Name: tool}
	if namespace, name, found := strings.Cut(tool, "."); found {
		item.Namespace, item.Name = namespace, name
	}
	if json.Unmarshal([]byte(input), &item.Input) != nil {
		item.Type, item.Arguments = "function_call", input
	}
	return item
}

func execArguments(step Step) string {
	escalation := ""
	if step.Escalate {
		escalation = `,"sandbox_permissions":"require_escalated","justification":"The script asks for it."`
	}
	// Codex hands back a command that is still running after yield_time_ms, and this is the most it takes.
	return fmt.Sprintf(`{"cmd":%s,"yield_time_ms":30000%s}`, responsesJSON(step.Run), escalation)
}

// addFilePatch also replaces a file. A patch ends every line with a newline.
func addFilePatch(path, content string) string {
	var patch strings.Builder
	patch.WriteString("*** Begin Patch\n*** Add File: " + path + "\n")
	for line := range strings.Lines(content) {
		patch.WriteString("+" + strings.TrimSuffix(line, "\n") + "\n")
	}
	return patch.String() + "*** End Patch"
}

func failResponse(w http.ResponseWriter, step Step) {
	refuse := func(status int, code, message string) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = fmt.Fprintf(w, `{"error":{"type":%[1]q,"code":%[1]q,"message":%[2]q}}`, code, message)
	}
	switch step.Fail {
	case FailUsageLimit:
		w.Header().Set("X-Codex-Primary-Used-Percent", "100")
		w.Header().Set("X-Codex-Primary-Window-Minutes", "300")
		if step.ResetSeconds > 0 {
			w.Header().Set("X-Codex-Primary-Reset-At", strconv.FormatInt(time.Now().Unix()+int64(step.ResetSeconds), 10))
		}
		refuse(http.StatusTooManyRequests, "usage_limit_reached", "The usage limit has been reached")
	case FailRateLimit:
		refuse(http.StatusTooManyRequests, "rate_limit_exceeded", "Too many requests")
	case FailNoCredit:
		refuse(http.StatusTooManyRequests, "insufficient_quota", "The quota is used up")
	case FailUnauthorized:
		refuse(http.StatusUnauthorized, "invalid_api_key", "Incorrect API key provided")
	case FailOverloaded:
		refuse(http.StatusServiceUnavailable, "server_is_overloaded", "The server is overloaded")
	case FailRejected:
		refuse(http.StatusBadRequest, "content_filter", "The response was filtered")
	case FailTooLarge:
		refuse(http.StatusRequestEntityTooLarge, "request_too_large", "The request is too large")
	case FailRefusal:
		writeResponsesEvents(w, responsesEvent{Type: "response.failed", Response: json.RawMessage(
			`{"error":{"code":"invalid_prompt","message":"This prompt was flagged"}}`)})
	case FailContextWindow:
		writeResponsesEvents(w, responsesEvent{Type: "response.failed", Response: json.RawMessage(
			`{"error":{"code":"context_length_exceeded","message":"The input exceeds the context window"}}`)})
	default:
		refuse(http.StatusBadRequest, "invalid_request_error", "The mock does not know the failure "+string(step.Fail))
	}
}

func responsesJSON[Value any](value Value) string {
	data, _ := json.Marshal(value) // The mock's own types always encode.
	return string(data)
}
