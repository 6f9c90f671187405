package turn

import (
	"context"
	"errors"
	"time"

	"goal/core/agent"
	"goal/core/check"
	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/rules"
	"goal/core/workspace"
	"goal/plugins"
)

// Job is one turn to run.
type Job struct {
	Name, Thread string
	// ID is empty for a message to a thread, which has no progress.
	ID     string
	Step   rules.Step
	Number int
	// Title opens the turn on the screen.
	Title    string
	Engine   string
	Settings plugins.Settings
	Work     config.Work
	// Goal gives the limits, the checks, the metric and what is protected. A loop has only limits.
	Goal config.Goal
	// Session gives the mode and what is allowed. The pipeline fills in the rest.
	Session plugins.Session
	// Fresh starts a new conversation.
	Fresh bool
	// Told is a digest of what a conversation needs to hear only once.
	Told string
	// Stalling is set when the goal stalls unless this turn makes progress.
	Stalling bool
	// Writes is set when the turn's changes are to be committed.
	Writes bool
	// OnlyClaims leaves the checks out unless the turn may be a claim, since one of them does not end.
	OnlyClaims bool
	// ChecksDue is when slow checks are next worth running on work that goes on.
	ChecksDue time.Time
	// ChecksOwed is set when they were put off, and have not seen the files that the turn begins on.
	ChecksOwed bool
	// After is what the turn before handed over, if this one follows it at once.
	After   Handover
	Subject Subject
}

func (j Job) model() string { return agent.Model(j.Work, j.Engine, j.Settings) }

// Subject is what differs between a goal's turn and a loop's tick.
type Subject interface {
	// Prompt words the turn.
	Prompt(Opening) (string, error)
	// Count books the turn before it starts, and Refund takes that back after a fault.
	Count(*workspace.Tx) error
	Refund(*workspace.Tx) error
	// Watch is called before the turn and whenever anything may have changed.
	Watch(*workspace.View) Directive
	// Assess may look further at the turn's changes once its checks have run.
	Assess(context.Context, *Turn)
	// Conclude records the turn before its checkpoint, and Settle after it.
	Conclude(*workspace.Tx, *Turn) error
	Settle(*workspace.Tx, *Turn) error
}

// Opening is what a prompt needs to know of its conversation.
type Opening struct {
	// Brief is set when the conversation has not seen the last turn.
	Brief bool
	// Told is set when it has heard what the job's Told stands for.
	Told bool
	// Structured is set when the agent is one that keeps a conversation and reports through it.
	Structured bool
	Inbox      []workspace.Message
}

// Turn is what came of a job.
type Turn struct {
	rules.Attempt
	// Text is the agent's last prose, or its plan.
	Text string
	// Cause is why a turn did not end whole.
	Cause error
	// Fault is set when that cause costs no turn.
	Fault *plugins.Fault
	// Checks is nil when none ran.
	Checks *check.Result
	// Stopped is when the agent did, by the machine's own clock. From is the commit that the turn began on.
	Stopped time.Time
	From    string
	// Keep is set by Assess to keep the changes of a metric goal.
	Keep    bool
	Message checkpoint.Message
	// Next is for a turn that follows at once.
	Next Handover
	// Retold is set by Conclude when what the job's Told stands for changed under the turn.
	Retold bool

	gauge gauge
	// delivered is the messages of the inbox that reached the model.
	delivered []string
}

// Whole reports whether the agent ended the turn itself.
func (t *Turn) Whole() bool { return t.Ending == rules.Whole }

// BrokeDown reports whether the agent failed while it worked.
func (t *Turn) BrokeDown() bool { return t.Ending == rules.BrokeDown }

func (t *Turn) cut(cause error) {
	t.Ending, t.Cause = rules.Cut, cause
	if _, timedOut := errors.AsType[*timeoutError](cause); timedOut {
		t.Ending = rules.TimedOut
	}
}

// mayClaim reports whether the turn could be saying that the goal is done.
func (t *Turn) mayClaim() bool { return t.Whole() && (t.Report == nil || t.Says(plugins.StatusDone)) }

// Plain is a [Subject] that asks nothing of a turn, for others to embed.
type Plain struct{}

// Prompt implements [Subject].
func (Plain) Prompt(Opening) (string, error) { return "", nil }

// Count implements [Subject].
func (Plain) Count(*workspace.Tx) error { return nil }

// Refund implements [Subject].
func (Plain) Refund(*workspace.Tx) error { return nil }

// Watch implements [Subject].
func (Plain) Watch(*workspace.View) Directive { return Directive{} }

// Assess implements [Subject].
func (Plain) Assess(context.Context, *Turn) {}

// Conclude implements [Subject].
func (Plain) Conclude(*workspace.Tx, *Turn) error { return nil }

// Settle implements [Subject].
func (Plain) Settle(*workspace.Tx, *Turn) error { return nil }
