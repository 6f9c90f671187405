package runner

import (
	"maps"
	"path"
	"strings"
	"sync/atomic"

	"goal/core/event"
	"goal/core/lifecycle"
	"goal/core/progress"
	"goal/core/workspace"
)

// stops is why each goal or loop is not being worked on. The run itself has the empty name.
type stops struct {
	emit event.Sink
	told map[string]*lifecycle.Stop
	// past is the most pressing stop of all that is no longer there.
	past *lifecycle.Stop
	// aside holds the names whose stop does not follow from their files, each with
	// its stamp from before the step, so that no word during the step is missed.
	aside map[string]string
	// worked holds each goal that this run has taken up.
	worked map[string]bool
	// capped is the stop of the run's own --turns, once that has held a goal back.
	capped *lifecycle.Stop
	// brokenAtStart is the files that were broken before this run.
	brokenAtStart map[string]error
}

func newStops(emit event.Sink) stops {
	return stops{emit: emit, told: map[string]*lifecycle.Stop{}, aside: map[string]string{}, worked: map[string]bool{}}
}

// report records a stop, and tells of it unless it has been told.
func (s *stops) report(name string, stop *lifecycle.Stop) {
	last := s.told[name]
	// A finished goal then awaits its merge, a lease's term moves on, and a hint loses its name with the last other goal: none is news.
	movesOn := name != "" && (stop.Reason == lifecycle.Finished || stop.Reason == lifecycle.HeldElsewhere)
	if last != nil && last.Reason == stop.Reason && (last.Text == stop.Text || movesOn) {
		return
	}
	// A goal is cleared in its own work tree a moment before it is here.
	if last != nil && *last == *cleared && strings.HasPrefix(stop.Text, "Cleared") {
		return
	}
	s.told[name] = stop
	_, aside := s.aside[name]
	known := stop.Known || name != "" && !s.worked[name] && !aside
	s.emit(event.Event{Kind: event.Stop, Name: name, Reason: stop.Reason.String(), Text: stop.Text, Next: stop.Next, Known: known})
}

// setAside records a stop that holds until the name's stamp changes.
func (s *stops) setAside(name, stamp string, stop *lifecycle.Stop) {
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
		s.capped = lifecycle.Capped()
		s.capped.Known = true
		s.report(name, s.capped)
	} else if s.told[name] != s.capped {
		s.drop(name)
	}
}

// retryLeased gives another try to what other clones held.
func (s *stops) retryLeased() {
	maps.DeleteFunc(s.aside, func(name, _ string) bool {
		return s.told[name] != nil && s.told[name].Reason == lifecycle.HeldElsewhere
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
		if record, err := v.Record(name); err != nil || record.Progress.Outcome == nil || record.Progress.Outcome.Result != progress.Done {
			s.report(name, cleared)
		} else if stop := s.told[name]; stop != nil && stop.Reason != lifecycle.Finished {
			s.drop(name) // Someone else has finished it.
		}
		s.past = worse(s.past, s.told[name])
		s.drop(name)
		delete(s.worked, name)
	}
	for name, stop := range s.told {
		// A thread has no file, so its failure stays.
		if _, aside := s.aside[name]; (!aside || stop.Reason == lifecycle.HeldElsewhere) && !hasFile(v, name) {
			s.drop(name)
		}
	}
}

var cleared = &lifecycle.Stop{Reason: lifecycle.NeedsPerson, Text: "Cleared while it was being worked on. Its commits stay", Known: true}

// hasFile reports whether a name has a file that a stop could be about. An accepted plan outlasts its goal.
func hasFile(v *workspace.View, name string) bool {
	there := func(file string) bool { return v.Has(file) || v.OnDisk(file) != nil }
	plan := workspace.PlanPath(name)
	return there(workspace.GoalPath(name)) || there(workspace.LoopPath(name)) || there(plan) && !v.Has(plan)
}

func nameOf(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

// worst is the stop that gives the run its exit code, or nil.
func (s *stops) worst() *lifecycle.Stop {
	worst := worse(s.past, s.capped)
	for _, stop := range s.told {
		worst = worse(worst, stop)
	}
	return worst
}

func worse(a, b *lifecycle.Stop) *lifecycle.Stop {
	if a == nil || b != nil && b.Reason > a.Reason {
		return b
	}
	return a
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

func (a *allowance) spent() bool { return a.capped && a.left.Load() <= 0 }
