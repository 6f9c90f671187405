// Package conformance checks that an engine keeps the contract of package
// plugins, through a real process and real gRPC.
package conformance

import (
	"cmp"
	"context"
	"os/exec"
	"slices"
	"testing"
	"time"

	"goal/plugins"
)

// patience bounds each wait, so that a broken engine fails instead of hanging.
const patience = time.Minute

// Subject is an engine and the means to tell its agent what to do. The checks
// run one after another, so one scripted model can serve them all.
type Subject struct {
	// Command returns a new command that serves the engine. It is called for
	// each check, and all its commands must share the agent's saved conversations.
	Command  func(t *testing.T) *exec.Cmd
	Settings plugins.Settings
	// Script makes the agent carry out action in its next turn, in place of
	// whatever is left of the last one.
	Script func(t *testing.T, action Action)
	// Heard, if set, returns what the model was last sent, in any encoding that
	// leaves ASCII letters, digits, slashes and spaces as they are.
	Heard func(t *testing.T) string
	// Mode is a mode in which the agent may write files, ModeEdit by default.
	Mode plugins.Mode
	// PlanOnTrust says that ModePlan rests on the user's word and is not enforced.
	PlanOnTrust bool
}

// Action is what the agent does in one turn, in the order of the fields.
type Action struct {
	// Write names a file to create with Content, relative to the work tree.
	Write, Content string
	// Linger spends a second or two in a tool call, leaving time to steer. Only
	// engines with CanSteer are asked for it.
	Linger bool
	// Hang works until the turn is interrupted.
	Hang bool
	// Report ends the turn. Without one the agent ends on the prose in Say.
	Report *plugins.Report
	Say    string
}

// Run checks subject, with a subtest for each promise. It skips those about
// capabilities that the engine does not declare.
func Run(t *testing.T, subject Subject) {
	t.Helper()
	for _, check := range []struct {
		name string
		run  func(*trial)
	}{
		{"describes itself", describesItself},
		{"edits and reports", editsAndReports},
		{"takes no report from prose", takesNoReportFromProse},
		{"passes prompts as text", passesPromptsAsText},
		{"counts usage by the turn", countsUsageByTheTurn},
		{"survives an interrupt", survivesAnInterrupt},
		{"resumes", resumes},
		{"steers", steers},
		{"cannot write in plan mode", cannotWriteInPlanMode},
		{"closes twice and reopens", closesTwiceAndReopens},
	} {
		t.Run(check.name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 3*patience)
			defer cancel()
			trial := &trial{T: t, ctx: ctx, subject: subject, session: plugins.Session{
				Settings: subject.Settings,
				Dir:      t.TempDir(),
				Name:     "conformance",
				Mode:     cmp.Or(subject.Mode, plugins.ModeEdit),
			}}
			trial.start()
			check.run(trial)
		})
	}
}

// trial is one check's engine and work tree.
type trial struct {
	*testing.T
	ctx     context.Context
	subject Subject
	session plugins.Session
	engine  *plugins.Client
	info    plugins.Info
	turns   int
	// events belong to the latest turn.
	events []plugins.Event
}

func (t *trial) must(step string, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%s: %v", step, err)
	}
}

func (t *trial) start() {
	t.Helper()
	t.must("git init", exec.Command("git", "init", "--quiet", t.session.Dir).Run())
	cmd := t.subject.Command(t.T)
	// A program built with -race would otherwise sleep for a second as it exits.
	cmd.Env = append(cmd.Environ(), "GORACE=atexit_sleep_ms=0")
	var err error
	t.engine, err = plugins.Connect(t.ctx, cmd)
	t.must("Connect", err)
	t.Cleanup(t.engine.Kill)
	t.info, err = t.engine.Describe(t.ctx, t.subject.Settings)
	t.must("Describe", err)
}

func (t *trial) can(capability plugins.Capability) bool {
	return slices.Contains(t.info.Capabilities, capability)
}

func (t *trial) need(capability plugins.Capability) {
	t.Helper()
	if !t.can(capability) {
		t.Skipf("the engine does not declare %q", capability)
	}
}

// open ends its context at once, since the agent must outlive it.
func (t *trial) open() {
	t.Helper()
	ctx, cancel := context.WithCancel(t.ctx)
	defer cancel()
	_, err := t.engine.Open(ctx, t.session)
	t.must("Open", err)
}

// attempt runs a turn, showing each event to watch as it arrives.
func (t *trial) attempt(
	ctx context.Context,
	turn plugins.Turn,
	action Action,
	watch func(plugins.Event),
) (plugins.Result, error) {
	t.subject.Script(t.T, action)
	t.turns++
	turn.Number, t.events = t.turns, nil
	return t.engine.Turn(ctx, turn, func(event plugins.Event) {
		t.events = append(t.events, event)
		watch(event)
	})
}

func ignore(plugins.Event) {}

// turn runs a turn that must end by itself.
func (t *trial) turn(prompt string, action Action) plugins.Result {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.ctx, patience)
	defer cancel()
	result, err := t.attempt(ctx, plugins.Turn{Prompt: prompt}, action, ignore)
	t.must("Turn", err)
	if result.Interrupted {
		t.Fatalf("the turn did not end by itself; events: %+v", t.events)
	}
	return result
}

// last returns the latest turn's last event of a kind, or the zero Event.
func (t *trial) last(kind plugins.EventKind) plugins.Event {
	for _, event := range slices.Backward(t.events) {
		if event.Kind == kind {
			return event
		}
	}
	return plugins.Event{}
}
