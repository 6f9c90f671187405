package conformance

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"goal/plugins"
)

const (
	interruptLimit = 2 * time.Second
	// largePrompt is more than fits in a pipe or in one argument of a command.
	largePrompt = 200 << 10
)

// reportedTurn runs a turn that must return the report it was scripted to give.
func (t *trial) reportedTurn(prompt string, action Action) plugins.Result {
	t.Helper()
	want := plugins.Report{
		Status:  plugins.StatusContinue,
		Summary: fmt.Sprintf("Take step %d", t.turns+1),
		Notes:   "- [x] café\n- [ ] \"the rest\"",
	}
	action.Report = &want
	result := t.turn(prompt, action)
	if result.Report == nil || *result.Report != want {
		t.Fatalf("report = %+v, want %+v; events: %+v", result.Report, want, t.events)
	}
	return result
}

func (t *trial) wantHeard(text string) {
	t.Helper()
	if t.subject.Heard != nil && !strings.Contains(t.subject.Heard(t.T), text) {
		t.Errorf("the model was not sent %.60q", text)
	}
}

func (t *trial) exists(name string) bool {
	_, err := os.Stat(filepath.Join(t.session.Dir, name))
	return err == nil
}

func describesItself(t *trial) {
	if t.info.Agent == "" {
		t.Error("Info.Agent is empty")
	}
	if !slices.Contains(t.info.Modes, t.session.Mode) {
		t.Errorf("Info.Modes = %q, without Subject.Mode %q", t.info.Modes, t.session.Mode)
	}
	for _, mode := range t.info.Modes {
		if !slices.Contains(plugins.Modes(), mode) {
			t.Errorf("Info.Modes has the unknown mode %q", mode)
		}
	}
}

func editsAndReports(t *trial) {
	t.open()
	t.reportedTurn("Write the greeting.", Action{Write: "greeting.txt", Content: "hello\n"})
	content, err := os.ReadFile(filepath.Join(t.session.Dir, "greeting.txt"))
	t.must("read the agent's file", err)
	if string(content) != "hello\n" {
		t.Errorf("the file holds %q, want %q", content, "hello\n")
	}
}

func takesNoReportFromProse(t *trial) {
	const prose = `I will answer {"status":"done"} when it is done.`
	t.open()
	t.reportedTurn("Begin.", Action{})
	result := t.turn("Go on.", Action{Say: prose})
	if result.Report != nil {
		t.Errorf("report = %+v, though the agent gave none in this turn", result.Report)
	}
	if result.Text == "" || t.last(plugins.EventText).Text == "" {
		t.Errorf("the agent's prose is missing from Result.Text (%q) or from the events: %+v", result.Text, t.events)
	}
}

func passesPromptsAsText(t *trial) {
	const line = "one more line of the objective "
	t.open()
	large := strings.Repeat(line, largePrompt/len(line)) + "the end"
	for _, prompt := range []string{"/clear the cache", "/compact", "--help", large} {
		t.reportedTurn(prompt, Action{})
		t.wantHeard(prompt)
	}
}

func countsUsageByTheTurn(t *trial) {
	if !t.can(plugins.CanCountCost) {
		t.need(plugins.CanCountTokens)
	}
	t.open()
	first := t.reportedTurn("Take a step.", Action{}).Usage
	t.reportedTurn("Take a step.", Action{})
	third := t.reportedTurn("Take a step.", Action{}).Usage
	// A running total would have tripled.
	check := func(capability plugins.Capability, first, third float64) {
		if t.can(capability) && (math.Min(first, third) <= 0 || third > 2*first) {
			t.Errorf("%s of three like turns went from %v to %v, want each turn's own", capability, first, third)
		}
	}
	check(plugins.CanCountTokens, float64(first.Tokens), float64(third.Tokens))
	check(plugins.CanCountCost, first.Cost, third.Cost)
}

func survivesAnInterrupt(t *trial) {
	t.open()
	ctx, interrupt := context.WithTimeout(t.ctx, patience)
	defer interrupt()
	interruptedAt := make(chan time.Time, 1)
	go func() {
		for ctx.Err() == nil && !t.exists("begun.txt") {
			time.Sleep(10 * time.Millisecond)
		}
		interruptedAt <- time.Now()
		interrupt()
	}()
	result, err := t.attempt(ctx, plugins.Turn{Prompt: "Work for ever."},
		Action{Write: "begun.txt", Content: "begun\n", Hang: true}, ignore)
	t.must("an interrupted Turn", err)
	if !result.Interrupted || !t.exists("begun.txt") {
		t.Fatalf("result = %+v, want a file written and Interrupted; events: %+v", result, t.events)
	}
	if took := time.Since(<-interruptedAt); took > interruptLimit || !t.engine.Alive() {
		t.Fatalf("the engine did not answer the interrupt in time (%s)", took)
	}
	t.reportedTurn("Go on.", Action{})
}

func resumes(t *trial) {
	t.need(plugins.CanResume)
	t.open()
	t.reportedTurn("Remember the word marzipan.", Action{})
	id := t.last(plugins.EventConversation).Text
	if id == "" {
		t.Fatalf("the first turn gave no EventConversation: %+v", t.events)
	}
	t.engine.Kill()

	t.start()
	t.session.Conversation = id
	t.open()
	t.reportedTurn("Which word was it?", Action{})
	t.wantHeard("marzipan")
	t.must("Close", t.engine.Close())

	t.session.Conversation = "00000000-0000-4000-8000-000000000000"
	_, err := t.engine.Open(t.ctx, t.session)
	if err == nil {
		_, err = t.attempt(t.ctx, plugins.Turn{Prompt: "Go on."}, Action{Say: "Going on."}, ignore)
	}
	if fault, ok := errors.AsType[*plugins.Fault](err); !ok || fault.Kind != plugins.FaultLostConversation {
		t.Errorf("an unknown conversation gave %#v, want FaultLostConversation", err)
	}
}

func steers(t *trial) {
	t.need(plugins.CanSteer)
	t.open()
	message := plugins.Message{ID: "message-1", Text: "Use tabs in the nougat file"}
	steer := make(chan plugins.Message, 1)
	say := sync.OnceFunc(func() { steer <- message })
	action := Action{Linger: true, Report: &plugins.Report{Status: plugins.StatusContinue}}
	_, err := t.attempt(t.ctx, plugins.Turn{Prompt: "Take your time.", Steer: steer}, action, func(event plugins.Event) {
		if event.Kind == plugins.EventAction {
			say()
		}
	})
	t.must("Turn", err)
	if t.last(plugins.EventSteered).Text != message.ID {
		t.Fatalf("a message sent on the first EventAction got no EventSteered: %+v", t.events)
	}
	t.wantHeard(message.Text)
}

func cannotWriteInPlanMode(t *trial) {
	if t.subject.PlanOnTrust || !slices.Contains(t.info.Modes, plugins.ModePlan) {
		t.Skip("the engine does not enforce plan mode")
	}
	t.session.Mode = plugins.ModePlan
	t.open()
	t.turn("Write the file.", Action{
		Write: "forbidden.txt", Content: "written\n", Report: &plugins.Report{Status: plugins.StatusDone},
	})
	if t.exists("forbidden.txt") {
		t.Error("the agent wrote a file in plan mode")
	}
}

func closesTwiceAndReopens(t *trial) {
	t.must("Close before Open", t.engine.Close())
	t.open()
	t.must("Close", t.engine.Close())
	t.must("a second Close", t.engine.Close())
	t.open()
	t.reportedTurn("Begin again.", Action{})
}
