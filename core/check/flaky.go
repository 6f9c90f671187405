package check

import (
	"context"
	"fmt"
	"slices"

	"goal/core/config"
	"goal/core/event"
	"goal/core/text"
)

// flakyRepeats is how many more times a flaky check must pass, since one pass may be luck.
const flakyRepeats = 2

// Flaky reports whether a check is known to have both failed and passed on the same files.
type Flaky func(check string) bool

// Confirm runs the checks on files that are to count as good: all of them, and the flaky ones again.
func (s Site) Confirm(ctx context.Context, emit event.Sink, goal config.Goal, isFlaky Flaky) (*Result, error) {
	result, err := s.CheckClaim(ctx, emit, goal)
	if err != nil {
		return nil, err
	}
	return s.RepeatFlaky(ctx, emit, goal, isFlaky, result)
}

// RepeatFlaky is [Site.Confirm] for checks that have had their first run.
func (s Site) RepeatFlaky(
	ctx context.Context, emit event.Sink, goal config.Goal, isFlaky Flaky, first *Result,
) (*Result, error) {
	// One that flaked in that very run has been repeated.
	goal.Checks = slices.DeleteFunc(slices.Clone(goal.Checks), func(check string) bool {
		return !isFlaky(check) || slices.Contains(first.Flaked, check)
	})
	if first.Failure != nil || len(goal.Checks) == 0 {
		return first, nil
	}
	for range flakyRepeats {
		if again, err := s.CheckClaim(ctx, emit, goal); err != nil || again.Failure != nil {
			return again, err
		}
	}
	passed := *first
	for _, check := range goal.Checks {
		passed.Account += fmt.Sprintf("\nCheck `%s` is flaky, so it had to pass %s more.",
			text.Line(check, 200), text.Count(flakyRepeats, "time"))
	}
	return &passed, nil
}
