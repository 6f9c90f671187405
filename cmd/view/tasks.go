package view

import (
	"fmt"
	"slices"
	"strings"

	"goal/core/app"
	"goal/core/tasks"
	"goal/core/text"
)

// mostBoxes is how many tasks a status lists.
const mostBoxes = 20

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
	lines := []string{
		fmt.Sprintf("%d of %d done, in %s", countDone(g.Tasks), len(g.Tasks), text.Line(g.TaskFile, lineWidth)),
	}
	for _, box := range around(g.Tasks, mostBoxes) {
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
