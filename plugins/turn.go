package plugins

import "time"

// Turn is one message to the agent.
type Turn struct {
	// Number counts the goal's turns, or the loop's ticks, from 1.
	Number int
	// Prompt is text: the agent must not take any of it as a command of its own.
	Prompt string
	// Steer delivers what the user says while the turn runs. The engine emits
	// [EventSteered] for each message that reached the model; the runner puts
	// the others in the next prompt.
	Steer <-chan Message
}

// Message is something that the user said.
type Message struct {
	ID   string
	Text string
}

// EventKind tells what an [Event] reports.
type EventKind string

// The kinds of event.
const (
	// EventConversation gives the id to resume in Text, as soon as it can be resumed.
	EventConversation EventKind = "conversation"
	// EventText is the agent's prose.
	EventText EventKind = "text"
	// EventAction is a tool call: Tool is a verb such as "Run" or "Edit", Text its subject.
	EventAction EventKind = "action"
	// EventOutput is what a tool answered. It goes to the transcript only.
	EventOutput EventKind = "output"
	// EventDenied is a tool call that was refused, with Tool and Text as in EventAction.
	EventDenied EventKind = "denied"
	// EventUsage gives the turn's total so far in Usage.
	EventUsage EventKind = "usage"
	// EventSteered gives the ID of a [Message] that reached the model in Text.
	EventSteered EventKind = "steered"
	// EventNotice is news from the engine itself, such as a retry.
	EventNotice EventKind = "notice"
	// EventAlive only shows that the agent is not silent.
	EventAlive EventKind = "alive"
)

// Event is something that happened during a turn. Text is cut to
// [MaxEventText] bytes on its way to the runner.
type Event struct {
	Kind  EventKind
	Tool  string
	Text  string
	Usage Usage
}

// Limits on the text that reaches the runner, in bytes.
const (
	MaxEventText  = 16 << 10
	MaxResultText = 256 << 10
)

// Usage is what one turn spent, never a conversation's running total.
type Usage struct {
	// Tokens is input plus output, leaving out input read from the prompt cache.
	Tokens int64
	// Cost is in US dollars.
	Cost float64
}

// Result is how a turn ended. A turn that fails returns an error instead, and
// its last [EventUsage] stands as what it spent.
type Result struct {
	// Report is nil when the agent gave none.
	Report *Report
	// Text is the agent's last prose, or its plan.
	Text        string
	Usage       Usage
	Interrupted bool
	// Wakeup is the agent's last call of its own scheduling tool, if any.
	Wakeup *Wakeup
}

// Wakeup asks for a loop's next tick, or for its end.
type Wakeup struct {
	Delay  time.Duration
	Reason string
	Stop   bool
}
