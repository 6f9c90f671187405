package rules

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"time"

	"goal/plugins"
)

// Record is what one checkout knows of a goal or a loop.
type Record struct {
	// Progress may be ahead of the progress file, which is written at checkpoints.
	Progress Progress `json:"progress"`
	// Basis is a digest of the progress file as it was last read or written.
	Basis string `json:"basis,omitempty"`
	// Former keeps the counters of earlier goals of this name, in case one is reverted to.
	Former map[string]Counters `json:"former,omitempty"`
	// EndedLoops is the ids of the loops of this name that have ended here, which other branches may still have.
	EndedLoops []string `json:"ended_loops,omitempty"`
	Holder     string   `json:"holder,omitempty"`
	// Engine is the one that worked last.
	Engine string `json:"engine,omitempty"`
	// Unfinished is the agent's work that a hook refused, which joins the next
	// checkpoint. It is stored as bytes because a path need not be UTF-8.
	Unfinished [][]byte `json:"unfinished,omitempty"`
	// Untold is what was said in other checkouts, and has yet to be put in the conversation's inbox.
	Untold []string `json:"untold,omitempty"`
	// Denied is the tools that were refused in recent turns.
	Denied []string `json:"denied,omitempty"`
	// Closing is what the turns did to the user's own work, which the closing summary repeats.
	Closing []string `json:"closing,omitempty"`
	// Measured is the fingerprint of the files that the best metric was measured on here.
	Measured string `json:"measured,omitempty"`
	// Forwarded is the goal's file as it was last passed on to its own work tree.
	Forwarded []byte `json:"forwarded,omitempty"`
	// Tree is then git's name for that work tree.
	Tree string `json:"tree,omitempty"`
	// TaskFile is set for a goal that follows one.
	TaskFile TaskFile `json:"task_file,omitzero"`
	// Last is set once the goal has finished.
	Last *Last `json:"last,omitempty"`
	// PartsSpent is what each part that is under way is known to have spent.
	PartsSpent map[string]Counters `json:"parts_spent,omitempty"`
	// PauseAfterTurn lets the running turn end though the goal is paused.
	PauseAfterTurn bool `json:"pause_after_turn,omitempty"`
	// Reach is what is known of its agents' sandbox and keys.
	Reach Reach `json:"reach,omitzero"`
	// Worked is when the goal's agent was at work here.
	Worked Shifts `json:"worked,omitempty"`
	// Output is the untracked paths that the checks write, which no checkpoint takes.
	Output []string `json:"output,omitempty"`
	// Verdicts has a digest of each recent verdict, with its check and the files that it was on.
	Verdicts []string `json:"verdicts,omitempty"`
	// FirstFailure is how a check failed before the first turn. It is raw output, so it stays here.
	FirstFailure string `json:"first_failure,omitempty"`
	// Grant is what the command line allowed it.
	Grant Grant `json:"grant,omitzero"`
}

// Grant is access that only a command line can give.
type Grant struct {
	Mode  plugins.Mode `json:"mode,omitempty"`
	Allow []string     `json:"allow,omitempty"`
	// NoSandbox and PassEnv widen what the checks get.
	NoSandbox bool     `json:"no_sandbox,omitempty"`
	PassEnv   []string `json:"pass_env,omitempty"`
	// Overage lets the agent go on with paid usage beyond its plan. Nil leaves that as it was.
	Overage *bool `json:"overage,omitempty"`
	// Author is who armed a loop from a chat. It has no more access than the checkout, and
	// ticks only while they are heard.
	Author string `json:"author,omitempty"`
}

// UnfinishedPaths returns Unfinished as paths.
func (r Record) UnfinishedPaths() []string {
	paths := make([]string, len(r.Unfinished))
	for i, path := range r.Unfinished {
		paths[i] = string(path)
	}
	return paths
}

// Underway reports whether the record is of something that has begun and not ended.
func (r Record) Underway() bool { return r.Progress.ID != "" && r.Progress.Outcome == nil }

// Done reports whether the record is of something that has finished.
func (r Record) Done() bool { return r.Progress.Outcome != nil && r.Progress.Outcome.Result == Done }

// Joined returns the record with a progress file taken in, which a pull may have
// moved on or a revert set back. Whichever wins, no counter goes down.
func (r Record) Joined(stored Progress) Record {
	local := r.Progress
	if stored.ID != local.ID {
		return r.succeededBy(stored)
	}
	eitherEnded := local.Outcome != nil || stored.Outcome != nil
	if stored.Revision >= local.Revision || eitherEnded {
		r.Progress = stored
		r.Progress.Revision = max(stored.Revision, local.Revision)
		if local.Loop != nil && stored.Loop != nil && local.Loop.Runs > stored.Loop.Runs {
			r.Progress.Loop = local.Loop
		}
	}
	r.Progress.Counters = local.AtLeast(stored.Counters)
	return r
}

// Live is the record of a name whose file exists. After an ending that is a new goal's, with no id yet.
func (r Record) Live() Record {
	if r.Progress.Outcome != nil {
		return r.succeededBy(Progress{})
	}
	return r
}

// succeededBy gives a name's record to another goal.
func (r Record) succeededBy(next Progress) Record {
	former := map[string]Counters{}
	maps.Copy(former, r.Former)
	if r.Progress.ID != "" {
		former[r.Progress.ID] = r.Progress.Counters
	}
	next.Counters = next.AtLeast(former[next.ID])
	return Record{Progress: next, Basis: r.Basis, Former: former, EndedLoops: r.EndedLoops}
}

// Begun gives a name a new id and counters from zero.
type Begun struct {
	ID, Base, Holder string
	At               time.Time
}

func (e Begun) apply(s *State, _ *Effects) {
	s.Record = s.succeededBy(Progress{ID: e.ID, Base: e.Base, Started: e.At})
	s.Holder = e.Holder
}

// Taken gives a name to a session, or with none to whoever runs it next.
type Taken struct{ Session string }

func (e Taken) apply(s *State, _ *Effects) { s.Holder = e.Session }

// Forwarded notes the version of a goal's file that its own work tree has been given.
type Forwarded struct {
	File []byte
	Tree string
}

func (e Forwarded) apply(s *State, _ *Effects) { s.Forwarded, s.Tree = e.File, e.Tree }

// Inherited gives a goal, in its own work tree, what git did not carry there.
type Inherited struct{ From Record }

func (e Inherited) apply(s *State, _ *Effects) {
	if s.Progress.ID == "" {
		s.Progress = e.From.Progress
	}
	s.Grant = e.From.Grant
}

// Digest is a short stand-in for some text, to see later whether it has changed.
func Digest(parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		hash.Write([]byte(part + "\x00"))
	}
	return hex.EncodeToString(hash.Sum(nil)[:6])
}
