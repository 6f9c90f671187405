package checkpoint

import (
	"slices"
	"time"

	"goal/core/git"
)

// Seen is what has been seen of the work tree while a turn runs.
type Seen struct {
	// At is when it was last looked at.
	At time.Time `json:"at,omitzero"`
	// Idle is the times in which the agent can have written nothing.
	Idle []Span `json:"idle,omitempty"`
	// Files is the latest version of each file that has changed, and Ref holds all of their versions.
	Files ByPath[Sight] `json:"files,omitempty"`
	Ref   string        `json:"ref,omitempty"`
	Size  int64         `json:"size,omitempty"`
	// Held is a digest of the derived versions that Ref holds.
	Held string `json:"held,omitempty"`
	// Copies is the latest copy of each ignored or large file that the turn may have changed.
	Copies ByPath[Copy] `json:"copies,omitempty"`
	// Index is the user's files that have been staged or unstaged, as they were last seen.
	Index ByPath[git.Blob] `json:"index,omitempty"`
	// Stash is the stash as it was last seen, if it has changed.
	Stash *Stash `json:"stash,omitempty"`
	// Stashed is when the user added each of their new entries.
	Stashed ByPath[time.Time] `json:"stashed,omitempty"`
	// Conceded is the files in which a change was found to be the user's.
	Conceded ByPath[bool] `json:"conceded,omitempty"`
	// Stopped is set once the agent has, and Turns is then the files that are the turn's.
	Stopped bool         `json:"stopped,omitempty"`
	Turns   ByPath[bool] `json:"turns,omitempty"`
}

// Span is a stretch of time.
type Span struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// Sight is a file as it was last seen.
type Sight struct {
	Stamp   stamp    `json:"stamp,omitzero"`
	Content git.Blob `json:"content,omitzero"`
	// Uncommitted is the last version that was in no commit, and may have been the user's.
	Uncommitted git.Blob `json:"uncommitted,omitzero"`
	// Displaced is a version of the user's that the turn had damaged when they changed the file again.
	Displaced git.Blob `json:"displaced,omitzero"`
	// Restless counts the looks in a row at which it was being written.
	Restless int `json:"restless,omitempty"`
}

func (s Sight) isUnread() bool { return s.Stamp.exists() && s.Content == git.Blob{} }

// tick is how far a file's time may be behind the clock.
const tick = 10 * time.Millisecond

func (s Seen) clone() Seen {
	s.Idle, s.Files, s.Index = slices.Clone(s.Idle), cloned(s.Files), cloned(s.Index)
	s.Copies, s.Stashed, s.Conceded = cloned(s.Copies), cloned(s.Stashed), cloned(s.Conceded)
	s.Turns = cloned(s.Turns)
	return s
}

func (s Seen) idleThrough(from, to time.Time) bool {
	return slices.ContainsFunc(s.Idle, func(idle Span) bool { return !idle.From.After(from) && !idle.To.Before(to) })
}

func (s Seen) wasIdle(moment time.Time) bool { return s.idleThrough(moment, moment.Add(tick)) }

// byUser reports whether a file that last changed at some time changed only while the agent was idle.
func (s Seen) byUser(changed time.Time) bool {
	if changed.Before(s.At) {
		return s.idleThrough(changed, s.At)
	}
	return s.idleThrough(s.At, changed.Add(tick))
}
