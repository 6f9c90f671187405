package workspace

import (
	"path"
	"slices"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/rules"
)

// reconcile takes in what changed in a file since it was last seen. Between
// turns the user is its author and it applies at once. During a turn the agent
// could be, so only harmless keys apply and the rest is held.
func (v *View) reconcile(file string) {
	version, content := v.ledger.Files[file], v.disk[file].content
	if version.Removing {
		v.own() // Saving finishes the removal.
		return
	}
	unchanged := same(content, version.LastSeen())
	if unchanged && (!version.Differs || version.Held || v.doubts) {
		return
	}
	doubted := v.doubts || version.Doubtful || slices.Contains(v.ledger.Shelved[file], rules.Digest(string(content)))
	next := version
	next.Seen, next.Doubtful = content, false
	if !version.Held {
		next.Held, next.Base = doubted || v.unshelves(file, version.Accepted, content), version.Accepted
	}
	switch valid := v.Validate(file, content) == nil; {
	case !valid && unchanged:
		return
	case !valid:
		next.Doubtful = doubted
	case !next.Held, content == nil && !v.doubts:
		next.Accepted = content
	case next.Accepted != nil && content != nil && path.Dir(file) != PlanDir:
		next.Accepted, next.Base = v.admit(file, next, doubted), content
	}
	v.settle(file, next)
	if version.Held && version.Seen != nil && !v.doubts && !v.ledger.Files[file].Held {
		v.shelve(file, version)
	}
}

// shelve remembers a held edit that has gone: as a whole, and each key that was not replaced.
func (v *View) shelve(file string, held Version) {
	marks := append(slices.Clone(v.ledger.Shelved[file]), rules.Digest(string(held.Seen)))
	keys, _ := config.ChangedKeys(held.Accepted, held.Seen) // A plan, or a broken file, has none.
	for _, key := range keys {
		if now := v.Accepted(file); now == nil || mark(now, key) == mark(held.Accepted, key) {
			marks = append(marks, mark(held.Seen, key))
		}
	}
	slices.Sort(marks)
	v.ledger.Shelved[file] = slices.Compact(marks)
}

func mark(content []byte, key config.Key) string {
	return rules.Digest(string(key), config.Show(content, key))
}

// unshelves reports whether an edit brings back any key of a shelved one.
func (v *View) unshelves(file string, before, after []byte) bool {
	if len(v.ledger.Shelved[file]) == 0 {
		return false
	}
	keys, _ := config.ChangedKeys(before, after) // As in shelve.
	return slices.ContainsFunc(keys, func(key config.Key) bool {
		return slices.Contains(v.ledger.Shelved[file], mark(after, key))
	})
}

// settle records a file's two versions, which become one when they mean the
// same, and has a change to the one in force committed.
func (v *View) settle(file string, next Version) {
	if next.Accepted != nil && next.Seen != nil && path.Dir(file) != PlanDir {
		if keys, err := config.ChangedKeys(next.Accepted, next.Seen); err == nil && len(keys) == 0 {
			next.Accepted = next.Seen
		}
	}
	if before := v.Accepted(file); !same(before, next.Accepted) {
		v.noteEdit(file, before, next.Accepted)
	}
	next.Differs = !same(next.Accepted, next.Seen)
	if !next.Differs {
		next = Version{Accepted: next.Accepted}
	}
	v.setVersion(file, next)
}

// admit returns the version in force with the keys that the latest edit changed:
// all of them if it is the user's, and otherwise those that are harmless.
func (v *View) admit(file string, version Version, doubted bool) []byte {
	accepted, content := version.Accepted, version.Seen
	keys, _ := config.ChangedKeys(version.Base, content) // Both versions have been parsed before.
	// An agent's git reset must not undo what the user has done during its turn.
	reverted := doubted && v.Waits(NameOf(file)) && v.w.isCommitted(file)
	for _, key := range keys {
		merged, err := config.CopyKey(accepted, content, key)
		if err != nil || v.Validate(file, merged) != nil {
			continue
		}
		users := !doubted && !v.unshelves(file, accepted, merged)
		harmless := v.harmless(file, key, accepted, merged) && !reverted
		pauses := key == config.KeyPaused && v.pauses(file, merged)
		if users || harmless || pauses {
			accepted = merged
		}
	}
	return accepted
}

func (v *View) pauses(file string, content []byte) bool {
	goal, _ := v.Defaults.ParseGoal(config.File{Path: file, Data: content})
	loop, _ := v.Defaults.ParseLoop(config.File{Path: file, Data: content})
	return goal.Paused || loop.Paused
}

// harmless reports whether a change of one key runs nothing, widens nothing and
// leaves the finish line where it is.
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
	// A command may have given the goal other limits in its work tree, which this edit would replace.
	if below := v.acceptedBelow(file); below != nil {
		before.Data = below
	}
	old, _ := v.Defaults.ParseGoal(before)
	goal, _ := v.Defaults.ParseGoal(after)
	return map[config.Key]bool{
		config.KeyTurns:     rules.TurnLimit(goal.Limits) <= rules.TurnLimit(old.Limits),
		config.KeyMaxTime:   tighter(goal.MaxTime, old.MaxTime),
		config.KeyMaxCost:   tighter(goal.MaxCost, old.MaxCost),
		config.KeyMaxTokens: tighter(goal.MaxTokens, old.MaxTokens),
	}[key]
}

// tighter compares two limits, of which zero means none.
func tighter[T ~int64 | ~float64](limit, old T) bool { return limit != 0 && (old == 0 || limit <= old) }
