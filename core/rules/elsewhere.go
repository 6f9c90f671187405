package rules

import "slices"

// TickedElsewhere is a loop as a lease shows it, after a tick that its clone may never have pushed.
type TickedElsewhere struct{ Loop Loop }

func (e TickedElsewhere) apply(s *State, _ *Effects) {
	if e.Loop.Runs > s.Progress.Ticks() {
		s.Progress.Loop = &e.Loop
	}
}

// EndedElsewhere reports whether a loop whose file is there has ended in this
// checkout already: on another branch, or in a commit that was taken back.
func (r Record) EndedElsewhere() bool {
	return r.Underway() && slices.Contains(r.EndedLoops, r.Progress.ID)
}

func (s *State) endLoop() {
	if s.Progress.ID != "" && !slices.Contains(s.EndedLoops, s.Progress.ID) {
		s.EndedLoops = append(slices.Clip(s.EndedLoops), s.Progress.ID)
	}
}

// reviveLoop is a person's word that a loop is to run, whatever became of it elsewhere.
func (s *State) reviveLoop() {
	s.EndedLoops = slices.DeleteFunc(slices.Clone(s.EndedLoops), func(id string) bool { return id == s.Progress.ID })
}
