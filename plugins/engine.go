// Package plugins is the contract between goal and its engines. An engine is a
// process that speaks to one kind of coding agent: implement [Engine], call
// [Serve] from main, and put the binary on PATH as goal-engine-NAME.
package plugins

import "context"

// MonitorVariable is in an engine's environment where the runner has git's file system
// monitor. An agent's git shares that when it gets this value as GIT_CONFIG_PARAMETERS.
// Keep it from commands in a sandbox, where git cannot reach the monitor and says so.
const MonitorVariable = "GOAL_GIT_MONITOR"

// Engine drives one agent conversation at a time. The runner never makes two
// calls at once.
type Engine interface {
	// Describe says what the engine can do, without calling a model. It fails
	// with [FaultSetup] when the agent is not installed or settings are wrong.
	Describe(ctx context.Context, settings Settings) (Info, error)

	// Open starts or resumes a conversation, without calling a model. The agent
	// must outlive ctx. The runner calls Close before it opens another.
	Open(ctx context.Context, session Session) (Opened, error)

	// Turn sends one message and returns when the agent, and every command it
	// started, has stopped working. When ctx ends, Turn interrupts the agent and
	// returns a Result with Interrupted set; the conversation stays usable.
	// emit may be called from any goroutine until Turn returns.
	Turn(ctx context.Context, turn Turn, emit func(Event)) (Result, error)

	// Close ends the agent's process. It does nothing when none is open.
	Close() error
}

// Settings is the user's [engines.NAME] table.
type Settings struct {
	// Command replaces the agent's executable; for exec it is a shell command.
	Command string
	// Args are added to the agent's command line.
	Args []string
	// Options holds the table's other keys, for the engine to interpret.
	Options map[string]string
}

// Info describes an engine.
type Info struct {
	// Agent is the agent's name as people know it, such as "Claude Code".
	Agent string
	// Version is the engine's own version. The agent's is in [Opened].
	Version string
	// Modes lists the modes that the engine enforces. ModePlan lets it judge.
	Modes []Mode
	// Capabilities lists what else it does.
	Capabilities []Capability
	// Attach is, for each mode, the command that opens the agent's own
	// interface on the conversation whose id is appended to it.
	Attach map[Mode][]string
	// Confined lists the modes in which the agent's commands always run in a
	// sandbox of the operating system. See also [Opened].
	Confined []Mode
	// KeyVariables names the environment variables that can hold the agent's own
	// keys, which the runner keeps from checks and hooks. See also [Opened].
	KeyVariables []string
}

// Capability is something that only some engines can do.
type Capability string

// The capabilities that the runner knows.
const (
	CanResume      Capability = "resume" // a conversation outlives the process
	CanSteer       Capability = "steer"  // reads Turn.Steer
	CanCountTokens Capability = "tokens" // reports Usage.Tokens
	CanCountCost   Capability = "cost"   // reports Usage.Cost
	CanTellIdle    Capability = "idle"   // emits EventIdle and EventBusy
)

// Mode is how much an agent may do without asking. Nobody is there to answer,
// so whatever a mode would ask about is declined.
type Mode string

// The modes, from least access to most.
const (
	ModePlan    Mode = "plan"    // read-only, whatever the user's allow rules say
	ModeDefault Mode = "default" // the agent's own configuration
	ModeEdit    Mode = "edit"    // may edit the work tree
	ModeAuto    Mode = "auto"    // may edit, and the agent's reviewer decides the rest
	ModeFull    Mode = "full"    // no sandbox and no prompts
)

// Modes lists every mode, from least access to most.
func Modes() []Mode { return []Mode{ModePlan, ModeDefault, ModeEdit, ModeAuto, ModeFull} }

// Session asks for a conversation.
type Session struct {
	Settings Settings
	// Dir is the root of the work tree.
	Dir string
	// Name is the goal or loop that the conversation serves.
	Name string
	// Conversation is the id to resume, or empty for a new conversation. An id
	// that the agent does not know is [FaultLostConversation], from Open or Turn.
	Conversation string
	Mode         Mode
	// Model is empty for the agent's default.
	Model string
	// Allow lists commands to allow in advance, with any further arguments.
	// ModePlan ignores it.
	Allow []string
	// ReadOnly lists files and directories, relative to Dir, that the agent's
	// file tools must not change.
	ReadOnly []string
	// Prose asks for a plain reply, such as a plan, in place of a [Report].
	Prose bool
	// Wakeups offers the agent's own tool for scheduling its next turn, if it
	// has one. The request is returned in Result.Wakeup and never fires by itself.
	Wakeups bool
	// AllowOverage lets the agent go on once its plan's allowance is spent and
	// requests are paid for. Without it, that is [FaultAccount].
	AllowOverage bool
}

// Opened describes a conversation before any money is spent on it. A field is
// empty when the agent does not say.
type Opened struct {
	AgentVersion string
	Model        string
	// Billing names who pays, such as "API key" or "subscription".
	Billing string
	// NewerThan is the newest version of the agent that the engine was tested
	// with. It is set only when AgentVersion is newer still.
	NewerThan string
	// Confined is set when this conversation's commands run in a sandbox of the
	// operating system, whether by its mode or by the user's own configuration.
	Confined bool
	// KeyVariables adds to Info.KeyVariables those that the agent's configuration names.
	KeyVariables []string
}
