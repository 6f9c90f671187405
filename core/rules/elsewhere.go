package rules

// TickedElsewhere is a loop as a lease shows it, after a tick that its clone may never have pushed.
type TickedElsewhere struct{ Loop Loop }

func (e TickedElsewhere) apply(s *State, _ *Effects) {
	if e.Loop.Runs > s.Progress.Ticks() {
		s.Progress.Loop = &e.Loop
	}
}
