package mockmodel

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

type anthropicMessage struct {
	ID      string           `json:"id"`
	Type    string           `json:"type"`
	Role    string           `json:"role"`
	Model   string           `json:"model"`
	Content []anthropicBlock `json:"content"`
	Usage   anthropicUsage   `json:"usage"`
	anthropicEnding
}

// anthropicEnding is the part of a message that a stream gives last.
type anthropicEnding struct {
	StopReason string          `json:"stop_reason,omitempty"`
	Verdicts   json.RawMessage `json:"safeguard_results,omitempty"`
}

type anthropicUsage struct {
	Input  int `json:"input_tokens"`
	Output int `json:"output_tokens"`
	Cached int `json:"cache_read_input_tokens"`
}

type anthropicBlock struct {
	Type  string          `json:"type"`
	Text  string          `json:"text,omitempty"`
	ID    string          `json:"id,omitempty"`
	Name  string          `json:"name,omitempty"`
	Input json.RawMessage `json:"input,omitempty"`
}

func newAnthropicMessage(model string, step Step) *anthropicMessage {
	m := &anthropicMessage{
		ID: "msg_" + rand.Text(), Type: "message", Role: "assistant", Model: model,
		Content: []anthropicBlock{}, Usage: anthropicUsage{Input: step.InputTokens, Output: 10, Cached: step.CachedTokens},
	}
	m.StopReason = "end_turn"
	if step.Fail == FailRefusal {
		m.StopReason = "refusal"
	}
	if step.Say != "" {
		m.Content = append(m.Content, anthropicBlock{Type: "text", Text: step.Say})
	}
	if step.Write != "" {
		m.call("Write", anthropicJSON(map[string]string{"file_path": step.Write, "content": step.Content}))
	}
	if step.Run != "" {
		m.call("Bash", anthropicJSON(struct {
			Command  string `json:"command"`
			Escalate bool   `json:"dangerouslyDisableSandbox,omitempty"`
		}{step.Run, step.Escalate}))
	}
	if step.Tool != "" {
		m.call(step.Tool, json.RawMessage(cmp.Or(string(step.Input), "{}")))
	}
	if step.Report != nil {
		m.call("StructuredOutput", anthropicJSON(step.Report))
	}
	return m
}

func (m *anthropicMessage) call(tool string, input json.RawMessage) {
	m.Content = append(m.Content, anthropicBlock{Type: "tool_use", ID: "toolu_" + rand.Text(), Name: tool, Input: input})
	m.StopReason = "tool_use"
}

// review adds the server's verdict on each tool call, which auto mode obeys.
func (m *anthropicMessage) review(deny bool) {
	verdict := json.RawMessage(`{"type":"evaluated","outcome":"not_flagged"}`)
	if deny {
		verdict = json.RawMessage(`{"type":"evaluated","outcome":"flagged","explanation":"The mock refuses everything."}`)
	}
	verdicts := map[string]json.RawMessage{}
	for _, block := range m.Content {
		if block.ID != "" {
			verdicts[block.ID] = verdict
		}
	}
	m.Verdicts = fmt.Appendf(nil, `[{"type":"dangerous_tool_use","status":{"type":"available","tool_uses":%s}}]`,
		anthropicJSON(verdicts))
}

func (m *anthropicMessage) write(w http.ResponseWriter, stream bool) {
	if !stream {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(anthropicJSON(m))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	start := *m
	start.Content, start.Usage.Output, start.anthropicEnding = []anthropicBlock{}, 1, anthropicEnding{}
	anthropicEvent(w, "message_start", `,"message":%s`, anthropicJSON(start))
	for i, block := range m.Content {
		empty := `{"type":"text","text":""}`
		delta := map[string]string{"type": "text_delta", "text": block.Text}
		if block.ID != "" {
			delta = map[string]string{"type": "input_json_delta", "partial_json": string(block.Input)}
			block.Input = json.RawMessage("{}")
			empty = string(anthropicJSON(block))
		}
		anthropicEvent(w, "content_block_start", `,"index":%d,"content_block":%s`, i, empty)
		anthropicEvent(w, "content_block_delta", `,"index":%d,"delta":%s`, i, anthropicJSON(delta))
		anthropicEvent(w, "content_block_stop", `,"index":%d`, i)
	}
	anthropicEvent(w, "message_delta", `,"delta":%s,"usage":%s`, anthropicJSON(m.anthropicEnding), anthropicJSON(m.Usage))
	anthropicEvent(w, "message_stop", "")
}

func anthropicEvent(w io.Writer, kind, fields string, values ...any) {
	_, _ = fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q%s}\n\n", kind, fmt.Sprintf(fields, values...))
}

// anthropicJSON panics on a script whose Input is not JSON, which fails the request.
func anthropicJSON[Value any](value Value) json.RawMessage {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}
