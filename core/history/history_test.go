//go:build unix

package history_test

import (
	"slices"
	"strings"
	"testing"

	"goal/core/event"
	"goal/core/git/gittest"
	"goal/core/history"
	"goal/core/workspace"
)

func TestMain(m *testing.M) {
	gittest.Isolate()
	m.Run()
}

// finished is a goal known only by its trailers: two turns, the second with a commit of the agent's own.
const finished = `git init -q; git commit -q --allow-empty -m Start; mkdir -p .goal/progress
step() {
	git add -A
	git commit -q --allow-empty -m "$1" -m "$(printf 'Goal: g\nGoal-Id: ab\nGoal-Step: %s\n%b' "$2" "$3")"
}
step 'set g' set
echo 1 > one; step First turn 'Goal-Turn: 1\nGoal-Cost: 0.25'
echo 2 > two; git add two; git commit -qm "The agent's own"
echo 3 > three; step Second turn 'Goal-Turn: 2\nGoal-Cost: 0.5\nGoal-Commits: 1'
step 'finish g' done 'Goal-Objective: "g"\nGoal-Total: turns=2 seconds=0 tokens=0 cost=0.75'`

func open(t *testing.T) (*gittest.Sandbox, history.History) {
	t.Helper()
	s := gittest.New(t)
	s.Sh(finished)
	ws, err := workspace.Open(s.Dir, "alice", workspace.WallClock{})
	must(t, err)
	h, err := history.Of(ws, "g")
	must(t, err)
	return s, h
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAReportNeedsOnlyTheTrailers(t *testing.T) {
	_, h := open(t)
	r, err := h.Report()
	must(t, err)
	must(t, r.LoadPatches())
	var subjects []string
	for _, step := range r.Steps {
		subjects = append(subjects, step.Subject)
	}
	if !slices.Equal(subjects, []string{"set g", "First", "Second", "finish g"}) || r.Status != history.Done ||
		r.Turns != 2 ||
		r.Cost != 0.75 {
		t.Fatalf("steps %q, status %s, counters %+v", subjects, r.Status, r.Counters)
	}
	if patch := r.Steps[2].Patch; !strings.Contains(patch, "b/two") || !strings.Contains(patch, "b/three") ||
		strings.Contains(patch, "b/one") {
		t.Errorf("turn 2 changed:\n%s", patch)
	}
}

func TestUndoTakesTheAgentsOwnCommitsBackToo(t *testing.T) {
	s, h := open(t)
	undone, err := h.Undo(t.Context(), 0, func(event.Event) {})
	must(t, err)
	if undone.Turn != 2 {
		t.Errorf("undid turn %d", undone.Turn)
	}
	s.Want("git ls-files; git status --porcelain", "one")
}

func TestSquashKeepsTheFilesAndTheSteps(t *testing.T) {
	s, h := open(t)
	ref, err := h.Squash(t.Context(), "All of it")
	must(t, err)
	s.Want("git log --format=%s; git diff --stat "+ref, "All of it\nStart")
}
