package view

import (
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/mattn/go-colorable"
	"golang.org/x/term"

	"goal/core/rules"
)

// IsTerminal reports whether a person is likely to be reading.
func IsTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// takesEscapes reports whether w is a terminal that acts on escape sequences.
func takesEscapes(w io.Writer) bool {
	if !IsTerminal(w) || os.Getenv("TERM") == "dumb" {
		return false
	}
	var enabled bool
	colorable.EnableColorsStdout(&enabled) // A Windows console must be asked.
	return enabled
}

// tone is how text stands out. These are the terminal's own colours, so that they suit its theme.
type tone string

const (
	plain  tone = ""
	strong tone = "1"
	faint  tone = "2"
	bad    tone = "31"
	good   tone = "32"
	wary   tone = "33"
	accent tone = "36"
)

// colours is whether text may be coloured.
type colours bool

func coloursOf(w io.Writer) colours { return colours(os.Getenv("NO_COLOR") == "" && takesEscapes(w)) }

// paint is the one way from anyone's text to a terminal's escape sequences: it makes the text inert first.
func (c colours) paint(t tone, s string) string {
	if s = inert(s); !bool(c) || t == plain || s == "" {
		return s
	}
	start := "\x1b[" + string(t) + "m"
	return start + strings.ReplaceAll(s, "\n", ansi.ResetStyle+"\n"+start) + ansi.ResetStyle
}

func verdictTone(v rules.Verdict) tone {
	return map[rules.Verdict]tone{rules.Pass: good, rules.Fail: bad}[v]
}

func statusTone(s rules.Status) tone {
	if s == rules.Active || s == rules.AwaitingMerge || s == rules.InReview {
		return good
	}
	return wary
}

// table aligns painted cells by the columns that they take, and drops a column that is empty throughout.
func table(rows [][]string) string {
	if len(rows) == 0 {
		return ""
	}
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], ansi.StringWidth(cell))
		}
	}
	var out strings.Builder
	for _, row := range rows {
		var line string
		for i, cell := range row {
			if widths[i] > 0 {
				line += cell + strings.Repeat(" ", widths[i]-ansi.StringWidth(cell)+2)
			}
		}
		out.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return out.String()
}

// OnGitHub reports whether output goes to the log of GitHub Actions, which obeys commands in it.
func OnGitHub() bool { return os.Getenv("GITHUB_ACTIONS") == "true" }
