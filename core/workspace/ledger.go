package workspace

import (
	"os"

	"goal/core/checkpoint"
	"goal/core/rules"
)

// Ledger is the version of each user's file that is in force.
type Ledger struct {
	// Files is by path in the work tree.
	Files map[string]Version `json:"files"`
	// Pending is, by name, the step that has yet to be committed.
	Pending map[string]Pending `json:"pending,omitempty"`
	// Shelved is, by path, digests of the held changes that went away with no word
	// from the user, as by git stash. One that comes back is held again.
	Shelved map[string][]string `json:"shelved,omitempty"`
	// SavedAs is, by path, the path that a misnamed file was moved from.
	SavedAs map[string]string `json:"saved_as,omitempty"`
	// Left is, by path, a digest of each file that outlasts its goal.
	Left map[string]string `json:"left,omitempty"`
	// NextMove is how long the reflog of HEAD was when a step beside this checkout ended and left files held.
	// git writes files before it moves HEAD, so the move that comes next may yet show them to be a pull's.
	NextMove int `json:"next_move,omitempty"`
}

// Version is one file of the ledger. Nil content stands for no file.
type Version struct {
	Accepted []byte `json:"accepted"`
	// Differs is set when the work tree holds something else, which is Seen.
	Differs bool   `json:"differs,omitempty"`
	Seen    []byte `json:"seen"`
	// Held is set when the difference arose during a turn.
	Held bool `json:"held,omitempty"`
	// Base is, while Held, the last valid content, from which the next edit is measured.
	Base []byte `json:"base,omitempty"`
	// Doubtful is set when a turn left the file broken, so that no key of its next
	// valid content can be told to be the user's.
	Doubtful bool `json:"doubtful,omitempty"`
	// Removing is set until a file that a command ended is gone from the work tree.
	Removing bool `json:"removing,omitempty"`
}

// LastSeen is what the work tree held when it was last read.
func (v Version) LastSeen() []byte {
	if v.Differs {
		return v.Seen
	}
	return v.Accepted
}

// Pending is a step that waits for its commit.
type Pending struct {
	checkpoint.Message
	SkipHooks bool `json:"skip_hooks,omitempty"`
	// With names the parts whose files go into the same commit.
	With []string `json:"with,omitempty"`
	// Outcome is set when the step ends a goal or a loop.
	Outcome *rules.Outcome `json:"outcome,omitempty"`
	// ByPerson is set while all that the step holds is people's commands and edits.
	ByPerson bool `json:"by_person,omitempty"`
	// Changes counts what has been noted, to show one that came while the commit was being made.
	Changes int `json:"changes,omitempty"`
	// Refused is set once a hook has turned the commit down, so that it is not tried without end.
	Refused bool `json:"refused,omitempty"`
}

func (s *Store) ledger() (Ledger, error) { return read[Ledger](s.path("ledger.json")) }

func (s *Store) saveLedger(l Ledger) error { return writeDurably(s.path("ledger.json"), l) }

// ledgerInfo lets a caller see whether the ledger has changed. It is nil when there is none.
func (s *Store) ledgerInfo() os.FileInfo {
	info, _ := os.Stat(s.path("ledger.json")) // Reading it reports any real fault.
	return info
}
