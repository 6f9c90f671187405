// Package check runs the user's commands: checks, metrics, setup and a loop's
// condition. No other code does, so they all have the same access and limits.
package check

import (
	"context"
	"fmt"
	"strings"

	"goal/core/config"
	"goal/core/event"
	"goal/core/proc"
	"goal/core/rules"
	"goal/core/text"
)

// Site is where commands run.
type Site struct {
	Dir   string
	Scope proc.Scope
	// Redact is applied to all that they print.
	Redact func(string) string
}

// Outcome is how a command ended.
type Outcome struct {
	proc.Outcome
	// Status says so in words, such as "failed with status 1".
	Status string
}

// Run runs one command. One that fails or times out is no error.
func (s Site) Run(ctx context.Context, command proc.Command) (Outcome, error) {
	command.Dir = s.Dir
	ran, err := s.Scope.Run(ctx, command)
	outcome := Outcome{Outcome: ran, Status: "passed"}
	outcome.Output = s.Redact(ran.Output)
	outcome.Stderr = s.Redact(ran.Stderr)
	if ran.TimedOut {
		outcome.Status = "timed out after " + config.FormatDuration(command.Timeout)
	} else if ran.ExitCode != 0 {
		outcome.Status = fmt.Sprintf("failed with status %d", ran.ExitCode)
	}
	return outcome, err
}

// Result is how a goal's checks stood.
type Result struct {
	// Verdict is empty for a goal with no check.
	Verdict rules.Verdict
	// Failure is the first check that failed. Those after it were not run.
	Failure *Failure
	// Account has a line for each check that ran, without its output.
	Account string
}

// Failure is a check that failed.
type Failure struct{ Command, Status, Output string }

// Check runs a goal's checks in order until one fails.
func (s Site) Check(ctx context.Context, emit event.Sink, goal config.Goal) (*Result, error) {
	result := &Result{}
	var lines []string
	for _, command := range goal.Checks {
		emit(event.Event{Kind: event.Checking, Text: command})
		outcome, err := s.Run(ctx, proc.Command{Script: command, Timeout: goal.CheckTimeout})
		if err != nil {
			return nil, err
		}
		result.Verdict = rules.Pass
		if outcome.ExitCode != 0 {
			result.Verdict = rules.Fail
			result.Failure = &Failure{Command: command, Status: outcome.Status, Output: outcome.Output}
		}
		lines = append(lines, fmt.Sprintf("Check `%s` %s.", text.Line(command, 200), outcome.Status))
		emit(event.Event{Kind: event.Output, Text: outcome.Output})
		emit(event.Event{Kind: event.Check, Check: result.Verdict, Tool: command, Text: outcome.Status})
		if result.Failure != nil {
			break
		}
	}
	result.Account = strings.Join(lines, "\n")
	return result, nil
}

// SetUp runs a goal's setup command. Its failure is an error.
func (s Site) SetUp(ctx context.Context, emit event.Sink, name string, goal config.Goal) error {
	emit(event.Event{Kind: event.Checking, Text: goal.Setup})
	outcome, err := s.Run(ctx, proc.Command{Script: goal.Setup, Timeout: goal.CheckTimeout})
	if err != nil || outcome.ExitCode == 0 {
		return err
	}
	return &rules.Stop{
		Reason: rules.Failed,
		Text:   fmt.Sprintf("setup `%s` %s:\n%s", goal.Setup, outcome.Status, outcome.Output),
		Next:   fmt.Sprintf("mend it with `goal edit %s`, then `goal run`", name),
	}
}
