package lifecycle_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/lifecycle"
	"goal/core/progress"
	"goal/plugins"
)

// hindrances lists all that stops a goal, the one that is shown first at the top.
var hindrances = []struct {
	apply  func(*lifecycle.Facts)
	status lifecycle.Status
	reason string
	stop   lifecycle.Reason
}{
	{func(f *lifecycle.Facts) { f.Goal.Paused = true }, lifecycle.Paused, "", lifecycle.NeedsPerson},
	{func(f *lifecycle.Facts) { f.Progress.Blocked = "which port?" }, lifecycle.Blocked, "which port?", lifecycle.NeedsPerson},
	{func(f *lifecycle.Facts) { f.Deleted = true }, lifecycle.Blocked, "deleted", lifecycle.NeedsPerson},
	{func(f *lifecycle.Facts) { f.Progress.Plan = progress.PlanProposed }, lifecycle.Blocked, "plan awaits", lifecycle.NeedsPerson},
	{func(f *lifecycle.Facts) { f.Progress.Claim, f.FinishHeld = "done", true }, lifecycle.Blocked, "finish line", lifecycle.NeedsPerson},
	{func(f *lifecycle.Facts) { f.Goal.Turns, f.Progress.Turns = 2, 3 }, lifecycle.TurnLimited, "", lifecycle.Limited},
	{func(f *lifecycle.Facts) { f.Goal.MaxCost, f.Progress.Cost = 1, 1 }, lifecycle.BudgetLimited, "max_cost", lifecycle.Limited},
	{func(f *lifecycle.Facts) { f.Goal.MaxTokens, f.Progress.Tokens = 9, 9 }, lifecycle.BudgetLimited, "max_tokens", lifecycle.Limited},
	{func(f *lifecycle.Facts) { f.Goal.MaxTime, f.Progress.Seconds = time.Minute, 60 }, lifecycle.BudgetLimited, "max_time", lifecycle.Limited},
}

func TestEveryCombinationOfFactsHasItsStatus(t *testing.T) {
	t.Parallel()
	if got := lifecycle.Stand(lifecycle.Facts{FinishHeld: true}); got.Status != lifecycle.Active {
		t.Errorf("with nothing in the way: %+v", got)
	}
	for set := 1; set < 1<<len(hindrances); set++ {
		for _, inTurn := range []bool{false, true} {
			facts, want := lifecycle.Facts{InTurn: inTurn}, hindrances[0]
			for i := len(hindrances) - 1; i >= 0; i-- {
				if set&(1<<i) != 0 {
					want = hindrances[i]
					want.apply(&facts)
				}
			}
			got := lifecycle.Stand(facts)
			if got.Status != want.status || !strings.Contains(got.Reason, want.reason) || got.Next == "" || got.Stop().Reason != want.stop {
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
		claim       progress.Prose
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
		facts := lifecycle.Facts{InTurn: c.inTurn}
		facts.Goal.Turns, facts.Progress.Turns, facts.Progress.Claim = c.limit, c.used, c.claim
		if facts.OutOfTurns() != c.want {
			t.Errorf("%+v: got the opposite", c)
		}
	}
}

func TestWhatCountsAsAClaim(t *testing.T) {
	t.Parallel()
	says := func(status plugins.Status) *plugins.Report { return &plugins.Report{Status: status} }
	for name, c := range map[string]struct {
		ending lifecycle.Ending
		want   bool
	}{
		"done":                    {lifecycle.Ending{Report: says(plugins.StatusDone)}, true},
		"done but cut":            {lifecycle.Ending{Report: says(plugins.StatusDone), Cut: true}, false},
		"waits though mended":     {lifecycle.Ending{Report: says(plugins.StatusWait), Check: checkpoint.Pass, StartedFailing: true}, false},
		"silent and mended":       {lifecycle.Ending{Check: checkpoint.Pass, StartedFailing: true}, true},
		"silent, mended and cut":  {lifecycle.Ending{Check: checkpoint.Pass, StartedFailing: true, Cut: true}, false},
		"silent and never failed": {lifecycle.Ending{Check: checkpoint.Pass}, false},
		"silent and failing":      {lifecycle.Ending{Check: checkpoint.Fail, StartedFailing: true}, false},
		"silent with no check":    {lifecycle.Ending{StartedFailing: true}, false},
	} {
		if c.ending.Claims() != c.want {
			t.Errorf("%s: got the opposite", name)
		}
	}
}

func TestAGoalStallsAtItsThirdFruitlessTurn(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var trees []string
		tree, had, fruitless := "0", map[string]bool{"0": true}, 0
		for range 30 {
			trees, tree = lifecycle.Remember(trees, tree), strconv.Itoa(random.IntN(12))
			if fruitless++; !had[tree] {
				had[tree], fruitless = true, 0
			}
			if got := lifecycle.Stalled(trees, tree); got != (fruitless >= 3) {
				t.Fatalf("%v then %s: stalled is %t", trees, tree, got)
			}
		}
	}
}

func TestANewAimDropsConclusionsAndKeepsCounters(t *testing.T) {
	t.Parallel()
	old := progress.Progress{Aim: "old", Blocked: "why", Claim: "done", Review: "no", Notes: "notes", Counters: progress.Counters{Turns: 3}}
	if same := lifecycle.Retarget(old, "old"); same.Blocked == "" || same.Claim == "" {
		t.Errorf("the same aim changed %+v", same)
	}
	if p := lifecycle.Retarget(old, "new"); p.Blocked+p.Claim+p.Review != "" || p.Turns != 3 || p.Notes != old.Notes || p.Aim != "new" {
		t.Errorf("a new aim left %+v", p)
	}
}

func TestErrorsKeepTheirReasonWhenWrapped(t *testing.T) {
	t.Parallel()
	for want, err := range map[lifecycle.Reason]error{
		lifecycle.Failed:        errors.New("disk full"),
		lifecycle.Invalid:       &config.Error{File: "a.toml", Message: "broken"},
		lifecycle.NeedsPerson:   &checkpoint.BusyError{Operation: "merge"},
		lifecycle.HeldElsewhere: lifecycle.Stopf(lifecycle.HeldElsewhere, "held"),
	} {
		if got := lifecycle.StopFor(fmt.Errorf("step: %w", err)); got.Reason != want || !strings.HasPrefix(got.Text, "step: ") {
			t.Errorf("%v: got %+v, want %s", err, got, want)
		}
	}
}
