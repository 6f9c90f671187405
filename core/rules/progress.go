package rules

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"goal/core/config"
	"goal/core/pacing"
	"goal/core/text"
)

// ProgressVersion is the format that this build writes, and the newest that it reads.
const ProgressVersion = 2

// Progress is how far a goal or a loop has come. Its file carries that from one clone to the next.
type Progress struct {
	Version int    `toml:"version"`
	ID      string `toml:"id"`
	// Revision counts the writes, to tell a pulled file from a reverted one.
	Revision int `toml:"revision"`
	// Base is the commit that the work began from.
	Base    string    `toml:"base,omitempty"`
	Started time.Time `toml:"started"`
	Counters
	// Allowance is how many turns the last resume granted.
	Allowance int `toml:"allowance,omitzero"`
	// Aim is a digest of the objective and plan that the agent was last given.
	Aim string `toml:"aim,omitempty"`
	// StartedFailing records that a check failed before the first turn.
	StartedFailing bool    `toml:"started_failing,omitempty"`
	Check          Verdict `toml:"check,omitempty"`
	// Flaky has a digest of each check that has both failed and passed on the same files.
	Flaky []string `toml:"flaky,omitempty"`
	// Claim is the summary of a claim that passed the checks and awaits the judge.
	Claim   Prose `toml:"claim,omitempty"`
	Blocked Prose `toml:"blocked,omitempty"`
	// Doubted is the fingerprint of the files whose claim waits for a person, and Accepted of those that one let pass.
	Doubted   string    `toml:"doubted,omitempty"`
	Accepted  string    `toml:"accepted,omitempty"`
	WaitUntil time.Time `toml:"wait_until,omitempty"`
	Plan      PlanPhase `toml:"plan,omitempty"`
	// Trees is the fingerprint of the files that each recent turn began with.
	Trees []string `toml:"trees,omitempty"`
	Notes Prose    `toml:"notes,omitempty"`
	// Description is the agent's account of the whole change, from its last claim.
	Description Prose `toml:"description,omitempty"`
	// Conflicts is the files in which a merge left markers for the agent to resolve.
	Conflicts []string `toml:"conflicts,omitempty"`
	// MergeAsked is set once a person has asked for a merge that was handed back.
	MergeAsked Merging `toml:"merge_asked,omitempty"`
	// Review is the judge's reasons for refusing the last claim.
	Review Prose    `toml:"review,omitempty"`
	Said   []string `toml:"said,omitempty"`
	Rut    Rut      `toml:"rut,omitempty"`
	// Agreed is set while an edit of the task file is held.
	Agreed AgreedTasks `toml:"agreed_tasks,omitempty"`
	// Heard is the key of each [Word] that has been taken in.
	Heard []string `toml:"heard,omitempty"`
	// SentBack is set once a plan that could not be divided has been sent back.
	SentBack bool `toml:"sent_back,omitempty"`
	// Undivided is what the goal had spent before it had parts.
	Undivided Counters `toml:"undivided,omitempty"`
	Parts     []Part   `toml:"part,omitempty"`
	Metric    *Metric  `toml:"metric,omitempty"`
	Loop      *Loop    `toml:"loop,omitempty"`
	Request   *Request `toml:"request,omitempty"`
	Outcome   *Outcome `toml:"outcome,omitempty"`
}

// PlanPhase is how far a goal's plan has come. It is empty until one is written.
type PlanPhase string

// The phases of a plan.
const (
	PlanProposed PlanPhase = "proposed"
	PlanRevising PlanPhase = "revising"
	PlanApproved PlanPhase = "approved"
)

// Metric is the state of a ratchet.
type Metric struct {
	// Of is a digest of the command and direction that the figures belong to.
	Of    string  `toml:"of"    json:"of"`
	Start float64 `toml:"start" json:"start"`
	Best  float64 `toml:"best"  json:"best"`
	Noise float64 `toml:"noise" json:"noise"`
	// Unit is set for a time or a size, which later runs may print in another.
	Unit string `toml:"unit,omitempty" json:"unit,omitempty"`
	// Kept is the recent values of Best, the first of them from before any gain.
	Kept []float64 `toml:"kept" json:"kept"`
	// Misses counts the attempts since the last gain.
	Misses int      `toml:"misses"          json:"misses"`
	Tried  []string `toml:"tried,omitempty" json:"tried,omitempty"`
}

// Loop is the state of a loop, schedule or reminder.
type Loop struct {
	pacing.State
	// Seen is a digest of what when or on last found.
	Seen string `toml:"seen,omitempty"`
	// Denials counts the ticks in a row in which a tool was denied.
	Denials int `toml:"denials,omitzero"`
}

// Result is how a goal or a loop ended.
type Result string

// The results.
const (
	Done    Result = "done"
	Cleared Result = "cleared"
)

// Outcome is what is left to say once the work has ended.
type Outcome struct {
	Result    Result    `toml:"result"`
	At        time.Time `toml:"at"`
	Objective string    `toml:"objective"`
	Evidence  Prose     `toml:"evidence,omitempty"`
	// Checks is what a goal that is done had to pass, for a merge to run again.
	Checks []string `toml:"checks,omitempty"`
}

// Prose is text that is written over several lines, so that its diffs can be read.
type Prose string

// MarshalTOML implements [toml.Marshaler].
func (p Prose) MarshalTOML() ([]byte, error) {
	return []byte(config.Text(text.Clean(string(p))).Literal()), nil
}

// Ended returns the few lines that outlast the work.
func (p Progress) Ended(outcome Outcome) Progress {
	return Progress{
		ID: p.ID, Revision: p.Revision, Base: p.Base, Started: p.Started, Counters: p.Counters, MergeAsked: p.MergeAsked,
		Heard: p.Heard, Metric: p.Metric, Loop: p.Loop, Flaky: p.Flaky, Outcome: &outcome,
	}
}

// Encode returns the file.
func (p Progress) Encode() ([]byte, error) {
	p.Version = ProgressVersion
	p.Counters = p.Rounded()
	file := bytes.NewBufferString("# Written by goal. Edit the goal's own file instead.\n")
	encoder := toml.NewEncoder(file)
	encoder.Indent = ""
	err := encoder.Encode(p)
	return file.Bytes(), err
}

// NewerError is a file that a later goal wrote.
type NewerError struct{ Version int }

func (e *NewerError) Error() string {
	return fmt.Sprintf("it has format %d, which is newer than this build reads: upgrade goal", e.Version)
}

// DecodeProgress reads a progress file.
func DecodeProgress(data []byte) (Progress, error) {
	data = withoutCR(data)
	var header struct{ Version int }
	if _, err := toml.Decode(string(data), &header); err == nil && header.Version > ProgressVersion {
		return Progress{}, &NewerError{header.Version}
	}
	var p Progress
	if _, err := toml.Decode(string(data), &p); err != nil {
		return Progress{}, err
	}
	if err := p.Validate(); err != nil {
		return Progress{}, err
	}
	return p, nil
}

// Validate refuses progress from outside that cannot be relied on. The id names
// files, the base goes to git, and a negative counter would stretch a limit.
func (p Progress) Validate() error {
	if p.ID == "" || strings.Trim(p.ID+p.Base, "0123456789abcdef") != "" || p.Counters != p.AtLeast(Counters{}) {
		return errors.New("its id, its base or one of its counters is not valid")
	}
	return nil
}
