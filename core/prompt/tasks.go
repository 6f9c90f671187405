package prompt

import (
	"goal/core/rules"
	"goal/core/text"
)

// Tasks is the file that a goal follows.
type Tasks struct {
	File string
	// Open is the first of its open tasks, and More how many come after those.
	Open []string
	More int
}

// TasksOf returns nil for a goal that follows no file.
func TasksOf(g rules.State) *Tasks {
	const mostListed = 50
	if g.Goal.Tasks == "" {
		return nil
	}
	open := g.OpenTasks()
	tasks := &Tasks{File: g.Goal.Tasks, More: max(0, len(open)-mostListed)}
	for _, title := range open[:len(open)-tasks.More] {
		tasks.Open = append(tasks.Open, text.Line(title, 200))
	}
	return tasks
}
