package view

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"goal/core/event"
	"goal/core/text"
)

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

// Remarks prints what happens during a command. That says what it did in its own words, so its commits go unlisted.
func Remarks(w io.Writer, now func() time.Time) event.Sink {
	printer := NewPrinter(w, now)
	return func(e event.Event) {
		if e.Kind != event.Checkpoint {
			printer.Print(e)
		}
	}
}

// Print implements [event.Sink].
func (p *Printer) Print(e event.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.narrator.several = p.narrator.several || p.Several
	lines := p.narrator.tell(e)
	// A turn's result, and anything after it, shows without unfolding.
	isResult := e.Kind == event.Checkpoint && e.Name == p.folded
	if isResult || e.Kind == event.Turn || p.narrator.name == "" {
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
