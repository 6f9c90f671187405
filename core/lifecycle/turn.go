package lifecycle

import (
	"slices"

	"goal/core/checkpoint"
	"goal/plugins"
)

// StallTurns is how many fruitless turns in a row stop a goal.
const StallTurns = 3

// treesKept bounds the progress file. A longer cycle runs into the turn limit.
const treesKept = 32

// Ending is how a turn ended, as far as a claim depends on it.
type Ending struct {
	Report *plugins.Report
	// Cut is set for a turn that was interrupted or that failed.
	Cut            bool
	Check          checkpoint.Verdict
	StartedFailing bool
}

// Claims reports whether the turn says that the goal is done.
func (e Ending) Claims() bool {
	switch {
	case e.Cut:
		return false
	case e.Report != nil:
		return e.Report.Status == plugins.StatusDone
	}
	return e.Check == checkpoint.Pass && e.StartedFailing
}

// Remember adds the tree that a turn began with to the recent ones.
func Remember(trees []string, tree string) []string {
	trees = append(slices.Clone(trees), tree)
	return trees[max(0, len(trees)-treesKept):]
}

// Alias has a tree that only a check's own output changed pass for the one before it.
func Alias(trees []string, before, after string) []string {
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
	if len(all) <= StallTurns {
		return false
	}
	for i := len(all) - StallTurns; i < len(all); i++ {
		if !slices.Contains(all[:i], all[i]) {
			return false
		}
	}
	return true
}
