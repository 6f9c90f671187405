package rules

import (
	"errors"
	"fmt"

	"goal/core/config"
)

// Reason is why work stopped. A run with several goals ends with the highest.
type Reason int

// The reasons, from least to most pressing.
const (
	Finished Reason = iota
	Limited
	NeedsPerson
	HeldElsewhere
	Invalid
	Failed
	Interrupted
	Terminated
)

func (r Reason) String() string {
	return [...]string{"finished", "limited", "needs-person", "held", "invalid", "failed", "interrupted", "terminated"}[r]
}

// Stop is why a command or a goal's work ended, and what to do next.
type Stop struct {
	Reason Reason
	Text   string
	Next   string
	// Known is set for a stop that is no news to someone who is away.
	Known bool
	// Cleared is set when the goal has been cleared, here or in its own work tree.
	Cleared bool
}

func (s *Stop) Error() string { return s.Text }

// Stopf returns a [Stop] whose text already says what to do next.
func Stopf(reason Reason, format string, args ...any) *Stop {
	return &Stop{Reason: reason, Text: fmt.Sprintf(format, args...)}
}

// StopFor classifies an error.
func StopFor(err error) *Stop {
	if stop, ok := errors.AsType[*Stop](err); ok {
		whole := *stop
		whole.Text = err.Error()
		return &whole
	}
	if _, ok := errors.AsType[*config.Error](err); ok {
		return &Stop{Reason: Invalid, Text: err.Error()}
	}
	return &Stop{Reason: Failed, Text: err.Error()}
}

// Capped is the stop of a goal that needs a turn which the run's own --turns does not leave it.
func Capped() *Stop {
	return &Stop{
		Reason: Limited,
		Text:   "Active, but this run has reached its own --turns",
		Next:   "the next `goal run` carries on",
	}
}

var exitCodes = map[Reason]int{
	Finished: 0, Failed: 1, Invalid: 2, Limited: 3, NeedsPerson: 4, HeldElsewhere: 5, Interrupted: 130, Terminated: 143,
}

// ExitCode is what a command that ends for this reason exits with.
func (r Reason) ExitCode() int { return exitCodes[r] }

// ReasonOf is the reason for an exit code. One that goal never gives is a failure.
func ReasonOf(exitCode int) Reason {
	for reason, code := range exitCodes {
		if code == exitCode {
			return reason
		}
	}
	return Failed
}
