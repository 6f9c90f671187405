package rules

import (
	"fmt"
	"time"

	"goal/plugins"
)

const (
	// cacheLife is how long a prompt cache is taken to last. Shorter ones exist, but a wrong guess would cost a warm one.
	cacheLife = time.Hour
	// rereading is the tokens that a fresh conversation is taken to spend on finding its place.
	rereading = 30_000
)

// Memory is what a conversation held when its last turn ended.
type Memory struct {
	// Start is the size of its first request and Size of its latest, in tokens. Zero is unknown.
	Start int64 `json:"start,omitempty"`
	Size  int64 `json:"size,omitempty"`
	// Used is when that turn ended.
	Used time.Time `json:"used,omitzero"`
	// Told is a digest of the objective and the user's notes, if it has them word for word.
	Told string `json:"told,omitempty"`
	// Noted is set when that turn left notes to go on from, and no question.
	Noted bool `json:"noted,omitempty"`
	// Stalling is set when that turn was the last before a stall already.
	Stalling bool `json:"stalling,omitempty"`
}

// Outset is how things stand before a goal's turn.
type Outset struct {
	MaxContext int64
	// Stalling is set when one more fruitless turn would stall the goal.
	Stalling bool
	// Spoken is set when a word from the user waits, which may refer to the conversation.
	Spoken bool
	Now    time.Time
}

// Afresh says why the next turn is better taken in a fresh conversation, or nothing if it is not.
func Afresh(m Memory, o Outset) string {
	// An agent whose tools alone fill the limit would otherwise start afresh in every turn, and save nothing.
	large := m.Size >= o.MaxContext && m.Size >= 2*m.Start
	cold := o.Now.Sub(m.Used) > cacheLife && m.Size > m.Start+rereading
	switch {
	case m.Used.IsZero(), o.Spoken:
		return ""
	case o.Stalling && !m.Stalling:
		return "The last turns made no progress"
	case !m.Noted:
		return ""
	case large:
		return fmt.Sprintf("The conversation has reached %d tokens, with max_context = %d", m.Size, o.MaxContext)
	case cold:
		return fmt.Sprintf("The conversation has %d tokens, and has been idle for too long to be cached", m.Size)
	}
	return ""
}

// Shrank reports whether a conversation lost so much between two requests that it must have been summarised.
func Shrank(before, after int64) bool { return after > 0 && after < before*3/4 }

// Stalling reports whether a turn that begins on the tree current, and makes no progress, stalls the goal.
func Stalling(p Progress, current string) bool {
	return Stalled(recent(treesKept, p.Trees, current), current) || p.Rut.Turns >= rutTurns-1
}

// Noted reports whether a fresh conversation could go on from the turn's notes. An answer needs its question.
func (a Attempt) Noted() bool {
	reported := a.Ending == Whole && a.Report != nil
	return reported && a.Report.Notes != "" && !a.Says(plugins.StatusBlocked)
}
