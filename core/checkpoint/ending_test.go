package checkpoint_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"goal/core/checkpoint"
	"goal/core/rules"
)

func TestAnOutcomeSurvivesItsCommitMessage(t *testing.T) {
	t.Parallel()
	want := rules.Progress{
		ID: "ab", Base: "cd", Started: time.Date(2027, 1, 2, 3, 4, 5, 6e6, time.UTC),
		Counters: rules.Counters{Turns: 3, Seconds: 61.29, Tokens: 12000, Cost: 0.000042},
		Outcome: &rules.Outcome{
			Result: rules.Done, Objective: "Accept commas. Then more.", Evidence: "3 turns.\n\nAll pass.",
			Checks: []string{"go test", "a\n\nGoal-Step: clear\n\"[skip ci]\" \\ 語 " + strings.Repeat("long ", 90)},
		},
	}
	message := checkpoint.Message{
		Subject: "finish", Name: "g", ID: "ab", Step: rules.StepDone, Ended: &want,
		Body: checkpoint.EndingBody("Accept commas.\n\nThen more.", string(want.Outcome.Evidence)),
	}.String()
	got, _ := checkpoint.Parse(message)
	if diff := cmp.Diff(&want, got.Ended); diff != "" || got.Step != rules.StepDone {
		t.Errorf("%s\n%s", message, diff)
	}
	for line := range strings.Lines(message) {
		if len(line) > 80 || strings.Contains(line, "[skip ci]") {
			t.Errorf("a linter or a forge would act on %q", line)
		}
	}
}
