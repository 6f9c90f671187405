package app

import (
	"slices"

	"goal/core/event"
	"goal/core/workspace"
)

// Follower reads the events of another process's run as they come.
type Follower struct {
	store  *workspace.Store
	offset int64
	// first opens the journal that offset belongs to. A new run, or a full journal, starts it again.
	first string
	// backlog is the turn that was under way when following began.
	backlog []event.Event
	begun   bool
	// absent counts the looks in a row that found neither runner nor news.
	absent int
}

// patience is how many empty looks end a run. A runner stops serving just before its last events.
const patience = 3

// Follow starts at the turn that is running, or else at the next run.
func (a App) Follow() *Follower {
	store := a.ws.Store
	f := &Follower{store: store, begun: store.Runner() != nil, first: store.JournalStart()}
	past, offset := store.Journal(0)
	f.offset = offset
	if f.begun {
		f.backlog = past
		for i, e := range slices.Backward(past) {
			if e.Kind == event.Turn {
				f.backlog = past[i:]
				break
			}
		}
	}
	return f
}

// Begun reports whether a run has been seen.
func (f *Follower) Begun() bool { return f.begun }

// Next returns what has happened since it was last called, and whether the run is over.
func (f *Follower) Next() (events []event.Event, ended bool) {
	live := f.store.Runner() != nil
	if first := f.store.JournalStart(); first != f.first {
		f.first, f.offset = first, 0
	}
	events, f.offset = f.store.Journal(f.offset)
	events, f.backlog = append(f.backlog, events...), nil
	f.absent++
	if live || len(events) > 0 {
		f.begun, f.absent = true, 0
	}
	return events, f.begun && f.absent >= patience
}
