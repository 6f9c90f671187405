package check

import (
	"regexp"
	"strings"

	"goal/core/config"
)

// Hang is the likely reason why a command did not end.
type Hang struct {
	Cause string
	// ByDesign is set when no change to the code would make it end.
	ByDesign bool
}

// WhyEndless guesses from a command that timed out, and its last words, why it did.
func WhyEndless(command, output string) Hang {
	output = strings.TrimSpace(output)
	lines := strings.Split(output, "\n")
	ending := strings.Join(lines[max(0, len(lines)-lastLines):], "\n")
	says := func(pattern string) bool { return regexp.MustCompile("(?i)" + pattern).MatchString(ending) }
	const watching = `watch(ing)? (mode|usage|for)|waiting for (file )?changes|press \S+ to (quit|show)`
	switch {
	case config.Watches(command), says(watching):
		return Hang{"it seems to be in watch mode, so give it the option that runs it once", true}
	case says(`did not exit one second after`):
		return Hang{Cause: "the tests ended, but left a server, timer or connection open"}
	case says(`(\[y/n\]|\(y(/n)?\)|password[^\n]*:)\s*$`):
		return Hang{"it seems to wait for an answer, so give it the option that asks nothing", true}
	case says(`listening (on|at)|serving (http|on|at)|running (on|at) http|local: +http`):
		return Hang{Cause: "it seems to start a server that never stops"}
	case output == "":
		return Hang{Cause: "it printed nothing, so it waits for something or needs a longer check_timeout"}
	}
	return Hang{Cause: "a test hangs, or it needs a longer check_timeout"}
}
