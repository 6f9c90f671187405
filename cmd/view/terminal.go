package view

import (
	"context"
	"os"
	"slices"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

// terminal keeps a panel below lines that scroll. It asks the terminal nothing,
// so no late answer can turn up at the shell's prompt.
//
// Between frames the cursor rests at the panel's start. However a resize wraps
// the panel's lines, erasing from there down removes them all.
type terminal struct {
	out   *os.File
	drawn []string
	// input has the keys and pastes, and is closed when there can be no more.
	input   chan uv.Event
	release func()
}

// erasePanel steps off the first column to erase, because tmux takes an erase
// from the top left corner for a clear, and copies the screen to its history.
const erasePanel = "\r " + ansi.EraseScreenBelow + "\r" + ansi.EraseLineRight

func openTerminal(in, out *os.File) (*terminal, error) {
	before, err := term.MakeRaw(int(in.Fd()))
	if err != nil {
		return nil, err
	}
	restore := func() { _ = term.Restore(int(in.Fd()), before) } // It fails only when the terminal is gone.
	reader, err := uv.NewCancelReader(in)
	if err != nil {
		restore()
		return nil, err
	}
	t := &terminal{out: out, input: make(chan uv.Event)}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer close(t.input)
		_ = uv.NewTerminalReader(reader, os.Getenv("TERM")).StreamEvents(ctx, t.input) // Without keys, the view still shows.
	}()
	t.release = func() {
		cancel()
		if reader.Cancel() {
			for range t.input { //nolint:revive // Draining lets the reader end.
			}
		}
		_ = reader.Close()
		restore()
	}
	t.write(ansi.HideCursor + ansi.SetModeBracketedPaste)
	return t, nil
}

func (t *terminal) write(s string) { _, _ = t.out.WriteString(s) } // A terminal that has gone does not stop the run.

// size leaves the last column free, where terminals disagree on when a line wraps.
func (t *terminal) size() (width, height int) {
	width, height, err := term.GetSize(int(t.out.Fd()))
	if err != nil || width == 0 || height == 0 {
		width, height = 80, 24
	}
	return width - 1, height
}

// draw adds lines to what scrolls and replaces the panel, in one write. It writes nothing if nothing changes.
func (t *terminal) draw(scrolled, panel []string) {
	if len(scrolled) == 0 && slices.Equal(panel, t.drawn) {
		return
	}
	frame := ansi.SetModeSynchronizedOutput + erasePanel
	if len(scrolled) > 0 {
		frame += strings.ReplaceAll(strings.Join(scrolled, "\n")+"\n", "\n", "\r\n")
	}
	if len(panel) > 1 {
		// With wrapping off, a character that is wider than we think cannot add a row.
		frame += ansi.ResetModeAutoWrap + strings.Join(panel, "\r\n") + ansi.SetModeAutoWrap
		frame += "\r" + ansi.CursorUp(len(panel)-1)
	}
	t.drawn = panel
	t.write(frame + ansi.ResetModeSynchronizedOutput)
}

// close removes the panel and leaves the terminal as it was found.
func (t *terminal) close() {
	t.write(erasePanel + ansi.ResetModeBracketedPaste + ansi.ShowCursor)
	t.release()
}
