package runner

import (
	"maps"

	"goal/core/event"
	"goal/core/rules"
	"goal/core/workspace"
)

// stops is why each goal or loop is not being worked on. The run itself has the empty name.
type stops struct {
	emit event.Sink
	told map[string]*rules.Stop
	// past is the most pressing stop of all that is no longer there.
	past *rules.Stop
	// aside holds the names whose stop does not follow from their files, each with
	// its stamp from before the step, so that no word during the step is missed.
	aside map[string]string
	// worked holds each goal that this run has taken up.
	worked map[string]bool
	// capped is the stop of the run's own --turns, once that has held a goal back.
	capped *rules.Stop
	// brokenAtStart is the files that were broken before this run.
	brokenAtStart map[string]error
}

func newStops(emit event.Sink) stops {
	return stops{emit: emit, told: map[string]*rules.Stop{}, aside: map[string]string{}, worked: map[string]bool{}}
}

// report records a stop, and tells of it unless it has been told.
func (s *stops) report(name string, stop *rules.Stop) {
	last := s.told[name]
	// A finished goal then awaits its merge, a lease's term moves on, and a hint loses its name with
	// the last other goal: none is news.
	movesOn := name != "" && (stop.Reason == rules.Finished || stop.Reason == rules.HeldElsewhere)
	if last != nil && last.Reason == stop.Reason && (last.Text == stop.Text || movesOn) {
		return
	}
	// A goal is cleared in its own work tree a moment before it is here.
	if last != nil && *last == *cleared && stop.Cleared {
		return
	}
	s.told[name] = stop
	_, aside := s.aside[name]
	foundSo := name != "" && !s.worked[name] && !aside
	known := stop.Known || foundSo
	s.emit(event.Event{
		Kind:   event.Stop,
		Name:   name,
		Reason: stop.Reason.String(),
		Text:   stop.Text,
		Next:   stop.Next,
		Known:  known,
	})
}

// setAside records a stop that holds until the name's stamp changes.
func (s *stops) setAside(name, stamp string, stop *rules.Stop) {
	s.aside[name] = stamp
	s.report(name, stop)
}

// drop forgets the stop of a name that goes on.
func (s *stops) drop(name string) {
	delete(s.told, name)
	delete(s.aside, name)
}

// noteCapped tells of the run's own limit once, however many goals it holds back.
func (s *stops) noteCapped(name string) {
	if s.capped == nil {
		s.capped = rules.Capped()
		s.capped.Known = true
		s.report(name, s.capped)
	} else if s.told[name] != s.capped {
		s.drop(name)
	}
}

// retryLeased gives another try to what other clones held.
func (s *stops) retryLeased() {
	maps.DeleteFunc(s.aside, func(name, _ string) bool {
		return s.told[name] != nil && s.told[name].Reason == rules.HeldElsewhere
	})
}

// refusesBroken keeps a new run from working by a version that its user has since replaced.
func (s *stops) refusesBroken(v *workspace.View, file string) bool {
	if s.brokenAtStart[file] != nil && v.Problem(file) == nil {
		delete(s.brokenAtStart, file)
	}
	return s.brokenAtStart[file] != nil
}

// settleGone closes the account of the names that are no longer there.
func (s *stops) settleGone(v *workspace.View) {
	for name := range s.worked {
		if v.Has(workspace.GoalPath(name)) {
			continue
		}
		if record, err := v.Record(name); err != nil || !record.Done() {
			s.report(name, cleared)
		} else if stop := s.told[name]; stop != nil && stop.Reason != rules.Finished {
			s.drop(name) // Someone else has finished it.
		}
		s.past = worse(s.past, s.told[name])
		s.drop(name)
		delete(s.worked, name)
	}
	for name, stop := range s.told {
		// A thread has no file, so its failure stays.
		if _, aside := s.aside[name]; (!aside || stop.Reason == rules.HeldElsewhere) && !v.HasFile(name) {
			s.drop(name)
		}
	}
}

var cleared = &rules.Stop{
	Reason:  rules.NeedsPerson,
	Text:    "Cleared while it was being worked on. Its commits stay",
	Known:   true,
	Cleared: true,
}

// worst is the stop that gives the run its exit code, or nil.
func (s *stops) worst() *rules.Stop {
	worst := worse(s.past, s.capped)
	for _, stop := range s.told {
		worst = worse(worst, stop)
	}
	return worst
}

func worse(a, b *rules.Stop) *rules.Stop {
	if a == nil || (b != nil && b.Reason > a.Reason) {
		return b
	}
	return a
}
