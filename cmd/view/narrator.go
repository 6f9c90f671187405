package view

import (
	"fmt"
	"strings"
	"time"

	"goal/core/config"
	"goal/core/event"
	"goal/core/rules"
	"goal/core/text"
)

const lineWidth = 200

// narrator words a run's events. Each turn is a paragraph: a heading, what
// happened indented under it, and its commit last.
type narrator struct {
	colours
	now func() time.Time
	// name is whose turn the last lines belong to.
	name string
	// begun is set once there is something to set a new paragraph apart from.
	begun bool
	// several is set once goals are known to work at the same time, so that their lines mix.
	several bool
}

// tell returns an event's lines, with no line end after the last.
func (n *narrator) tell(e event.Event) string {
	t, words := n.word(e)
	interleaves := e.Turn > 0 && e.Kind != event.Turn && n.name != "" && e.Name != n.name
	n.several = n.several || interleaves || config.ParentOf(e.Name) != ""
	if n.several && e.Name != "" {
		n.name, n.begun = "", true
		return n.signed(e, t, words)
	}
	var gap, indent string
	switch e.Kind {
	case event.Turn:
		n.name = e.Name
		if n.begun {
			gap = "\n"
		}
	case event.Stop, event.News, event.Reminder, event.Agent, event.Wait:
		if n.name != "" {
			gap = "\n"
		}
		n.name = ""
	default:
		words = strings.ReplaceAll(words, "\n", "\n  ")
		if n.name != "" && e.Name == n.name {
			indent = "  "
		} else if e.Turn > 0 {
			indent = "  [" + e.Name + "] "
		}
	}
	n.begun = true
	first, rest, more := strings.Cut(indent+words, "\n")
	if more {
		return gap + n.paint(t, first) + "\n" + n.paint(plain, rest)
	}
	return gap + n.paint(t, first)
}

// signed starts each line with the name of the event's goal.
func (n *narrator) signed(e event.Event, t tone, words string) string {
	if e.Kind == event.Turn {
		words = e.Text
	}
	var lines []string
	for line := range strings.SplitSeq(words, "\n") {
		if !strings.HasPrefix(line, e.Name+": ") && !strings.HasPrefix(line, e.Name+" ") {
			line = e.Name + ": " + line
		}
		lines = append(lines, n.paint(t, line))
		t = plain
	}
	return strings.Join(lines, "\n")
}

func (n *narrator) word(e event.Event) (tone, string) {
	switch e.Kind { //nolint:exhaustive // The rest are their text.
	case event.Agent:
		return faint, "Using " + e.Text + "."
	case event.Turn:
		return strong, heading(e)
	case event.Text:
		return plain, "> " + text.Line(e.Text, lineWidth)
	case event.Action:
		return faint, text.Line(e.Tool+" "+e.Text, lineWidth)
	case event.Denied:
		return wary, text.Line("Denied: "+e.Tool+" "+e.Text, lineWidth)
	case event.Checking:
		return faint, text.Line("Running "+e.Text, lineWidth)
	case event.Check:
		return verdictTone(e.Check), fmt.Sprintf("Check %s: %s", e.Text, text.Line(e.Tool, lineWidth))
	case event.Checkpoint:
		return accent, fmt.Sprintf("Committed %.7s %s", e.Commit, text.Line(e.Text, lineWidth))
	case event.Wait:
		return plain, fmt.Sprintf("%s waits until %s (%s): %s", e.Name, event.Moment(e.Until, n.now()),
			config.FormatDuration(max(0, e.Until.Sub(e.Time)).Round(time.Second)), e.Text)
	case event.Warning:
		return wary, "Warning: " + e.Text
	case event.Reminder:
		return strong, "Reminder: " + e.Text
	case event.News:
		return plain, e.Name + ": " + e.Text
	case event.Stop:
		return wordStop(e)
	}
	return plain, e.Text
}

func heading(turn event.Event) string { return turn.Text + " · " + turn.Name }

func wordStop(e event.Event) (tone, string) {
	line := "Stopped: " + e.Text
	if e.Name != "" {
		line = e.Name + ": " + e.Text
	}
	if e.Next != "" {
		line += "\nNext: " + e.Next
	}
	switch e.Reason {
	case rules.Finished.String():
		return strong + ";" + good, line
	case rules.Failed.String(), rules.Invalid.String():
		return strong + ";" + bad, line
	}
	return strong + ";" + wary, line
}
