package rules

import "slices"

// Reach is what is known of the agents that work on a goal or a loop, which bounds what their code may do.
type Reach struct {
	// Confined is set when an agent's commands run in a sandbox.
	Confined bool `json:"confined,omitempty"`
	// Keys names the variables that hold the agents' keys.
	Keys []string `json:"keys,omitempty"`
}

// Covers reports whether r already has all that another says.
func (r Reach) Covers(other Reach) bool {
	lacksKey := slices.ContainsFunc(other.Keys, func(key string) bool { return !slices.Contains(r.Keys, key) })
	return !lacksKey && (r.Confined || !other.Confined)
}

// Met is what engines have told of their agents. Afresh is set when those met before no longer do the work.
type Met struct {
	Reach  Reach
	Afresh bool
}

func (e Met) apply(s *State, _ *Effects) {
	s.Reach.Confined = e.Reach.Confined || (s.Reach.Confined && !e.Afresh)
	s.Reach.Keys = union(s.Reach.Keys, e.Reach.Keys)
}
