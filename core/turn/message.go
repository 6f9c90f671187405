package turn

import (
	"fmt"
	"strings"

	"goal/core/checkpoint"
	"goal/core/rules"
	"goal/core/text"
)

// message is the turn's commit message, given the progress that it has led to.
func (l *landing) message(now rules.Progress) checkpoint.Message {
	t, flight := l.t, l.flight
	if flight.Message != nil {
		return *flight.Message
	}
	m := t.Message
	m.Name, m.ID, m.Step, m.Engine = flight.Name, l.job.ID, flight.Step, flight.Engine
	m.Tokens = now.Tokens - flight.Before.Tokens
	m.Cost = now.Cost - flight.Before.Cost
	m.Seconds = now.Seconds - flight.Before.Seconds
	// After a fault the turn will be run again under its number.
	if t.Fault == nil {
		m.Turn = flight.Number
	}

	subject, detail := l.account()
	m.Subject = subject
	paragraphs := []string{detail}
	if t.Checks != nil {
		m.Check = t.Checks.Verdict
		paragraphs = append(paragraphs, t.Checks.Account)
	} else if !t.Changed && len(l.job.Goal.Checks) > 0 {
		m.Check = now.Check
	}
	for _, paragraph := range append(paragraphs, l.remarks...) {
		if paragraph != "" {
			m.Body += paragraph + "\n\n"
		}
	}
	return m
}

// account says what the turn did, in the agent's words where it gave a report.
func (l *landing) account() (subject, detail string) {
	t := l.t
	if t.Ending == rules.TimedOut {
		l.emit.Warn("The turn was interrupted: %v.", t.Cause)
		l.tell("Your last turn was interrupted because %v. Work in smaller steps, and run nothing that waits for input.",
			t.Cause)
	}
	switch {
	case t.Fault != nil:
		return checkpoint.OwnSubject("keep the work of a turn that was cut off"), text.Line(t.Fault.Message, 300)
	case t.BrokeDown():
		// An agent's dying words may be raw output, which is never committed.
		return l.ownSubject("failed "), "The agent failed before it ended the turn."
	case !t.Whole():
		return l.ownSubject("interrupted "), fmt.Sprintf("Interrupted: %v.", t.Cause)
	case t.Reported() == "":
		return l.ownSubject(""), ""
	case l.flight.Baseline != nil && !l.flight.Ratchet && !t.Changed:
		// The agent's subject would promise work that the commit does not hold.
		return l.ownSubject("no change in "), t.Reported()
	}
	first, detail, _ := strings.Cut(t.Reported(), "\n")
	subject = text.Line(first, checkpoint.SubjectWidth)
	if subject != strings.TrimSpace(first) {
		detail = first + "\n" + detail
	}
	return subject, strings.TrimSpace(detail)
}

func (l *landing) ownSubject(adjective string) string {
	if l.flight.Number == 0 {
		return checkpoint.OwnSubject(fmt.Sprintf("%sreply in %s", adjective, l.flight.Name))
	}
	return checkpoint.OwnSubject(fmt.Sprintf("%s%s %d of %s", adjective, l.flight.Step, l.flight.Number, l.flight.Name))
}
