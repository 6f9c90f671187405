package turn

import (
	"errors"
	"fmt"
	"strings"

	"goal/core/checkpoint"
	"goal/core/state"
	"goal/core/text"
)

// word fills in the turn's commit message.
func (l *landing) word(record state.Record) {
	t, m, before, now := l.t, &l.t.Message, l.flight.Before, record.Progress.Counters
	if l.flight.Message != nil {
		*m = *l.flight.Message
		return
	}
	m.Name, m.ID, m.Step, m.Turn, m.Engine = l.flight.Name, l.job.ID, l.flight.Step, l.flight.Number, l.flight.Engine
	m.Tokens, m.Cost, m.Seconds = now.Tokens-before.Tokens, now.Cost-before.Cost, now.Seconds-before.Seconds

	var paragraphs []string
	switch {
	case t.Fault != nil:
		// The turn will be run again under its number.
		m.Turn, m.Subject = 0, checkpoint.OwnSubject("keep the work of a turn that was cut off")
		paragraphs = append(paragraphs, text.Line(l.Redact(t.Fault.Message), 300))
	case t.Cut != nil:
		m.Subject = l.ownSubject("interrupted ")
		paragraphs = append(paragraphs, fmt.Sprintf("Interrupted: %v.", t.Cut))
		if timeout := new(TimeoutError); errors.As(t.Cut, &timeout) {
			l.emit.Warn("The turn was interrupted: %v.", timeout)
			l.tell("Your last turn was interrupted because %v. Work in smaller steps, and run nothing that waits for input.", timeout)
		}
	case t.Failure != nil:
		// An agent's dying words may be raw output, which is never committed.
		m.Subject = l.ownSubject("failed ")
		paragraphs = append(paragraphs, "The agent failed before it ended the turn.")
	case t.Report == nil || strings.TrimSpace(t.Report.Summary) == "":
		m.Subject = l.ownSubject("")
	default:
		subject, detail, _ := strings.Cut(strings.TrimSpace(t.Report.Summary), "\n")
		if m.Subject = text.Line(subject, checkpoint.SubjectWidth); m.Subject != strings.TrimSpace(subject) {
			detail = subject + "\n" + detail
		}
		paragraphs = append(paragraphs, strings.TrimSpace(detail))
	}
	if t.Checks != nil {
		m.Check = t.Checks.Verdict
		paragraphs = append(paragraphs, t.Checks.Account)
	} else if !t.Changed && len(l.job.Checks) > 0 {
		m.Check = record.Progress.Check
	}
	for _, paragraph := range append(paragraphs, t.remarks...) {
		if paragraph != "" {
			m.Body += paragraph + "\n\n"
		}
	}
}

func (l *landing) ownSubject(adjective string) string {
	if l.flight.Number == 0 {
		return checkpoint.OwnSubject(fmt.Sprintf("%sreply in %s", adjective, l.flight.Name))
	}
	return checkpoint.OwnSubject(fmt.Sprintf("%s%s %d of %s", adjective, l.flight.Step, l.flight.Number, l.flight.Name))
}
