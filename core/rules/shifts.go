package rules

import (
	"slices"
	"time"
)

// shiftsKept bounds the record. Older shifts are joined, which only makes more files the agent's.
const shiftsKept = 100

// Shift is a time in which a goal's agent could write files, by the machine's own clock.
type Shift struct {
	From time.Time `json:"from"`
	// To is zero for one that was never seen to end.
	To time.Time `json:"to,omitzero"`
}

// Shifts are oldest first.
type Shifts []Shift

// Include reports whether the agent was at work at a moment.
func (s Shifts) Include(at time.Time) bool {
	for _, shift := range slices.Backward(s) {
		if !at.Before(shift.From) {
			return shift.To.IsZero() || !at.After(shift.To)
		}
	}
	return false
}

// ShiftBegan is an agent about to be given its prompt.
type ShiftBegan struct{ At time.Time }

func (e ShiftBegan) apply(s *State, _ *Effects) {
	s.Worked = append(slices.Clone(s.Worked), Shift{From: e.At})
	if len(s.Worked) > shiftsKept {
		s.Worked[1].From = s.Worked[0].From
		s.Worked = s.Worked[1:]
	}
}

// ShiftEnded is an agent that has stopped. What its checks write comes later.
type ShiftEnded struct{ At time.Time }

func (e ShiftEnded) apply(s *State, _ *Effects) {
	if len(s.Worked) > 0 {
		s.Worked = slices.Clone(s.Worked)
		s.Worked[len(s.Worked)-1].To = e.At
	}
}
