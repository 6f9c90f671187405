package workspace

import (
	"fmt"
	"sync"

	"goal/core/event"
)

// Announcer tells the user of broken files and held edits, once each.
type Announcer struct {
	mu sync.Mutex
	// announced is the warnings that still hold.
	announced map[string]bool
}

// Announce gives the warnings of a view that have not been given.
func (a *Announcer) Announce(v *View, emit event.Sink) {
	a.mu.Lock()
	defer a.mu.Unlock()
	current := map[string]bool{}
	for _, warning := range v.warnings() {
		current[warning] = true
		if !a.announced[warning] {
			emit.Warn("%s", warning)
		}
	}
	a.announced = current
}

func (v *View) warnings() (warnings []string) {
	problems := v.Problems()
	for file, problem := range problems {
		warning := problem.Error()
		if v.Has(file) {
			warning += " (the last good version stays in force)"
		}
		warnings = append(warnings, warning)
	}
	for _, hold := range v.HoldsToTell() {
		if problems[hold.File] == nil {
			warnings = append(warnings, fmt.Sprintf("Held, because it changed during a turn: %s (%s). "+
				"`goal accept` puts it in force, and `goal reject` undoes it.", hold.File, hold.Change))
		}
	}
	return warnings
}
