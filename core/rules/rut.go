package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
)

const (
	// rutTurns is how many turns may go round the same files while the same failure stays.
	rutTurns = 10
	// rutFiles bounds the progress file. Work on more files than this is no rut.
	rutFiles = 24
)

// Rut counts the turns in a row that changed something, and yet nothing that shows progress.
type Rut struct {
	// Of is a digest of how the checks failed and how many steps were ticked off.
	Of    string `toml:"of"`
	Turns int    `toml:"turns"`
	// Files has a digest of each path that changed.
	Files []string `toml:"files,omitempty"`
}

var tickedStep = regexp.MustCompile(`(?i)\[x\]`)

// after returns the rut that a turn leaves. failure is empty when no check failed.
func (r Rut) after(failure string, notes Prose, changed []string) Rut {
	if failure == "" || len(changed) > rutFiles {
		return Rut{}
	}
	of := Digest(failure, strconv.Itoa(len(tickedStep.FindAllString(string(notes), -1))))
	if of != r.Of {
		r = Rut{Of: of}
	}
	r.Turns++
	for _, path := range changed {
		if file := Digest(path); !slices.Contains(r.Files, file) {
			r.Files = recent(rutFiles, r.Files, file)
			r.Turns = 1
		}
	}
	return r
}

func (r Rut) reason() string {
	return fmt.Sprintf("stalled: for %d turns the checks have failed in the same way, no step was ticked off, "+
		"and only the same files changed. `goal show --transcript` has what the checks said", r.Turns)
}
