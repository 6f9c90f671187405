package rules_test

import (
	"testing"

	"goal/core/config"
	"goal/core/rules"
)

func TestTasksRead(t *testing.T) {
	const both, first, more = "- [ ] a\n- [ ] b\n", "- [x] a\n", "- [ ] a\n- [ ] b\n- [ ] c\n"
	for name, c := range map[string]struct {
		held, before, after string
		inTurn              bool
		wantHeld            string
		claims              bool
	}{
		"a tick":                 {"", both, "- [x] a\n- [x] b\n", true, "", true},
		"a task added in a turn": {"", both, more, true, "", true},
		"a task added after one": {"", both, more, false, "", false},
		"dropped in a turn":      {"", both, first, true, "- [x] a\n- [ ] b\n", false},
		"dropped after one":      {"", both, first, false, "", false},
		"deleted in a turn":      {"", both, "", true, both, false},
		"put back by the user":   {both, first, both, false, "", false},
		"put back in a turn":     {both, first, both, true, both, true},
		"added while held":       {both, "- [ ] a\n", "- [ ] a\n- [ ] c\n", false, more, false},
	} {
		state := rules.State{Name: "g", Goal: config.Goal{Tasks: "T.md"}}
		state.TaskFile = rules.TaskFile{Path: "T.md", Text: c.before, Worked: true}
		state.Progress = rules.Progress{ID: "1", Claim: "done", Agreed: rules.AgreedTasks{Path: "T.md", Text: c.held}}
		read := rules.TasksRead{File: rules.TaskFile{Path: "T.md", Text: c.after, Worked: true}, InTurn: c.inTurn}
		next, _ := rules.Apply(state, read)
		if next.HeldTasks() != c.wantHeld || (next.Progress.Claim != "") != c.claims {
			t.Errorf("%s: held %q, claim %q", name, next.HeldTasks(), next.Progress.Claim)
		}
	}
}
