package view

import (
	"fmt"
	"io"

	"goal/core/app"
	"goal/core/pacing"
)

// Said prints what became of a message to a goal.
func Said(w io.Writer, said app.Said, message string) {
	if said.Reopened {
		Say(w, fmt.Sprintf("Reopened %s, with its checks, counters and conversation.", said.Goal))
	}
	Say(w, fmt.Sprintf("Passed on to %s.", said.Goal))
	if pacing.IsStopWord(message) {
		Say(w, "That is only a message. `goal pause` stops the goal.")
	}
}
