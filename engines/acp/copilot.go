package acp

import (
	"encoding/json"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"goal/plugins"
)

func copilot() agent {
	return agent{
		title: "Copilot CLI", command: "copilot", args: []string{"--acp"}, install: "@github/copilot",
		tested:       "1.0.102",
		modelFlag:    "--model",
		keys:         []string{"COPILOT_GITHUB_TOKEN", "COPILOT_PROVIDER_API_KEY", "COPILOT_PROVIDER_BEARER_TOKEN"},
		confine:      confineCopilot,
		capabilities: []plugins.Capability{plugins.CanResume, plugins.CanCountTokens},
		settings: []string{
			".github/hooks", ".github/copilot", ".github/extensions", ".github/mcp.json", ".github/lsp.json",
			".mcp.json", ".claude",
		},
		dialect: dialectCopilot,
	}
}

// confineCopilot has little to do: over the protocol, Copilot CLI asks for every
// command and edit unless it is told to allow them all.
func confineCopilot(session plugins.Session) (launch, error) {
	// A subagent can outlive a turn.
	start := launch{args: []string{"--no-ask-user", "--excluded-tools=task"}}
	if session.Mode != plugins.ModeDefault {
		start.env = []string{"COPILOT_ALLOW_ALL=false"}
	}
	if session.Mode == plugins.ModePlan {
		start.args = append(start.args, "--available-tools=view,grep,rg,glob")
	}
	return start, nil
}

// Copilot CLI ends a prompt as usual when the model's API fails, and tells of the
// failure in the model's voice. Only its own events, which a client must ask for,
// tell the two apart.
const (
	copilotEventMethod = "github.com/copilot/sessionEvent"
	copilotEvents      = `{"_meta":{"github.com/copilot":{"events":["session.error","assistant.usage"]}}}`
)

type copilotEvent struct {
	SessionID string
	Type      string
	Data      struct {
		Message                                    string
		StatusCode                                 int
		InputTokens, OutputTokens, CacheReadTokens int64
		FinishReason                               string
	}
}

func (t *transcript) copilotEvent(params json.RawMessage) {
	var event copilotEvent
	if json.Unmarshal(params, &event) != nil || event.SessionID != t.session.Conversation {
		return
	}
	switch data := event.Data; event.Type {
	case "session.error":
		t.reply.failure = &sdk.RequestError{Code: data.StatusCode, Message: data.Message}
	case "assistant.usage":
		t.reply.failure = nil // It has got over the error.
		t.reply.filtered = data.FinishReason == "content_filter"
		t.countRequest(sdk.Usage{
			InputTokens: data.InputTokens, OutputTokens: data.OutputTokens, CachedReadTokens: &data.CacheReadTokens,
		})
	}
}

// copilotAside says whether a message's first chunk is a line of Copilot CLI's own.
func copilotAside(chunk string) bool {
	return strings.HasPrefix(chunk, "Info: ") || strings.HasPrefix(chunk, "Warning: ")
}
