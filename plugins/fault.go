package plugins

import "time"

// FaultKind tells the runner what to do about a failure. An engine decides it
// from the agent's events and error messages, never from the model's text.
type FaultKind string

// The kinds of fault.
const (
	// FaultLimit is a rate or usage limit: wait, or move to another engine.
	FaultLimit FaultKind = "limit"
	// FaultTransient is overload or a network fault: back off and retry.
	FaultTransient FaultKind = "transient"
	// FaultAccount is a bad login, no credit or a move to paid overage: stop.
	FaultAccount FaultKind = "account"
	// FaultSetup is a missing agent, a bad setting or an unknown model: stop.
	FaultSetup FaultKind = "setup"
	// FaultMode is a permission mode that the agent cannot give: stop.
	FaultMode FaultKind = "mode"
	// FaultLostConversation is a conversation that cannot go on: start another.
	FaultLostConversation FaultKind = "lost-conversation"
)

// Fault is an error that costs no turn. Any other error from Turn means that
// the agent failed while it worked: the turn counts and the engine is restarted.
type Fault struct {
	Kind FaultKind
	// Message is the agent's own words where it has any, then what to do next.
	Message string
	// ResetAt is when a limit ends, or zero when the agent does not say.
	ResetAt time.Time
}

func (f *Fault) Error() string { return f.Message }
