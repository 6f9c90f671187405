// Package view draws what goal has to say. All text that passes through it stays text.
package view

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"goal/core/config"
	"goal/core/event"
	"goal/core/lifecycle"
	"goal/core/text"
)

const lineWidth = 200

// IsTerminal reports whether a person is likely to be reading a file.
func IsTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// inert keeps text from being read as a command by a CI system, which looks at
// the start of a line for one form and anywhere in it for the other.
func inert(s string) string {
	lines := strings.Split(strings.NewReplacer("##[", "## [", "##vso[", "## vso[", "##teamcity[", "## teamcity[").Replace(text.Clean(s)), "\n")
	for i, line := range lines {
		if strings.HasPrefix(strings.TrimSpace(line), "::") {
			lines[i] = strings.Replace(line, "::", ": :", 1)
		}
	}
	return strings.Join(lines, "\n")
}

// Say prints some lines.
func Say(w io.Writer, lines string) { fmt.Fprintln(w, inert(lines)) }

// Failure prints why a command failed.
func Failure(w io.Writer, stop *lifecycle.Stop) {
	if Say(w, "goal: "+stop.Text); stop.Next != "" {
		Say(w, "Next: "+stop.Next)
	}
}

// Printer prints a run's events as plain lines.
type Printer struct {
	mu  sync.Mutex
	w   io.Writer
	now func() time.Time
	// name is whose turn the last lines belong to.
	name string
}

// NewPrinter returns a printer.
func NewPrinter(w io.Writer, now func() time.Time) *Printer { return &Printer{w: w, now: now} }

// Print implements [event.Sink].
func (p *Printer) Print(e event.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	indent := ""
	if e.Kind == event.Turn {
		p.name = e.Name
	} else if p.name != "" && e.Name == p.name {
		indent = "  "
	} else if e.Turn > 0 {
		indent = "  [" + e.Name + "] "
	}
	switch line := p.line(e); e.Kind { //nolint:exhaustive // The rest are indented under their turn.
	case event.Stop, event.News, event.Reminder, event.Agent, event.Wait:
		p.name = ""
		Say(p.w, line)
	default:
		Say(p.w, indent+strings.ReplaceAll(line, "\n", "\n  "))
	}
}

func (p *Printer) line(e event.Event) string {
	switch e.Kind { //nolint:exhaustive // The rest are their text.
	case event.Agent:
		return "Using " + e.Text + "."
	case event.Turn:
		return e.Text + " · " + e.Name
	case event.Text:
		return "> " + text.Line(e.Text, lineWidth)
	case event.Action:
		return text.Line(e.Tool+" "+e.Text, lineWidth)
	case event.Denied:
		return text.Line("Denied: "+e.Tool+" "+e.Text, lineWidth)
	case event.Checking:
		return text.Line("Running "+e.Text, lineWidth)
	case event.Check:
		return fmt.Sprintf("Check %s: %s", e.Text, text.Line(e.Tool, lineWidth))
	case event.Checkpoint:
		return fmt.Sprintf("Committed %.7s %s", e.Commit, text.Line(e.Text, lineWidth))
	case event.Wait:
		return fmt.Sprintf("%s waits until %s (%s): %s", e.Name, event.Moment(e.Until, p.now()), config.FormatDuration(e.Until.Sub(p.now()).Round(time.Second)), e.Text)
	case event.Warning:
		return "Warning: " + e.Text
	case event.Reminder:
		return "Reminder: " + e.Text
	case event.News:
		return e.Name + ": " + e.Text
	case event.Stop:
		line := "Stopped: " + e.Text
		if e.Name != "" {
			line = e.Name + ": " + e.Text
		}
		if e.Next != "" {
			line += "\nNext: " + e.Next
		}
		return line
	}
	return e.Text
}
