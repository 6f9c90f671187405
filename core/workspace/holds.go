package workspace

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"goal/core/checkpoint"
	"goal/core/config"
)

// Hold is an edit made during a turn that is not in force.
type Hold struct {
	File string `json:"file"`
	// Change is one line on what differs.
	Change string `json:"change"`
	// TasksOf is set for a task file, to the goal that follows it.
	TasksOf string `json:"-"`
}

// Name is the goal or loop that the edit is to, or "" for .goal.toml.
func (h Hold) Name() string {
	if h.File == checkpoint.ConfigFile {
		return ""
	}
	return cmp.Or(h.TasksOf, NameOf(h.File))
}

// Holds lists the edits that await goal accept.
func (v *View) Holds() (holds []Hold) {
	for file, version := range v.ledger.Files {
		if version.Held {
			holds = append(holds, Hold{File: file, Change: v.describe(file, version)})
		}
	}
	holds = append(holds, v.taskHolds()...)
	slices.SortFunc(holds, func(a, b Hold) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.TasksOf, b.TasksOf))
	})
	return holds
}

// HoldsToTell is [View.Holds], but none while a person's merge is under way: they may be what that brings.
func (v *View) HoldsToTell() []Hold {
	if v.merging {
		return nil
	}
	return v.Holds()
}

// IsHeld reports whether an edit of a file awaits goal accept.
func (v *View) IsHeld(file string) bool { return v.ledger.Files[file].Held }

// CommittedHolds lists the held files that HEAD has as they are, which a turn with no checkpoint leaves so.
func (v *View) CommittedHolds() (files []string) {
	for _, hold := range v.Holds() {
		if hold.TasksOf == "" && v.w.isCommitted(hold.File) {
			files = append(files, hold.File)
		}
	}
	return files
}

func (v *View) describe(file string, version Version) string {
	keys, _ := config.ChangedKeys(version.Accepted, version.Seen) // A file that does not parse has a problem.
	switch problem := v.Problem(file); {
	case version.Seen == nil:
		return "deleted"
	case path.Dir(file) == PlanDir:
		return "edited"
	case problem != nil:
		return fmt.Sprintf("to be mended first: %v", problem)
	}
	show := func(content []byte, key config.Key) string {
		// A key that a goal leaves out has the repository's default.
		inherited := config.Show(v.Accepted(checkpoint.ConfigFile), key)
		if inherited != "" && version.Accepted != nil && path.Dir(file) == GoalDir {
			return cmp.Or(config.Show(content, key), inherited)
		}
		return cmp.Or(config.Show(content, key), "unset")
	}
	changes := make([]string, len(keys))
	for i, key := range keys {
		changes[i] = fmt.Sprintf("%s: %s → %s", key, show(version.Accepted, key), show(version.Seen, key))
	}
	if version.Accepted == nil {
		return "new file, " + strings.Join(changes, "; ")
	}
	return strings.Join(changes, "; ")
}

// Accept puts a held file in force as the work tree has it.
func (tx *Tx) Accept(file string) error {
	if err := tx.Problem(file); err != nil {
		return err
	}
	tx.accept(file)
	return nil
}

func (v *View) accept(file string) {
	seen := v.ledger.Files[file].Seen
	v.settle(file, Version{Accepted: seen, Seen: seen})
	delete(v.ledger.Shelved, file)
}

// Reject writes the version in force over a held file, and returns the ref that
// keeps what it replaced, or "" when the file had been deleted.
func (tx *Tx) Reject(file string) (ref string, err error) {
	if ref, err = tx.saveAside(file); err != nil {
		return "", err
	}
	accepted := tx.Accepted(file)
	tx.setVersion(file, Version{Accepted: accepted})
	delete(tx.ledger.Shelved, file)
	// The version in force may be one that git took out of the work tree before it was committed.
	tx.noteEdit(file, accepted, accepted)
	return ref, tx.write(file, accepted)
}
