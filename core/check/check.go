// Package check runs the user's commands: checks, metrics, setup and a loop's
// condition. No other code does, so they all have the same access and limits.
package check

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"goal/core/config"
	"goal/core/event"
	"goal/core/proc"
	"goal/core/rules"
)

// Site is where commands run.
type Site struct {
	Dir   string
	Scope proc.Scope
	// Redact is applied to all that they print.
	Redact func(string) string
	// Logs is nil where only an excerpt of long output is kept.
	Logs Logs
	// Reach bounds checks, metrics and setup.
	Reach Reach

	// original is set for a copy: the folder that it is a copy of.
	original string
}

// Outcome is how a command ended.
type Outcome struct {
	proc.Outcome
	// Status says so in words, such as "failed with status 1".
	Status string
	// Log is the file that has the whole of an Output that is an excerpt.
	Log string
}

// Run runs one command, in the folder of the site that its Dir names. One that fails or times out is no error.
func (s Site) Run(ctx context.Context, command proc.Command) (Outcome, error) {
	folder := command.Dir
	command.Dir = filepath.Join(s.Dir, folder)
	if info, err := os.Stat(command.Dir); folder != "" && (err != nil || !info.IsDir()) {
		return Outcome{Outcome: proc.Outcome{ExitCode: 1}, Status: "could not run, since there is no folder " + folder}, nil
	}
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

// SetUp runs a goal's setup command. Its failure is an error.
func (s Site) SetUp(ctx context.Context, emit event.Sink, name string, goal config.Goal) error {
	emit(event.Event{Kind: event.Checking, Text: goal.Setup})
	outcome, err := s.runLogged(ctx, proc.Command{Script: goal.Setup, Dir: goal.SetupDir, Timeout: goal.CheckTimeout})
	if err != nil || outcome.ExitCode == 0 {
		return err
	}
	return &rules.Stop{
		Reason: rules.Failed,
		Text:   fmt.Sprintf("setup `%s` %s:\n%s", goal.Setup, outcome.Status, outcome.Output),
		Next:   fmt.Sprintf("mend it with `goal edit %s`, then `goal run`", name),
	}
}
