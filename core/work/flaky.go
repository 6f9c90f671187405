package work

import (
	"context"
	"fmt"
	"slices"

	"goal/core/event"
	"goal/core/text"
	"goal/core/workspace"
)

// flakyRepeats is how many more times a flaky check must bear a claim out, since one pass may be luck.
const flakyRepeats = 2

// repeatFlaky puts a claim that has passed to its flaky checks again, and returns those.
// A failure takes the place of what was known of the checks.
func (w *Goals) repeatFlaky(ctx context.Context, emit event.Sink, g *workspace.Goal) (flaky []string, err error) {
	passed := w.known.checks
	record, err := w.Pipeline.Workspace.Store.Record(g.Name) // The checks may have run since g was read.
	if err != nil || passed.Failure != nil {
		return nil, err
	}
	flaky = slices.DeleteFunc(slices.Clone(g.Goal.Checks), func(check string) bool {
		return !record.Progress.IsFlaky(check)
	})
	// One that flaked on this very claim has been repeated.
	once := g.Goal
	once.Checks = slices.DeleteFunc(slices.Clone(flaky), func(check string) bool {
		return slices.Contains(passed.Flaked, check)
	})
	for range flakyRepeats {
		again, err := w.Pipeline.Site.CheckClaim(ctx, emit, once)
		if err != nil {
			return nil, err
		}
		if again.Failure != nil {
			w.known.checks = again
			return flaky, nil
		}
	}
	for _, check := range once.Checks {
		passed.Account += fmt.Sprintf("\nCheck `%s` is flaky, so it had to pass %s more.",
			text.Line(check, 200), text.Count(flakyRepeats, "time"))
	}
	return flaky, nil
}
