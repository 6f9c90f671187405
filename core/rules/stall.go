package rules

import (
	"fmt"
	"slices"

	"goal/core/text"
)

// stallTurns is how many fruitless turns in a row stop a goal.
const stallTurns = 3

// treesKept bounds the progress file. A longer cycle runs into the turn limit.
const treesKept = 32

// alias has a tree that only a check's own output changed pass for the one before it.
func alias(trees []string, before, after string) []string {
	trees = slices.Clone(trees)
	for i, tree := range trees {
		if tree == before {
			trees[i] = after
		}
	}
	return trees
}

// Stalled reports whether the last turns, the latest of which ended with the
// tree current, reached no tree that the goal had not had before.
func Stalled(trees []string, current string) bool {
	all := append(slices.Clone(trees), current)
	if len(all) <= stallTurns {
		return false
	}
	for i := len(all) - stallTurns; i < len(all); i++ {
		if !slices.Contains(all[:i], all[i]) {
			return false
		}
	}
	return true
}

func stallReason(record Record, a Attempt) string {
	reason := fmt.Sprintf("stalled: %d turns in a row changed nothing new", stallTurns)
	switch {
	case len(a.Stranded) > 0:
		return reason + ", and the work in " + text.List(a.Stranded) + " is in no commit"
	case len(a.Secrets) > 0:
		return reason + ", and a secret keeps work out of the commits: " + text.List(a.Secrets) +
			". Take it out or, if it is none, accept it with the command that `goal run` printed"
	case a.Refused:
		return reason + ", and a git hook keeps refusing the work. Mend the hook, or set commit_hooks = false"
	case len(record.Denied) > 0:
		return reason + ". These were denied: " + text.List(record.Denied) +
			". Allow them with `goal set --update --allow CMD`, or widen `permission`"
	case record.Progress.Review != "":
		return reason + ". The judge says: " + text.Line(string(record.Progress.Review), 400)
	}
	return reason + ". `goal show --transcript` has what the agent did, and what the checks said"
}
