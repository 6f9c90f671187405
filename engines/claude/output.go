package claude

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"goal/plugins"
)

// output is a line from Claude Code. It names only what the engine needs, so
// that the rest, which can hold whole files, is skipped and never copied.
type output struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`
	// Parent is set on what a subagent does.
	Parent string `json:"parent_tool_use_id"`

	// system
	SessionID  string   `json:"session_id"`
	Model      string   `json:"model"`
	Mode       string   `json:"permissionMode"`
	Status     string   `json:"status"`
	Tools      []string `json:"tools"`
	ToolName   string   `json:"tool_name"`
	ToolUseID  string   `json:"tool_use_id"`
	DenialCode string   `json:"decision_reason_code"`
	Attempt    int      `json:"attempt"`
	MaxRetries int      `json:"max_retries"`
	HookID     string   `json:"hook_id"`

	// assistant, user and stream_event
	Message    message `json:"message"`
	IsAPIError bool    `json:"is_api_error_message"`
	ErrorClass string  `json:"error"`
	Event      struct {
		Type    string  `json:"type"`
		Message message `json:"message"`
		Usage   tokens  `json:"usage"`
		Block   struct {
			Type string `json:"type"`
		} `json:"content_block"`
	} `json:"event"`

	// command_lifecycle
	Command string `json:"command_uuid"`
	State   string `json:"state"`

	// rate_limit_event, and the error that follows one
	Limit       rateLimit `json:"rate_limit_info"`
	ErrorParams struct {
		Limit rateLimit `json:"rate_limit_info"`
	} `json:"api_error_params"`

	// result
	Answers        []string              `json:"user_message_uuids"`
	Origin         *struct{}             `json:"origin"`
	Steps          *int                  `json:"num_turns"`
	IsError        bool                  `json:"is_error"`
	TerminalReason string                `json:"terminal_reason"`
	StopReason     string                `json:"stop_reason"`
	HTTPStatus     int                   `json:"api_error_status"`
	Result         excerpt               `json:"result"`
	Errors         []string              `json:"errors"`
	Report         json.RawMessage       `json:"structured_output"`
	TotalCost      float64               `json:"total_cost_usd"`
	Spent          map[string]modelUsage `json:"model_usage_since_last_result"`

	// control_request and control_response
	RequestID string `json:"request_id"`
	Request   struct {
		Subtype   string    `json:"subtype"`
		ToolName  string    `json:"tool_name"`
		ToolUseID string    `json:"tool_use_id"`
		Input     toolInput `json:"input"`
		Callback  string    `json:"callback_id"`
	} `json:"request"`
	Response struct {
		RequestID string `json:"request_id"`
		Answer    answer `json:"response"`
	} `json:"response"`
}

// parse gives the zero output for a line that is not JSON. A field of another
// type than expected stays empty: kinds of line share keys but not their shapes.
func parse(line []byte) *output {
	var out output
	_ = json.Unmarshal(line, &out)
	return &out
}

// complaint is what a failed result says.
func (o *output) complaint() string {
	return cmp.Or(strings.Join(o.Errors, "; "), string(o.Result), o.TerminalReason, o.Subtype)
}

type message struct {
	ID      string  `json:"id"`
	Content []block `json:"content"`
	Usage   tokens  `json:"usage"`
}

type block struct {
	Type string  `json:"type"`
	Text excerpt `json:"text"`

	// tool_use
	ID    string    `json:"id"`
	Name  string    `json:"name"`
	Input toolInput `json:"input"`

	// tool_result
	ToolUseID string  `json:"tool_use_id"`
	Output    excerpt `json:"content"`
	IsError   bool    `json:"is_error"`
}

type toolInput struct {
	Command     string `json:"command"`
	Unsandboxed bool   `json:"dangerouslyDisableSandbox"`
	File        string `json:"file_path"`
	Notebook    string `json:"notebook_path"`
	Path        string `json:"path"`
	Pattern     string `json:"pattern"`
	URL         string `json:"url"`
	Query       string `json:"query"`
	Skill       string `json:"skill"`
	Description string `json:"description"`

	DelaySeconds float64 `json:"delaySeconds"`
	Reason       string  `json:"reason"`
	Stop         bool    `json:"stop"`
}

type rateLimit struct {
	Status   string `json:"status"`
	ResetsAt int64  `json:"resetsAt"`
	Type     string `json:"rateLimitType"`
	// MovedToOverage is set when a limit is spent, and OverageInUse also for a model that no limit covers.
	MovedToOverage bool `json:"isUsingOverage"`
	OverageInUse   bool `json:"overageInUse"`
}

// paid tells whether the reply was paid for beyond the subscription.
func (l rateLimit) paid() bool {
	countedAsOverage := l.Type == "overage" && l.Status != "rejected"
	return l.MovedToOverage || l.OverageInUse || countedAsOverage
}

// answer is the reply to any control request.
type answer struct {
	Version string  `json:"claude_code_version"`
	Mode    string  `json:"current_permission_mode"`
	Account account `json:"account"`
	Applied struct {
		Model string `json:"model"`
	} `json:"applied"`
	Sandboxed *bool `json:"sandbox_enabled"`
	Effective struct {
		Permissions struct {
			DefaultMode string `json:"defaultMode"`
		} `json:"permissions"`
		Sandbox struct {
			Enabled bool `json:"enabled"`
		} `json:"sandbox"`
	} `json:"effective"`
	CostSummary string `json:"text"`
}

var dollars = regexp.MustCompile(`\$(\d{1,9}\.\d+)`)

// cost is the conversation's total, which leads the summary and is good to the cent.
func (a answer) cost() float64 {
	match := dollars.FindStringSubmatch(a.CostSummary)
	if match == nil {
		return 0
	}
	cost, _ := strconv.ParseFloat(match[1], 64) // The pattern admits only numbers.
	return cost
}

// excerpt is the start of a string, or of the text in a list of blocks.
type excerpt string

func (e *excerpt) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte("[")) {
		var blocks []struct {
			Text flatText `json:"text"`
		}
		_ = json.Unmarshal(data, &blocks) // As in parse.
		var texts []string
		for _, b := range blocks {
			texts = append(texts, string(b.Text))
		}
		*e = excerpt(strings.Join(texts, "\n"))
		return nil
	}
	return (*flatText)(e).UnmarshalJSON(data)
}

// flatText is a string, decoded no further than the runner reads.
type flatText string

func (f *flatText) UnmarshalJSON(data []byte) error {
	// Escapes make text longer in JSON than it is.
	const kept = 2 * plugins.MaxResultText
	if len(data) <= kept || data[0] != '"' {
		_ = json.Unmarshal(data, (*string)(f)) // As in parse.
		return nil
	}
	// The cut may fall inside an escape, which is at most six bytes long.
	for end := kept; end > kept-6; end-- {
		if json.Unmarshal(append(data[:end:end], '"'), (*string)(f)) == nil {
			break
		}
	}
	return nil
}
