package turn

import (
	"context"
	"fmt"
	"strings"
	"time"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/event"
	"goal/core/proc"
	"goal/core/prompt"
	"goal/core/text"
)

// Checks is how a goal's checks stood.
type Checks struct {
	Verdict checkpoint.Verdict
	// Failure is the first check that failed. Those after it were not run.
	Failure *prompt.Failure
	// Account has a line for each check that ran, without its output.
	Account string
}

// Shell runs a user's command at the top of the work tree.
func (p *Pipeline) Shell(ctx context.Context, command proc.Command) (proc.Outcome, error) {
	command.Dir = p.Repo.Root
	outcome, err := p.Scope.Run(ctx, command)
	outcome.Output, outcome.Stderr = p.Redact(outcome.Output), p.Redact(outcome.Stderr)
	return outcome, err
}

// Status words how a command ended.
func Status(outcome proc.Outcome, timeout time.Duration) string {
	switch {
	case outcome.TimedOut:
		return "timed out after " + config.FormatDuration(timeout)
	case outcome.ExitCode != 0:
		return fmt.Sprintf("failed with status %d", outcome.ExitCode)
	}
	return "passed"
}

// Check runs the commands in order until one fails.
func (p *Pipeline) Check(ctx context.Context, emit event.Sink, commands []string, timeout time.Duration) (*Checks, error) {
	checks := &Checks{}
	var lines []string
	for _, command := range commands {
		emit(event.Event{Kind: event.Checking, Text: command})
		outcome, err := p.Shell(ctx, proc.Command{Script: command, Timeout: timeout})
		if err != nil {
			return nil, err
		}
		status := Status(outcome, timeout)
		if checks.Verdict = checkpoint.Pass; outcome.ExitCode != 0 {
			checks.Verdict, checks.Failure = checkpoint.Fail, &prompt.Failure{Command: command, Status: status, Output: outcome.Output}
		}
		lines = append(lines, fmt.Sprintf("Check `%s` %s.", text.Line(command, 200), status))
		emit(event.Event{Kind: event.Output, Text: outcome.Output})
		emit(event.Event{Kind: event.Check, Check: checks.Verdict, Tool: command, Text: status})
		if checks.Failure != nil {
			break
		}
	}
	checks.Account = strings.Join(lines, "\n")
	return checks, nil
}
