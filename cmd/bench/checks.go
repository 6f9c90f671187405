package main

import (
	"fmt"
	"time"
)

// slowCheck times a goal whose last turn makes a slow check pass, against a shell loop that checks between all turns.
func (b *bench) slowCheck() string {
	const (
		turns = 8
		work  = "sleep 6; " + workCommand
	)
	finished := fmt.Sprintf("test $(cat work.txt | wc -l) -ge %d", turns)
	slow := "sleep 12; " + finished

	loop, goal := b.project(100, 1), b.project(100, 1)
	looped := make(chan time.Duration)
	go func() {
		script := fmt.Sprintf("until %s; do %s; git add -A; git commit -qm Step; done", slow, work)
		looped <- timed(func() { loop.run("sh", "-c", script) })
	}()
	goal.scripted(fmt.Sprintf(`%s; status=continue; %s && status=done; `+
		`echo "{\"status\":\"$status\",\"summary\":\"Step\"}" > "$GOAL_REPORT"`, work, finished))
	goal.run("goal", "set", "--check", slow, "Keep working")
	g := timed(func() { goal.run("goal", "run") })
	l := <-looped
	return fmt.Sprintf("loop %.0f s, goal %.0f s: %s sooner", l.Seconds(), g.Seconds(), ratio(l, g))
}
