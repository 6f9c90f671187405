package workspace

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/lifecycle"
	"goal/core/state"
)

// reconcile takes in what changed in a file since it was last seen. Between
// turns the user is its author and it applies at once. During a turn the agent
// could be, so only harmless keys apply and the rest is held.
func (v *View) reconcile(file string) {
	version, content := v.ledger.Files[file], v.disk[file].content
	seen := version.Accepted
	if version.Differs {
		seen = version.Seen
	}
	if version.Removing {
		v.own() // Saving finishes the removal.
		return
	}
	if same(content, seen) && (!version.Differs || version.Held || v.InTurn) {
		return
	}
	accepted, held := version.Accepted, version.Held || v.InTurn
	switch valid := v.Validate(file, content) == nil; {
	case !valid && same(content, seen):
		return
	case !valid:
	case !held, content == nil && !v.InTurn:
		accepted = content
	case accepted != nil && content != nil && path.Dir(file) != PlanDir:
		var typed []config.Key
		if !v.InTurn {
			// After a version that did not parse, no key can be told to be the user's.
			typed, _ = config.ChangedKeys(seen, content)
		}
		accepted = v.admit(file, accepted, content, typed)
	}
	if !same(accepted, version.Accepted) {
		v.noteEdit(file, version.Accepted, accepted)
	}
	v.settle(file, accepted, content, held)
}

// settle records a file's two versions, which become one when they mean the same.
func (v *View) settle(file string, accepted, content []byte, held bool) {
	if accepted != nil && content != nil && path.Dir(file) != PlanDir {
		if keys, err := config.ChangedKeys(accepted, content); err == nil && len(keys) == 0 {
			accepted = content
		}
	}
	if same(accepted, content) {
		v.setVersion(file, state.Version{Accepted: accepted})
	} else {
		v.setVersion(file, state.Version{Accepted: accepted, Differs: true, Seen: content, Held: held})
	}
}

// admit copies into accepted the keys of content that are harmless or that the user typed.
func (v *View) admit(file string, accepted, content []byte, typed []config.Key) []byte {
	keys, _ := config.ChangedKeys(accepted, content) // Both versions have been parsed before.
	for _, key := range keys {
		if !slices.Contains(typed, key) && !v.harmless(file, key, accepted, content) {
			continue
		}
		if merged, err := config.CopyKey(accepted, content, key); err == nil && v.Validate(file, merged) == nil {
			accepted = merged
		}
	}
	return accepted
}

func (v *View) harmless(file string, key config.Key, accepted, content []byte) bool {
	before, after := config.File{Path: file, Data: accepted}, config.File{Path: file, Data: content}
	switch {
	case file == checkpoint.ConfigFile:
		return false
	case key == config.KeyPaused, key == config.KeyNotes, key == config.KeyModel:
		return true
	case path.Dir(file) == LoopDir:
		old, _ := v.Defaults.ParseLoop(before)
		loop, _ := v.Defaults.ParseLoop(after)
		return key == config.KeyTicks && loop.Ticks <= old.Ticks
	}
	old, _ := v.Defaults.ParseGoal(before)
	goal, _ := v.Defaults.ParseGoal(after)
	return map[config.Key]bool{
		config.KeyTurns:     lifecycle.TurnLimit(goal.Limits) <= lifecycle.TurnLimit(old.Limits),
		config.KeyMaxTime:   tighter(goal.MaxTime, old.MaxTime),
		config.KeyMaxCost:   tighter(goal.MaxCost, old.MaxCost),
		config.KeyMaxTokens: tighter(goal.MaxTokens, old.MaxTokens),
	}[key]
}

// tighter compares two limits, of which zero means none.
func tighter[T ~int64 | ~float64](limit, old T) bool { return limit != 0 && (old == 0 || limit <= old) }

// Hold is an edit made during a turn that is not in force.
type Hold struct {
	File string `json:"file"`
	// Change is one line on what differs.
	Change string `json:"change"`
}

// Name is the goal or loop that the edit is to, or "" for .goal.toml.
func (h Hold) Name() string {
	if h.File == checkpoint.ConfigFile {
		return ""
	}
	return nameOf(h.File)
}

// Holds lists the edits that await goal accept.
func (v *View) Holds() (holds []Hold) {
	for file, version := range v.ledger.Files {
		if version.Held {
			holds = append(holds, Hold{File: file, Change: describe(file, version)})
		}
	}
	slices.SortFunc(holds, func(a, b Hold) int { return cmp.Compare(a.File, b.File) })
	return holds
}

func describe(file string, version state.Version) string {
	keys, err := config.ChangedKeys(version.Accepted, version.Seen)
	switch {
	case version.Seen == nil:
		return "deleted"
	case path.Dir(file) == PlanDir:
		return "edited"
	case err != nil:
		return "does not parse"
	}
	changes := make([]string, len(keys))
	for i, key := range keys {
		changes[i] = fmt.Sprintf("%s: %s → %s", key, cmp.Or(config.Show(version.Accepted, key), "unset"), cmp.Or(config.Show(version.Seen, key), "unset"))
	}
	if version.Accepted == nil {
		return "new file, " + strings.Join(changes, "; ")
	}
	return strings.Join(changes, "; ")
}

// Accept puts a held file in force as the work tree has it.
func (v *View) Accept(file string) error {
	version := v.ledger.Files[file]
	if err := v.Problem(file); err != nil {
		return err
	}
	v.noteEdit(file, version.Accepted, version.Seen)
	v.setVersion(file, state.Version{Accepted: version.Seen})
	return nil
}

// Reject writes the version in force over a held file, and returns the ref that
// keeps what it replaced, or "" when the file had been deleted.
func (v *View) Reject(file string) (ref string, err error) {
	if ref, err = v.saveAside(file); err != nil {
		return "", err
	}
	accepted := v.Accepted(file)
	v.setVersion(file, state.Version{Accepted: accepted})
	return ref, v.w.write(file, accepted)
}
