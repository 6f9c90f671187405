package mockmodel

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
)

var geminiDialect = chatDialect{
	shell: "run_shell_command", write: "write_file", pathKey: "file_path", contentKey: "content",
	workTree: regexp.MustCompile(`Workspace Directories:\W*\\n +- (.+?)\\n`),
}

// geminiRequest is a request as the mock records it, with the model that its path names.
type geminiRequest struct {
	Model    string            `json:"model"`
	System   json.RawMessage   `json:"systemInstruction,omitempty"`
	Contents json.RawMessage   `json:"contents"`
	Tools    []json.RawMessage `json:"tools,omitempty"`
}

type geminiPart struct {
	Text string      `json:"text,omitempty"`
	Call *geminiCall `json:"functionCall,omitempty"`
}

type geminiCall struct {
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
}

func (s *Server) answerGemini(w http.ResponseWriter, r *http.Request) {
	model, method, _ := strings.Cut(r.PathValue("call"), ":")
	request := geminiRequest{Model: model}
	if err := json.Unmarshal(readBody(r), &request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	body := []byte(chatJSON(request))
	w.Header().Set("Content-Type", "application/json")
	if method != "streamGenerateContent" { // A summary, or a look for loops.
		s.recordSide(body)
		_, _ = fmt.Fprint(w, geminiReply(chatDelta{Content: "{}"}, 0))
		return
	}
	step, answer := s.next(r, body)
	switch {
	case !answer:
	case step.Fail == FailFiltered:
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = fmt.Fprint(w, `data: {"candidates":[{"finishReason":"SAFETY"}]}`+"\n\n")
	case step.Fail != "":
		failure := chatFailureOf(step)
		w.WriteHeader(failure.status)
		_, _ = fmt.Fprintf(w, `{"error":{"code":%d,"message":%q}}`, failure.status, failure.message)
	default:
		delta := geminiDialect.reply(step, chatRequest{Messages: request.Contents}, 0)
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = fmt.Fprintf(w, "data: %s\n\n", geminiReply(delta, step.InputTokens))
	}
}

func geminiReply(delta chatDelta, inputTokens int) string {
	var parts []geminiPart
	if delta.Content != "" {
		parts = append(parts, geminiPart{Text: delta.Content})
	}
	for _, call := range delta.ToolCalls {
		parts = append(parts, geminiPart{Call: &geminiCall{call.Function.Name, json.RawMessage(call.Function.Arguments)}})
	}
	return fmt.Sprintf(`{"candidates":[{"content":{"role":"model","parts":%s},"finishReason":"STOP"}],`+
		`"usageMetadata":{"promptTokenCount":%d,"candidatesTokenCount":%d}}`, chatJSON(parts), inputTokens, chatOutputTokens)
}
