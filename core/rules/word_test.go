package rules_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"goal/core/rules"
)

// Another clone, given only a word's file, comes to the progress that the command left where it was given.
func TestAWordDoesElsewhereWhatItDidHere(t *testing.T) {
	t.Parallel()
	before := rules.Progress{
		ID:       "ab",
		Counters: rules.Counters{Turns: 2},
		Blocked:  "Which?",
		Claim:    "Done",
		Plan:     rules.PlanProposed,
	}
	for _, command := range []rules.Event{rules.Say{Text: "a \"b\"\n\\ c\r\n"}, rules.Resume{Turns: 3}, rules.Approve{}} {
		here, effects := rules.Apply(rules.State{Record: rules.Record{Progress: before}}, command)
		file, err := effects.Word.Encode()
		if err != nil {
			t.Fatal(err)
		}
		word, err := rules.DecodeWord(file)
		if err != nil {
			t.Fatal(err)
		}
		there := rules.Record{Progress: before}.Hearing(word, word)
		if diff := cmp.Diff(here.Progress, there.Progress); diff != "" || !effects.Commit.ByPerson {
			t.Errorf("%T, by a person: %v\n%s", command, effects.Commit.ByPerson, diff)
		}
	}
}

func TestWordsThatComeLate(t *testing.T) {
	t.Parallel()
	now := rules.Progress{ID: "ab", Counters: rules.Counters{Turns: 2}, Blocked: "Which?", Plan: rules.PlanProposed}
	for name, tc := range map[string]struct {
		word    rules.Word
		blocked rules.Prose
		plan    rules.PlanPhase
	}{
		"a message always counts":    {rules.Word{Kind: rules.WordSay, Goal: "ab", Turn: 1}, "", rules.PlanRevising},
		"also from before the start": {rules.Word{Kind: rules.WordSay}, "", rules.PlanRevising},
		"but not for another goal":   {rules.Word{Kind: rules.WordSay, Goal: "cd", Turn: 2}, "Which?", rules.PlanProposed},
		"a later question stands": {
			rules.Word{Kind: rules.WordResume, Goal: "ab", Turn: 1}, "Which?", rules.PlanProposed,
		},
		"a later plan is not agreed": {
			rules.Word{Kind: rules.WordApprove, Goal: "ab", Turn: 1}, "Which?", rules.PlanProposed,
		},
		"the plan that was read, is": {
			rules.Word{Kind: rules.WordApprove, Goal: "ab", Turn: 2}, "Which?", rules.PlanApproved,
		},
		"an unknown kind has no part": {rules.Word{Kind: "sing", Goal: "ab", Turn: 2}, "Which?", rules.PlanProposed},
	} {
		if got := (rules.Record{Progress: now}).Hearing(tc.word).Progress; got.Blocked != tc.blocked || got.Plan != tc.plan {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestJoinedProgressLosesNoCountAndNoWord(t *testing.T) {
	t.Parallel()
	ahead := rules.Progress{
		Revision: 3,
		Counters: rules.Counters{Turns: 5, Cost: 1},
		Notes:    "new",
		Claim:    "Done",
		Said:     []string{"a"},
	}
	behind := rules.Progress{
		Revision: 9,
		Counters: rules.Counters{Turns: 4, Cost: 2},
		Notes:    "old",
		Said:     []string{"a", "b"},
	}
	want := rules.Progress{
		Revision: 10,
		Counters: rules.Counters{Turns: 5, Cost: 2},
		Notes:    "new",
		Said:     []string{"a", "b"},
	}
	for _, got := range []rules.Progress{rules.JoinProgress(ahead, behind), rules.JoinProgress(behind, ahead)} {
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
}
