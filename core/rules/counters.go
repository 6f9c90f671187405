package rules

import (
	"math"
	"time"
)

// Counters is what has been spent. They never go back.
type Counters struct {
	Turns   int     `toml:"turns"`
	Seconds float64 `toml:"seconds,omitzero"`
	Tokens  int64   `toml:"tokens,omitzero"`
	Cost    float64 `toml:"cost,omitzero"`
}

// AtLeast returns the higher of each counter.
func (c Counters) AtLeast(o Counters) Counters {
	return Counters{max(c.Turns, o.Turns), max(c.Seconds, o.Seconds), max(c.Tokens, o.Tokens), max(c.Cost, o.Cost)}
}

// Plus returns the sum of each counter.
func (c Counters) Plus(o Counters) Counters {
	return Counters{c.Turns + o.Turns, c.Seconds + o.Seconds, c.Tokens + o.Tokens, c.Cost + o.Cost}
}

// Beyond returns by how much each amount exceeds that of o.
func (c Counters) Beyond(o Counters) Counters {
	return Counters{Seconds: c.Seconds - o.Seconds, Tokens: c.Tokens - o.Tokens, Cost: c.Cost - o.Cost}.AtLeast(Counters{})
}

// Rounded returns the counters as they are written down.
func (c Counters) Rounded() Counters {
	c.Seconds = math.Round(c.Seconds*100) / 100
	c.Cost = math.Round(c.Cost*1e6) / 1e6
	return c
}

// Elapsed is the time spent working.
func (c Counters) Elapsed() time.Duration { return time.Duration(c.Seconds * float64(time.Second)) }

// Spent adds to the counters.
type Spent struct{ Counters Counters }

func (e Spent) apply(s *State, _ *Effects) { s.Progress.Counters = s.Progress.Plus(e.Counters) }

// Recounted raises the counters to what another witness shows: the history, a
// lease, a turn in flight or a goal's own work tree.
type Recounted struct{ Counters Counters }

func (e Recounted) apply(s *State, _ *Effects) { s.Progress.Counters = s.Progress.AtLeast(e.Counters) }
