package rules

// Renamed gives a name the record that a goal had under another. The name that it leaves gets an empty one.
type Renamed struct{ From Record }

func (e Renamed) apply(s *State, _ *Effects) {
	// Another branch may still have what this name was.
	next := s.succeededBy(e.From.Progress)
	s.Record = e.From
	s.Progress, s.Former, s.EndedLoops = next.Progress, next.Former, next.EndedLoops
}
