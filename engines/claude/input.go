package claude

// input is a line for Claude Code.
type input struct {
	Type string `json:"type"`

	UUID    string       `json:"uuid,omitempty"`
	Message *userMessage `json:"message,omitempty"`
	// Verbatim keeps a leading /command from running and an @path from being attached.
	Verbatim bool `json:"client_composed,omitempty"`

	RequestID string    `json:"request_id,omitempty"`
	Request   *question `json:"request,omitempty"`
	Response  *reply    `json:"response,omitempty"`
}

type userMessage struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

type question struct {
	Subtype      string                   `json:"subtype"`
	CancelQueued bool                     `json:"cancel_queued,omitempty"`
	Hooks        map[string][]hookMatcher `json:"hooks,omitempty"`
	Mode         string                   `json:"mode,omitempty"`
}

type reply struct {
	Subtype   string    `json:"subtype"`
	RequestID string    `json:"request_id"`
	Decision  *decision `json:"response,omitempty"`
	Error     string    `json:"error,omitempty"`
}

// decision answers a permission prompt or a hook.
type decision struct {
	Behavior string      `json:"behavior,omitempty"`
	Message  string      `json:"message,omitempty"`
	Hook     *hookOutput `json:"hookSpecificOutput,omitempty"`
}

// The control requests that the engine makes.
const (
	askInitialize = "initialize"
	askSettings   = "get_settings"
	askInterrupt  = "interrupt"
	askMode       = "set_permission_mode"
	// askCost is answered locally, where get_usage would also call the account's service.
	askCost = "get_session_cost"
)

func userInput(id, text string) input {
	return input{Type: "user", UUID: id, Message: &userMessage{Role: "user", Content: text}, Verbatim: true}
}

func controlRequest(id string, q question) input {
	return input{Type: "control_request", RequestID: id, Request: &q}
}

func controlResponse(r reply) input { return input{Type: "control_response", Response: &r} }
