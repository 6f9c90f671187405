// Package event is what a run tells the people and programs that watch it.
package event

import (
	"fmt"
	"time"

	"goal/core/rules"
)

// Kind tells what an event reports.
type Kind string

// The kinds of event.
const (
	// Agent names the engine, model and billing source about to be used.
	Agent Kind = "agent"
	// Turn opens a turn, a tick or a judgement.
	Turn Kind = "turn"
	// Prompt and Output are kept in transcripts only.
	Prompt Kind = "prompt"
	Output Kind = "output"
	Text   Kind = "text"
	Action Kind = "action"
	Denied Kind = "denied"
	// Checking opens a check or a measurement, and Check closes it.
	Checking Kind = "checking"
	Check    Kind = "check"
	// Checkpoint is a commit, with its subject.
	Checkpoint Kind = "checkpoint"
	// Wait has Until set.
	Wait    Kind = "wait"
	Notice  Kind = "notice"
	Warning Kind = "warning"
	// News is what a loop found, or what became of it.
	News     Kind = "news"
	Reminder Kind = "reminder"
	// Stop says why work on a goal ended, and Next what to type.
	Stop Kind = "stop"
)

// Event is one thing that happened. Its JSON form is what goal run --json prints.
type Event struct {
	Time time.Time `json:"time"`
	Kind Kind      `json:"event"`
	// Name is the goal or loop. It is empty for news of the run itself.
	Name   string        `json:"name,omitempty"`
	Turn   int           `json:"turn,omitempty"`
	Tool   string        `json:"tool,omitempty"`
	Text   string        `json:"text,omitempty"`
	Check  rules.Verdict `json:"check,omitempty"`
	Commit string        `json:"commit,omitempty"`
	Until  time.Time     `json:"until,omitzero"`
	Reason string        `json:"reason,omitempty"`
	Next   string        `json:"next,omitempty"`
	// Log is the file that has the whole of an Output whose Text is an excerpt.
	Log string `json:"log,omitempty"`
	// Known is set on a Stop that the user caused, or that an earlier run reported.
	Known bool `json:"-"`
}

// Sink takes events. It is safe for concurrent use.
type Sink func(Event)

// For returns a sink whose events are about one goal or loop.
func (s Sink) For(name string) Sink {
	return func(e Event) {
		e.Name = name
		s(e)
	}
}

// Notice sends something worth knowing.
func (s Sink) Notice(format string, args ...any) {
	s(Event{Kind: Notice, Text: fmt.Sprintf(format, args...)})
}

// Warn sends something that the user may have to act on.
func (s Sink) Warn(format string, args ...any) {
	s(Event{Kind: Warning, Text: fmt.Sprintf(format, args...)})
}

// Moment words a time for a notice, with the date only when it is not today's.
func Moment(at, now time.Time) string {
	at, now = at.Local(), now.Local()
	if at.Format(time.DateOnly) == now.Format(time.DateOnly) {
		return at.Format("15:04:05 MST")
	}
	return at.Format("2006-01-02 15:04 MST")
}

// Shown returns a sink that drops what belongs only in a transcript.
func (s Sink) Shown() Sink {
	return func(e Event) {
		if e.Kind != Prompt && e.Kind != Output {
			s(e)
		}
	}
}
