package runner

import (
	"maps"
	"sync/atomic"

	"goal/core/event"
	"goal/core/lifecycle"
)

// stops is why each goal or loop is not being worked on. The run itself has the empty name.
type stops struct {
	emit   event.Sink
	byName map[string]*lifecycle.Stop
	// aside holds the names whose stop does not follow from their files, so that
	// reading the files again would not show it.
	aside map[string]bool
	// worked holds each goal that this run has taken a step on.
	worked map[string]bool
	// brokenAtStart is the files that were broken before this run, whose last good versions it does not run.
	brokenAtStart map[string]error
}

func newStops(emit event.Sink) stops {
	return stops{emit: emit, byName: map[string]*lifecycle.Stop{}, aside: map[string]bool{}, worked: map[string]bool{}}
}

// report records a stop, and tells of it unless it is the one told last.
func (s *stops) report(name string, stop *lifecycle.Stop) {
	if last := s.byName[name]; last == nil || *last != *stop {
		known := stop.Known || name != "" && !s.worked[name] && !s.aside[name]
		s.emit(event.Event{Kind: event.Stop, Name: name, Reason: stop.Reason.String(), Text: stop.Text, Next: stop.Next, Known: known})
	}
	s.byName[name] = stop
}

// setAside records a stop that holds until the files change, or the run ends.
func (s *stops) setAside(name string, err error) {
	stop := lifecycle.StopFor(err)
	s.aside[name] = stop.Reason != lifecycle.Finished
	s.report(name, stop)
}

// retry gives everything that was set aside another try.
func (s *stops) retry() { clear(s.aside) }

// retryLeased does so for what other clones held.
func (s *stops) retryLeased() {
	maps.DeleteFunc(s.aside, func(name string, _ bool) bool {
		stop := s.byName[name]
		return stop != nil && stop.Reason == lifecycle.HeldElsewhere
	})
}

func (s *stops) worst() (worst lifecycle.Reason) {
	for _, stop := range s.byName {
		worst = max(worst, stop.Reason)
	}
	return worst
}

// allowance is the turns that a run and the runs of its work trees may still take.
type allowance struct {
	capped bool
	left   atomic.Int64
}

func newAllowance(turns int) *allowance {
	a := &allowance{capped: turns > 0}
	a.left.Store(int64(turns))
	return a
}

func (a *allowance) Take() bool {
	if a.left.Add(-1) < 0 && a.capped {
		a.Return()
		return false
	}
	return true
}

func (a *allowance) Return() { a.left.Add(1) }
