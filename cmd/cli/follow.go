package cli

import (
	"context"
	"time"

	"goal/cmd/view"
	"goal/core/app"
	"goal/core/config"
	"goal/core/event"
)

// followPoll is how often another process's journal is read.
const followPoll = 100 * time.Millisecond

// follow shows another process's run until it ends or the user leaves. With no
// runner it waits for one, as long as something is Active. It reports whether
// all is said: not so when there was no run, or its runner was killed.
func (a *console) follow(ctx context.Context, c app.App, only string, asJSON bool) (allSaid bool) {
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	s := a.screen(ctx, c, audience{only: only, json: asJSON, watching: true, interrupt: leave})
	defer s.Close()
	journal := c.Follow()
	if _, live := s.(*view.Live); !live && !journal.Begun() && anyActive(c, only) {
		s.Print(event.Event{
			Time: a.clock.Now(),
			Kind: event.Notice,
			Text: "No runner is alive. Waiting for one: `goal run` starts work.",
		})
	}
	for {
		// Asking first means that a run which has just finished its goal is still read to its end.
		expected := journal.Begun() || anyActive(c, only)
		events, ended := journal.Next()
		for _, e := range events {
			if e.Name == "" || config.Within(only, e.Name) {
				s.Print(e)
				ofPart := only != "" && config.ParentOf(e.Name) == only
				allSaid = allSaid || (e.Kind == event.Stop && !ofPart)
			}
		}
		if ended || (!expected && !journal.Begun()) {
			return allSaid
		}
		select {
		case <-ctx.Done():
			return true
		case <-time.After(followPoll):
		}
	}
}

func anyActive(c app.App, only string) bool {
	o, _ := c.Overview(only) // What is broken is not Active.
	return o.AnyActive()
}
