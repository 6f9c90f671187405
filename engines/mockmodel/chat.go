package mockmodel

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"strconv"
)

const chatOutputTokens = 10

// FailFiltered is a reply that a content filter withholds. Only chat completions and Gemini's API give it.
const FailFiltered Failure = "filtered"

// chatDialect names an agent's tools. Each agent has a base URL of its own, so
// that the dialect does not depend on which tools a mode leaves on offer.
type chatDialect struct {
	shell, write, pathKey, contentKey string
	// workTree finds the work tree in a request: file tools want absolute paths.
	workTree *regexp.Regexp
}

type chatRequest struct {
	Tools    []json.RawMessage `json:"tools"`
	Messages json.RawMessage   `json:"messages"`
}

type chatChunk struct {
	ID      string       `json:"id"`
	Object  string       `json:"object"`
	Model   string       `json:"model"`
	Choices []chatChoice `json:"choices"`
	Usage   *chatUsage   `json:"usage,omitempty"`
}

type chatChoice struct {
	Index        int       `json:"index"`
	Delta        chatDelta `json:"delta"`
	FinishReason string    `json:"finish_reason,omitempty"`
}

type chatDelta struct {
	Role      string         `json:"role,omitempty"`
	Content   string         `json:"content,omitempty"`
	ToolCalls []chatToolCall `json:"tool_calls,omitempty"`
	filtered  bool
}

type chatToolCall struct {
	Index    int          `json:"index"`
	ID       string       `json:"id"`
	Type     string       `json:"type"`
	Function chatFunction `json:"function"`
}

type chatFunction struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

type chatUsage struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
	Total      int `json:"total_tokens"`
}

// serveChat serves OpenAI's chat completions, which Qwen Code, opencode and Copilot CLI speak,
// and Gemini's API, which carries the same replies.
func (s *Server) serveChat(mux *http.ServeMux) {
	mux.Handle("POST /qwen/chat/completions", s.chatHandler(chatDialect{
		shell: "run_shell_command", write: "write_file", pathKey: "file_path", contentKey: "content",
		workTree: regexp.MustCompile(`working in the directory: (.+?)\\n`),
	}))
	mux.Handle("POST /copilot/chat/completions", s.chatHandler(chatDialect{
		shell: "bash", write: "create", pathKey: "path", contentKey: "file_text",
		workTree: regexp.MustCompile(`Current working directory: (.+?)\\n`),
	}))
	mux.HandleFunc("POST /gemini/v1beta/models/{call}", s.answerGemini)
	mux.Handle("POST /opencode/chat/completions", s.chatHandler(chatDialect{
		shell: "bash", write: "write", pathKey: "filePath", contentKey: "content",
		workTree: regexp.MustCompile(`Working directory: (.+?)\\n`),
	}))
}

func (s *Server) chatHandler(dialect chatDialect) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body := readBody(r)
		var request chatRequest
		if err := json.Unmarshal(body, &request); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		if len(request.Tools) == 0 { // A title or a summary.
			s.recordSide(body)
			streamChat(w, chatDelta{Content: "ok"}, 0)
			return
		}
		step, answer := s.next(r, body)
		switch {
		case !answer:
		case step.Fail == FailFiltered:
			streamChat(w, chatDelta{filtered: true}, step.InputTokens)
		case step.Fail != "":
			failChat(w, step)
		default:
			streamChat(w, dialect.reply(step, request, len(s.Requests())), step.InputTokens)
		}
	}
}

func (d chatDialect) reply(step Step, request chatRequest, serial int) chatDelta {
	delta := chatDelta{Content: step.Say}
	var call chatFunction
	switch {
	case step.Report != nil:
		return chatDelta{Content: chatJSON(step.Report)} // The report is the whole message.
	case step.Run != "":
		call = chatFunction{d.shell, chatJSON(map[string]string{"command": step.Run, "description": "Run a command"})}
	case step.Write != "":
		path := step.Write
		if tree := d.workTree.FindSubmatch(request.Messages); tree != nil && !filepath.IsAbs(path) {
			path = filepath.Join(string(tree[1]), path)
		}
		call = chatFunction{d.write, chatJSON(map[string]string{d.pathKey: path, d.contentKey: step.Content})}
	case step.Tool != "":
		call = chatFunction{step.Tool, string(step.Input)}
	default:
		return delta
	}
	delta.ToolCalls = []chatToolCall{{ID: "call_" + strconv.Itoa(serial), Type: "function", Function: call}}
	return delta
}

func streamChat(w http.ResponseWriter, delta chatDelta, inputTokens int) {
	delta.Role = "assistant"
	finish := "stop"
	if len(delta.ToolCalls) > 0 {
		finish = "tool_calls"
	}
	if delta.filtered {
		finish = "content_filter"
	}
	w.Header().Set("Content-Type", "text/event-stream")
	usage := chatUsage{inputTokens, chatOutputTokens, inputTokens + chatOutputTokens}
	for _, chunk := range []chatChunk{
		{Choices: []chatChoice{{Delta: delta}}},
		{Choices: []chatChoice{{FinishReason: finish}}, Usage: &usage},
	} {
		chunk.ID, chunk.Object, chunk.Model = "chatcmpl-mock", "chat.completion.chunk", chatModel
		_, _ = fmt.Fprintf(w, "data: %s\n\n", chatJSON(chunk))
	}
	_, _ = fmt.Fprint(w, "data: [DONE]\n\n")
}

// chatFailure is an error as an API gives it.
type chatFailure struct {
	status        int
	code, message string
}

func chatFailureOf(step Step) chatFailure {
	return map[Failure]chatFailure{
		FailUsageLimit:   {http.StatusTooManyRequests, "usage_limit_reached", "The usage limit has been reached"},
		FailRateLimit:    {http.StatusTooManyRequests, "rate_limit_exceeded", "Rate limit reached for requests"},
		FailUnauthorized: {http.StatusUnauthorized, "invalid_api_key", "Incorrect API key provided"},
		FailNoCredit:     {http.StatusPaymentRequired, "insufficient_credits", "Insufficient credits"},
		FailOverloaded:   {http.StatusServiceUnavailable, "server_error", "The server is overloaded"},
	}[step.Fail]
}

func failChat(w http.ResponseWriter, step Step) {
	failure := chatFailureOf(step)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Retry-After-Ms", "1") // An agent's own retries cost a test no time.
	w.WriteHeader(failure.status)
	_, _ = fmt.Fprintf(w, `{"error":{"type":%[1]q,"code":%[1]q,"message":%[2]q}}`, failure.code, failure.message)
}

func chatJSON[Value any](value Value) string {
	data, _ := json.Marshal(value) // Strings and numbers always encode.
	return string(data)
}
