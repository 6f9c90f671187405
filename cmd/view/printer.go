package view

import (
	"fmt"
	"io"
	"strings"
	"sync"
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
		if n.name = e.Name; n.begun {
			gap = "\n"
		}
	case event.Stop, event.News, event.Reminder, event.Agent, event.Wait:
		if n.name != "" {
			gap = "\n"
		}
		n.name = ""
	default:
		if words = strings.ReplaceAll(words, "\n", "\n  "); n.name != "" && e.Name == n.name {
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

// Printer prints a run's events as plain lines.
type Printer struct {
	// Fold puts each turn in a group of a GitHub Actions log. Set it before the first event.
	Fold bool
	// Several says from the start that goals work at the same time.
	Several bool

	mu       sync.Mutex
	w        io.Writer
	narrator narrator
	// folded is whose group is open.
	folded string
}

// NewPrinter returns a printer.
func NewPrinter(w io.Writer, now func() time.Time) *Printer {
	return &Printer{w: w, narrator: narrator{colours: coloursOf(w), now: now}}
}

// Print implements [event.Sink].
func (p *Printer) Print(e event.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.narrator.several = p.narrator.several || p.Several
	lines := p.narrator.tell(e)
	// A turn's result, and anything after it, shows without unfolding.
	if e.Kind == event.Turn || p.narrator.name == "" || e.Kind == event.Checkpoint && e.Name == p.folded {
		p.unfold()
	}
	if p.Fold && e.Kind == event.Turn && !p.narrator.several {
		p.folded, lines = e.Name, "::group::"+strings.ReplaceAll(inert(text.Line(heading(e), lineWidth)), "%", "%25")
	}
	fmt.Fprintln(p.w, fit(p.w, lines))
}

// Close ends a group that is still open.
func (p *Printer) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unfold()
}

func (p *Printer) unfold() {
	if p.folded != "" {
		fmt.Fprintln(p.w, "::endgroup::")
	}
	p.folded = ""
}
