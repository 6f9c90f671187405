package goals

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"goal/core/config"
	"goal/core/lifecycle"
	"goal/core/progress"
	"goal/core/workspace"
)

// Compare orders the queue: goals that have begun, then in the order they were
// set, then those written by hand.
func Compare(a, b *workspace.Goal) int {
	rank := func(g *workspace.Goal) int {
		switch {
		case g.Progress.Turns > 0:
			return 0
		case g.Progress.ID != "":
			return 1
		}
		return 2
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), a.Progress.Started.Compare(b.Progress.Started), cmp.Compare(a.Name, b.Name))
}

// Awaits returns the first goal in after that is still to be done, or "". An
// order that can never be met is an error.
func Awaits(v *workspace.View, g *workspace.Goal) (string, error) {
	if cycle := cycleFrom(v, g, []string{g.Name}, map[string]bool{}); cycle != nil {
		return "", &config.Error{File: workspace.GoalPath(g.Name), Message: "after goes in a circle: " + strings.Join(cycle, " → ")}
	}
	var awaited string
	for _, name := range g.After {
		if v.OnDisk(workspace.GoalPath(name)) != nil || v.Has(workspace.GoalPath(name)) {
			awaited = cmp.Or(awaited, name)
			continue
		}
		record, err := v.Record(name)
		switch outcome := record.Progress.Outcome; {
		case err != nil:
			return "", err
		case record.Progress.ID == "":
			return "", &config.Error{File: workspace.GoalPath(g.Name), Message: fmt.Sprintf("after names %q, which is no goal%s", name, DidYouMean(name, v.GoalNames()))}
		case outcome == nil || outcome.Result != progress.Done:
			return "", &lifecycle.Stop{
				Reason: lifecycle.NeedsPerson, Text: fmt.Sprintf("Blocked: it comes after %s, which was cleared, not finished", name),
				Next: fmt.Sprintf("set %s again, or take it out of after with `goal edit %s`", name, g.Name),
			}
		}
	}
	return awaited, nil
}

func cycleFrom(v *workspace.View, g *workspace.Goal, path []string, visited map[string]bool) []string {
	for _, name := range g.After {
		if slices.Contains(path, name) {
			return append(path, name)
		}
		if visited[name] {
			continue
		}
		visited[name] = true
		if next, _ := v.Goal(name); next != nil { // A broken goal is reported by itself.
			if cycle := cycleFrom(v, next, append(path, name), visited); cycle != nil {
				return cycle
			}
		}
	}
	return nil
}

// DidYouMean ends a message about an unknown name with the nearest known one.
func DidYouMean(name string, known []string) string {
	if nearest := config.Nearest(name, known); nearest != "" {
		return fmt.Sprintf("; did you mean %s?", nearest)
	}
	return ""
}
