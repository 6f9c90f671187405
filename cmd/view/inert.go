// Package view draws what goal has to say. All text that passes through it stays text.
package view

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"

	"goal/core/rules"
	"goal/core/text"
)

// inert keeps text from acting on a terminal, or being read as a command by a CI
// system, which looks at the start of a line for one form and anywhere for the other.
func inert(s string) string {
	if s = text.Clean(s); strings.Contains(s, "##") {
		s = strings.NewReplacer("##[", "## [", "##vso[", "## vso[", "##teamcity[", "## teamcity[").Replace(s)
	}
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		rest, colon := strings.CutPrefix(strings.TrimLeftFunc(line, unseen), ":")
		if colon && strings.HasPrefix(strings.TrimLeftFunc(rest, weightless), ":") {
			lines[i] = strings.Replace(line, ":", ": ", 1)
		}
	}
	return strings.Join(lines, "\n")
}

// weightless characters are skipped when strings are compared by a language's rules.
func weightless(r rune) bool { return unicode.In(r, unicode.Cf, unicode.Mn) }

func unseen(r rune) bool { return unicode.IsSpace(r) || weightless(r) }

// Say prints some lines.
func Say(w io.Writer, lines string) { fmt.Fprintln(w, fit(w, inert(lines))) }

// Failure prints why a command failed.
func Failure(w io.Writer, stop *rules.Stop) {
	c := coloursOf(w)
	fmt.Fprintln(w, fit(w, c.paint(bad, "goal:")+" "+c.paint(plain, stop.Text)))
	if stop.Next != "" {
		Say(w, "Next: "+stop.Next)
	}
}

// JSON prints a value, on one line if indent is empty. It escapes what a terminal
// or a CI system would act on, which changes nothing for a parser.
func JSON[T any](w io.Writer, value T, indent string) error {
	var encoded, escaped bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	var last rune
	for _, r := range encoded.String() {
		opensCommand := r == '#' && last == '#'
		isControl := r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control)
		if opensCommand || isControl {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
		last = r
	}
	_, err := escaped.WriteTo(w)
	return err
}
