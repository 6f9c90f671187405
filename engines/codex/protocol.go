package codex

import (
	"encoding/json"
	"errors"

	"goal/plugins"
)

// muted lists the frequent or large notifications that the engine has no use for.
var muted = []string{
	"item/agentMessage/delta", "item/plan/delta", "item/fileChange/outputDelta", "item/fileChange/patchUpdated",
	"item/reasoning/summaryTextDelta", "item/reasoning/summaryPartAdded", "item/reasoning/textDelta",
	"turn/diff/updated", "turn/plan/updated", "serverRequest/resolved", "guardianWarning",
	"thread/started", "thread/status/changed", "thread/readState/changed", "thread/settings/updated",
}

// message is one line from Codex: a response, a notification, or a request,
// which has both a method and an id. Fields that are not named here, such as
// diffs of many megabytes, are skipped without being copied.
type message struct {
	ID     json.RawMessage
	Method string
	Params params
	Result json.RawMessage
	Error  *rpcError
}

// parseMessage reports false for a line that is not JSON.
func parseMessage(line []byte) (*message, bool) {
	var m message
	err := json.Unmarshal(line, &m)
	// Methods that the engine does not know use the same names for other types.
	_, mismatch := errors.AsType[*json.UnmarshalTypeError](err)
	return &m, err == nil || mismatch
}

type rpcError struct {
	Message string
	Data    struct {
		InputErrorCode string `json:"input_error_code"`
	}
}

func (e *rpcError) Error() string { return e.Message }

// params is the union of the parameters that the engine reads.
type params struct {
	ThreadID string
	TurnID   string
	Turn     turnState
	Item     item

	TokenUsage struct{ Total, Last tokenCount }
	RateLimits rateLimit

	// Errors and warnings.
	Error     turnError
	WillRetry bool
	Message   clipped
	Summary   clipped

	// Automatic reviews.
	Review struct{ Status, Rationale string }
	Action struct{ Files []string }

	// Requests for approval.
	Kind       string
	Command    string
	Cwd        string
	ServerName string
}

type turnState struct {
	ID     string
	Status string
	Error  turnError
}

type item struct {
	Type, ID, Status string
	// ClientID is the id that the engine gave a user message.
	ClientID string
	// Text, Phase and Delivery belong to the agent's messages.
	Text, Phase, Delivery string

	Command          string
	AggregatedOutput clipped
	Changes          []struct{ Path string }
	Server, Tool     string
	Result           struct{ Content []struct{ Text clipped } }
	Error            struct{ Message clipped }
	Query, Path      string
}

type tokenCount struct{ InputTokens, CachedInputTokens, OutputTokens int64 }

func (c tokenCount) spent() int64 { return c.InputTokens - c.CachedInputTokens + c.OutputTokens }

// clipped is a string of which only the part that an event can carry is decoded.
type clipped string

func (c *clipped) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return nil
	}
	// A cut inside an escape sequence does not parse, so step back until it does.
	for end := min(len(data)-1, plugins.MaxEventText); end > 0; end-- {
		if json.Unmarshal(append(data[:end:end], '"'), (*string)(c)) == nil {
			break
		}
	}
	return nil
}

type textInput struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// turnParams serves turn/start, turn/steer, turn/interrupt and the clean-up of commands.
type turnParams struct {
	ThreadID          string                  `json:"threadId"`
	TurnID            string                  `json:"turnId,omitempty"`
	ExpectedTurnID    string                  `json:"expectedTurnId,omitempty"`
	MessageID         string                  `json:"clientUserMessageId,omitempty"`
	Input             []textInput             `json:"input,omitempty"`
	OutputSchema      json.RawMessage         `json:"outputSchema,omitempty"`
	AdditionalContext map[string]contextEntry `json:"additionalContext,omitempty"`
	Collaboration     *collaboration          `json:"collaborationMode,omitempty"`
}

func input(text string) []textInput { return []textInput{{Type: "text", Text: text}} }

// contextEntry reaches the model once, however many turns repeat it.
type contextEntry struct {
	Kind  string `json:"kind"`
	Value string `json:"value"`
}

type collaboration struct {
	Mode     string `json:"mode"`
	Settings struct {
		Model string `json:"model"`
	} `json:"settings"`
}
