package rules_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"goal/core/config"
	"goal/core/rules"
)

// hindrances lists all that stops a goal, the one that is shown first at the top.
var hindrances = []struct {
	apply  func(*rules.Facts)
	status rules.Status
	reason string
	stop   rules.Reason
}{
	{func(f *rules.Facts) { f.Goal.Paused = true }, rules.Paused, "", rules.NeedsPerson},
	{func(f *rules.Facts) { f.Progress.Blocked = "which port?" }, rules.Blocked, "which port?", rules.NeedsPerson},
	{func(f *rules.Facts) { f.Deleted = true }, rules.Blocked, "deleted", rules.NeedsPerson},
	{func(f *rules.Facts) { f.Progress.Plan = rules.PlanProposed }, rules.Blocked, "plan awaits", rules.NeedsPerson},
	{
		func(f *rules.Facts) { f.Progress.Claim, f.FinishHeld = "done", true },
		rules.Blocked,
		"finish line",
		rules.NeedsPerson,
	},
	{func(f *rules.Facts) { f.Goal.Turns, f.Progress.Turns = 2, 3 }, rules.TurnLimited, "", rules.Limited},
	{func(f *rules.Facts) { f.Goal.MaxCost, f.Progress.Cost = 1, 1 }, rules.BudgetLimited, "max_cost", rules.Limited},
	{
		func(f *rules.Facts) { f.Goal.MaxTokens, f.Progress.Tokens = 9, 9 },
		rules.BudgetLimited,
		"max_tokens",
		rules.Limited,
	},
	{
		func(f *rules.Facts) { f.Goal.MaxTime, f.Progress.Seconds = time.Minute, 60 },
		rules.BudgetLimited,
		"max_time",
		rules.Limited,
	},
}

func TestEveryCombinationOfFactsHasItsStatus(t *testing.T) {
	t.Parallel()
	if got := rules.Stand(rules.Facts{FinishHeld: true}); got.Status != rules.Active {
		t.Errorf("with nothing in the way: %+v", got)
	}
	for set := 1; set < 1<<len(hindrances); set++ {
		for _, inTurn := range []bool{false, true} {
			facts, want := rules.Facts{InTurn: inTurn}, hindrances[0]
			for i := len(hindrances) - 1; i >= 0; i-- {
				if set&(1<<i) != 0 {
					want = hindrances[i]
					want.apply(&facts)
				}
			}
			got := rules.Stand(facts)
			if got.Status != want.status || !strings.Contains(got.Reason, want.reason) || got.Next == "" ||
				got.Stop().Reason != want.stop {
				t.Fatalf("facts %09b: got %+v, want %s (%s)", set, got, want.status, want.reason)
			}
		}
	}
}

func TestTheLastTurnMayEndAndBeJudged(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		limit, used int
		inTurn      bool
		claim       rules.Prose
		want        bool
	}{
		{2, 1, false, "", false},
		{2, 2, false, "", true},
		{2, 2, true, "", false},
		{2, 2, false, "done", false},
		{2, 3, true, "", true},
		{2, 3, true, "done", true},
		{0, 99, false, "", false},
		{0, 100, false, "", true},
		{500, 100, false, "", false},
	} {
		facts := rules.Facts{InTurn: c.inTurn}
		facts.Goal.Turns, facts.Progress.Turns, facts.Progress.Claim = c.limit, c.used, c.claim
		if facts.OutOfTurns() != c.want {
			t.Errorf("%+v: got the opposite", c)
		}
	}
}

func TestANewAimDropsConclusionsAndKeepsCounters(t *testing.T) {
	t.Parallel()
	old := rules.Progress{
		Aim:      "old",
		Blocked:  "why",
		Claim:    "done",
		Review:   "no",
		Notes:    "notes",
		Counters: rules.Counters{Turns: 3},
	}
	if same := rules.Retarget(old, "old"); same.Blocked == "" || same.Claim == "" {
		t.Errorf("the same aim changed %+v", same)
	}
	if p := rules.Retarget(old, "new"); p.Blocked+p.Claim+p.Review != "" || p.Turns != 3 || p.Notes != old.Notes ||
		p.Aim != "new" {
		t.Errorf("a new aim left %+v", p)
	}
}

func TestErrorsKeepTheirReasonWhenWrapped(t *testing.T) {
	t.Parallel()
	for want, err := range map[rules.Reason]error{
		rules.Failed:        errors.New("disk full"),
		rules.Invalid:       &config.Error{File: "a.toml", Message: "broken"},
		rules.NeedsPerson:   rules.Stopf(rules.NeedsPerson, "a merge is in progress"),
		rules.HeldElsewhere: rules.Stopf(rules.HeldElsewhere, "held"),
	} {
		if got := rules.StopFor(fmt.Errorf("step: %w", err)); got.Reason != want || !strings.HasPrefix(got.Text, "step: ") {
			t.Errorf("%v: got %+v, want %s", err, got, want)
		}
	}
}
