package view

import (
	"fmt"
	"slices"
	"strings"

	"goal/core/app"
	"goal/core/tasks"
	"goal/core/text"
)

// How many tasks a status lists, and how many lines of a plan that is in force.
const (
	mostBoxes     = 20
	mostPlanLines = 10
)

// around returns up to n boxes, from just before the first that is open.
func around(boxes []tasks.Task, n int) []tasks.Task {
	start := max(0, len(boxes)-n)
	if next := slices.IndexFunc(boxes, func(box tasks.Task) bool { return !box.Done }); next >= 0 {
		start = min(start, max(0, next-1))
	}
	return boxes[start:min(len(boxes), start+n)]
}

func countDone(boxes []tasks.Task) (done int) {
	for _, box := range boxes {
		if box.Done {
			done++
		}
	}
	return done
}

func taskLines(g app.Goal) string {
	if len(g.Tasks) == 0 {
		return text.Line(g.TaskFile, lineWidth)
	}
	return boxLines(g.Tasks, ", in "+text.Line(g.TaskFile, lineWidth))
}

// stepLines is the checklist in the agent's notes.
func stepLines(g app.Goal) string {
	boxes := tasks.Parse(g.Notes).Tasks()
	if len(boxes) == 0 {
		return ""
	}
	return boxLines(boxes, "")
}

// planLines is the whole of a plan that a person is to approve, and the start of any other.
func planLines(g app.Goal) string {
	if g.Plan == nil {
		return ""
	}
	lines := strings.Split(strings.TrimSpace(g.Plan.Text), "\n")
	if more := len(lines) - mostPlanLines; more > 1 && !g.Plan.Proposed {
		lines = append(lines[:mostPlanLines], "and "+text.Count(more, "more line"))
	}
	return g.Plan.File + "\n" + strings.Join(lines, "\n")
}

func boxLines(boxes []tasks.Task, where string) string {
	lines := []string{fmt.Sprintf("%d of %d done%s", countDone(boxes), len(boxes), where)}
	for _, box := range around(boxes, mostBoxes) {
		mark := "[ ] "
		if box.Done {
			mark = "[x] "
		}
		lines = append(lines, mark+text.Line(box.Title, lineWidth))
	}
	return strings.Join(lines, "\n")
}

// steps shows the boxes of a goal's task file, or else the checklist in its agent's notes.
func (p panel) steps(g app.Goal) (lines []string) {
	boxes, noun := g.Tasks, "tasks"
	if len(boxes) == 0 {
		boxes, noun = tasks.Parse(g.Notes).Tasks(), "steps"
	}
	if len(boxes) > mostListed {
		lines = []string{p.paint(faint, fmt.Sprintf("%d of %d %s done", countDone(boxes), len(boxes), noun))}
		boxes = around(boxes, mostListed-1)
	}
	for _, box := range boxes {
		if box.Done {
			lines = append(lines, p.paint(good, "✓ ")+p.line(faint, box.Title))
		} else {
			lines = append(lines, p.line(plain, "○ "+box.Title))
		}
	}
	return lines
}
