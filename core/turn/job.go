package turn

import (
	"context"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/git"
	"goal/core/state"
	"goal/core/workspace"
	"goal/plugins"
)

// Job is one turn to run.
type Job struct {
	Name, Thread string
	// ID is empty for a message to a thread, which has no progress.
	ID     string
	Step   checkpoint.Step
	Number int
	// Title opens the turn on the screen.
	Title    string
	Engine   string
	Settings plugins.Settings
	Work     config.Work
	Limits   config.Limits
	// Session gives the mode and what is allowed. The pipeline fills in the rest.
	Session plugins.Session
	// Fresh starts a new conversation.
	Fresh bool
	// Writes is set when the turn's changes are to be committed.
	Writes          bool
	Checks, Protect []string
	// Ratchet is set when Assess must keep the turn's changes, or they are put back.
	Ratchet bool
	Subject Subject
}

// Subject is what differs between a goal's turn and a loop's tick. The methods
// that are given a view are called with the store locked.
type Subject interface {
	// Prompt words the turn.
	Prompt(Opening) (string, error)
	// Count books the turn before it starts, and Refund takes that back after a fault.
	Count(*state.Record)
	Refund(*state.Record)
	// Watch is called before the turn and whenever anything may have changed.
	Watch(*workspace.View) Directive
	// Assess may look further at the turn's changes once its checks have run.
	Assess(context.Context, *Turn)
	// Conclude records the turn before its checkpoint, and Settle after it.
	Conclude(*workspace.View, *state.Record, *Turn) error
	Settle(*workspace.View, *state.Record, *Turn) error
}

// Opening is what a prompt needs to know of its conversation.
type Opening struct {
	// Brief is set when the conversation has not seen the last turn.
	Brief bool
	// Structured is set when the agent is one that keeps a conversation and reports through it.
	Structured bool
	Inbox      []state.Message
}

// Turn is what came of a job.
type Turn struct {
	plugins.Result
	// Cut is why the turn was interrupted, Failure how the agent broke down, and
	// Fault what kept it from working at no cost of a turn. At most one is set.
	Cut     error
	Failure error
	Fault   *plugins.Fault
	Denied  []string
	// Changed is set when the turn changed any file.
	Changed bool
	// Checks is nil when none ran.
	Checks *Checks
	// Keep is set by Assess to keep the changes of a ratchet.
	Keep    bool
	Message checkpoint.Message
	// Before and After are fingerprints of the files.
	Before, After string
	// Refusal is set when a hook turned the checkpoint down.
	Refusal *git.Refusal
	// Retouched is set when a hook changed files after the checks.
	Retouched bool
	// Stranded is the nested repositories in which the turn left work uncommitted.
	Stranded []string
	// Derailed says why no checkpoint could be made, and how to get things back.
	Derailed string

	// remarks go into the commit's body, and told into the next prompt.
	remarks, told []string
	delivered     []string
	putBack       map[string]bool
}

// Whole reports whether the agent ended the turn itself.
func (t *Turn) Whole() bool { return t.Cut == nil && t.Failure == nil && t.Fault == nil }

// Says reports whether the agent ended the turn with a report of this status.
func (t *Turn) Says(status plugins.Status) bool {
	return t.Whole() && t.Report != nil && t.Report.Status == status
}

// Tell has the next prompt say something. It is for [Subject.Conclude].
func (t *Turn) Tell(news string) { t.told = append(t.told, news) }

// Plain is a [Subject] that asks nothing of a turn, for others to embed.
type Plain struct{}

// Prompt implements [Subject].
func (Plain) Prompt(Opening) (string, error) { return "", nil }

// Count implements [Subject].
func (Plain) Count(*state.Record) {}

// Refund implements [Subject].
func (Plain) Refund(*state.Record) {}

// Watch implements [Subject].
func (Plain) Watch(*workspace.View) Directive { return Directive{} }

// Assess implements [Subject].
func (Plain) Assess(context.Context, *Turn) {}

// Conclude implements [Subject].
func (Plain) Conclude(*workspace.View, *state.Record, *Turn) error { return nil }

// Settle implements [Subject].
func (Plain) Settle(*workspace.View, *state.Record, *Turn) error { return nil }
