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
	// EventIdle says that nothing of the agent's can write until the next
	// EventBusy: no tool, hook, sub-agent or command left in the background.
	// An engine that is in doubt stays busy.
	EventIdle EventKind = "idle"
	// EventBusy ends an EventIdle. A turn begins and ends busy. The agent does not
	// wait for this event to be read, so its first write can be up to [BusyLag] older.
	EventBusy EventKind = "busy"
	// EventCompacted says that the agent replaced the conversation with a summary,
	// so that the model may no longer know what it was told.
	EventCompacted EventKind = "compacted"
)

// BusyLag is how much of the time before an [EventBusy] counts as busy too.
const BusyLag = time.Second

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

// Usage is what one turn spent, never a conversation's running total, and how
// large that left the conversation.
type Usage struct {
	// Tokens is input plus output, leaving out input read from the prompt cache.
	Tokens int64
	// Cost is in US dollars.
	Cost float64
	// Context is the input of the conversation's latest request in tokens, cached
	// input included, or zero when unknown. It is a size, so never add it up.
	Context int64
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
