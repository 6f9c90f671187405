package view

import (
	"io"
	"math"
	"os"
	"regexp"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

const foldIndent = "    "

// unbreakable is a word with the spaces before it. A command in backticks is one word.
var unbreakable = regexp.MustCompile(" *(?:`[^`]*`|[^ ])+")

// Fold breaks lines between words, and never inside a command, so that each can be copied whole.
// What it moves to a new line follows indent. A word that is too long for any line is left for the terminal to wrap.
func Fold(lines string, width int, indent string) string {
	var folded []string
	for line := range strings.SplitSeq(lines, "\n") {
		if ansi.StringWidth(line) <= width {
			folded = append(folded, line)
			continue
		}
		row := ""
		for _, word := range unbreakable.FindAllString(line, -1) {
			if row != "" && ansi.StringWidth(row+word) > width {
				folded = append(folded, row)
				row, word = indent, strings.TrimLeft(word, " ")
			}
			row += word
		}
		folded = append(folded, row)
	}
	return strings.Join(folded, "\n")
}

// columns is the width of a terminal. A pipe or a file has no limit.
func columns(w io.Writer) int {
	if file, ok := w.(*os.File); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			return width
		}
	}
	return math.MaxInt
}

// fit folds prose to the width of w.
func fit(w io.Writer, lines string) string { return Fold(lines, columns(w), foldIndent) }

// clip cuts the rows of a table to the width of w, so that its columns stay columns.
func clip(w io.Writer, rows string) string {
	lines, width := strings.Split(rows, "\n"), columns(w)
	for i, line := range lines {
		lines[i] = ansi.Truncate(line, width, "…")
	}
	return strings.Join(lines, "\n")
}
