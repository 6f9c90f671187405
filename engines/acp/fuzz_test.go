package acp

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"goal/plugins"
)

// FuzzStream feeds an agent's output to a turn, in each dialect. Whatever it holds,
// the turn permits only what its mode does, and counts nothing below zero.
func FuzzStream(f *testing.F) {
	update := func(fields string) string {
		return `{"method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":` + fields + "}}}\n"
	}
	ask := func(call string) string {
		return `{"id":1,"method":"session/request_permission","params":{"sessionId":"s",` +
			`"toolCall":{"toolCallId":"1",` + call +
			`},"options":[{"optionId":"a","name":"","kind":"allow_always"},` +
			`{"optionId":"b","name":"","kind":"allow_once"}]}}` + "\n"
	}
	for _, seed := range []string{
		update(`"agent_message_chunk","content":{"type":"text","text":"{\"status\":\"done\"}"}`),
		update(`"agent_message_chunk","content":{"type":"text","text":"Info: a"},` +
			`"_meta":{"usage":{"inputTokens":1,"outputTokens":2,"totalTokens":3,"cachedReadTokens":9}}`),
		update(`"usage_update","used":9,"size":99`) + update(`"usage_update","used":2,"size":99`),
		update(`"tool_call","toolCallId":"1","title":"ls","kind":"execute"`) + ask(`"rawInput":{"command":"ls -l"}`),
		ask(`"kind":"edit","content":[{"type":"diff","path":"../a","newText":""}]`),
		`{"method":"github.com/copilot/sessionEvent",` +
			`"params":{"sessionId":"s","type":"assistant.usage","data":{"inputTokens":4}}}`,
		"a banner\nnull\n[]",
	} {
		f.Add([]byte(seed))
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, stream []byte) {
		for _, dialect := range []dialect{"", dialectCopilot, dialectGemini, dialectQwen} {
			for _, mode := range []plugins.Mode{plugins.ModePlan, plugins.ModeDefault} {
				session := plugins.Session{Dir: dir, Conversation: "s", Mode: mode, Allow: []string{"ls"}}
				playStream(t, agent{dialect: dialect}, session, stream)
			}
		}
	})
}

func playStream(t *testing.T, agent agent, session plugins.Session, stream []byte) {
	t.Helper()
	var l listener
	l.begin(newTranscript(agent, session, func(event plugins.Event) {
		if event.Usage.Tokens < 0 {
			t.Errorf("counted %d tokens", event.Usage.Tokens)
		}
	}), nil)
	for line := range bytes.Lines(stream) {
		var message struct{ Params sdk.RequestPermissionRequest }
		if l.hear(line) || json.Unmarshal(line, &message) != nil {
			continue
		}
		// An agent could give two options one id.
		for i, option := range message.Params.Options {
			message.Params.Options[i].OptionId = sdk.PermissionOptionId(option.Kind)
		}
		picked := l.decide(message.Params).Selected
		if picked == nil || picked.OptionId == "reject_once" {
			continue
		}
		command := strings.TrimSpace(l.turn.tools[message.Params.ToolCall.ToolCallId].command)
		allowed := strings.HasPrefix(command+" ", "ls ") && !strings.ContainsAny(command, ";|`$\n")
		if picked.OptionId != "allow_once" || session.Mode == plugins.ModePlan || !allowed {
			t.Errorf("%s mode picked %s for %q", session.Mode, picked.OptionId, command)
		}
	}
	l.answered(nil)
	if result := l.end(); result.Report != nil && result.Report.Status == "" {
		t.Errorf("a report has no status: %+v", result.Report)
	}
}
