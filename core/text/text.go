// Package text makes what users and agents wrote safe to show and to commit.
package text

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// Clean removes whatever could move a terminal's cursor or reorder what it shows.
func Clean(s string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return -1
		}
		return r
	}, ansi.Strip(strings.ToValidUTF8(s, "\uFFFD")))
}

// Line is s cleaned, on one line and at most width columns wide.
func Line(s string, width int) string {
	// Cutting first keeps the cost from growing with s.
	return ansi.Truncate(strings.Join(strings.Fields(Clean(Clip(s, 16*width))), " "), width, "…")
}

// Clip keeps the start of s, within limit bytes and a mark that it was cut.
func Clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	for limit > 0 && !utf8.RuneStart(s[limit]) {
		limit--
	}
	return s[:limit] + "…"
}

// List names the first few items and counts the rest.
func List(items []string) string { return ListUpTo(5, items) }

// ListUpTo names as many items as shown, and counts the rest.
func ListUpTo(shown int, items []string) string {
	if len(items) <= shown {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
}

// Count is a number with its noun: "1 turn", "2 turns".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// IsBinary tells content from text as git does.
func IsBinary(content []byte) bool {
	return bytes.Contains(content[:min(len(content), 8000)], []byte{0})
}
