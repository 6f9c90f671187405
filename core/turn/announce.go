package turn

import (
	"fmt"

	"goal/core/workspace"
)

// Announce tells the user of broken files and held edits, once each. Call it
// with the store locked.
func (p *Pipeline) Announce(v *workspace.View) {
	current := map[string]bool{}
	say := func(warning string) {
		if current[warning] = true; !p.announced[warning] {
			p.Emit.Warn("%s", warning)
		}
	}
	problems := v.Problems()
	for file, problem := range problems {
		if v.Has(file) {
			say(fmt.Sprintf("%v (the last good version stays in force)", problem))
		} else {
			say(problem.Error())
		}
	}
	for _, hold := range v.Holds() {
		if problems[hold.File] == nil {
			say(fmt.Sprintf("Held, because it changed during a turn: %s (%s). `goal accept` puts it in force, and `goal reject` undoes it.", hold.File, hold.Change))
		}
	}
	p.announced = current
}
