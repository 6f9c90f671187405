// Package secret finds secrets in text: the values of secret variables, and whatever has
// the shape of a common token.
package secret

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/subosito/gotenv"

	"goal/core/text"
)

// Finding is one secret in a text.
type Finding struct {
	// What is the name of the variable, or of the rule that knows the shape.
	What  string
	Value string
	Line  int
}

// ID names the secret without giving it away.
func (f Finding) ID() string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(f.Value))) }

// AcceptCommand is what a person types if this is a false alarm.
func (f Finding) AcceptCommand() string { return "goal accept --secret " + f.ID() }

// Screen finds secrets. The zero value knows only their shapes.
type Screen struct {
	// Known is the values to look for.
	Known []Secret
	// Accepted is the IDs of false alarms.
	Accepted []string
}

// WithEnvFile returns a screen that also knows the secret variables of a .env file.
func (s Screen) WithEnvFile(content []byte) Screen {
	var environ []string
	// Line by line, so that one that cannot be parsed does not hide the rest.
	for line := range bytes.Lines(content) {
		for name, value := range gotenv.Parse(bytes.NewReader(line)) {
			environ = append(environ, name+"="+value)
		}
	}
	s.Known = slices.Concat(s.Known, InEnviron(environ))
	return s
}

// isWord reports a stand-in such as "postgres" or "changeme", which code has other reasons to hold.
func isWord(s Secret) bool {
	const longestWord = 12
	return len(s.Value) <= longestWord && strings.Trim(s.Value, "abcdefghijklmnopqrstuvwxyz") == ""
}

// Find returns each secret in a file's content once, in the order of their lines.
func (s Screen) Find(path string, content []byte) (found []Finding) {
	var all []Finding
	for _, known := range s.Known {
		if !isWord(known) && bytes.Contains(content, []byte(known.Value)) {
			all = append(all, Finding{What: known.Name, Value: known.Value})
		}
	}
	if len(content) >= shortestToken && !text.IsBinary(content) {
		all = append(all, shapes().find(path, content)...)
	}
	seen := map[string]bool{}
	for _, f := range all {
		if !seen[f.Value] && !slices.Contains(s.Accepted, f.ID()) {
			before, _, _ := bytes.Cut(content, []byte(f.Value))
			f.Line = bytes.Count(before, []byte("\n")) + 1
			found = append(found, f)
		}
		seen[f.Value] = true
	}
	slices.SortStableFunc(found, func(a, b Finding) int { return cmp.Compare(a.Line, b.Line) })
	return found
}

const shortestToken = 16

// Redact puts the name of each secret in its place.
func (s Screen) Redact(prose string) string {
	var secrets []Secret
	for _, f := range s.Find("", []byte(prose)) {
		secrets = append(secrets, Secret{Name: f.What, Value: f.Value})
	}
	return hide(secrets).Replace(prose)
}
