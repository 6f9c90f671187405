package rules

import (
	"testing"
	"time"
)

func TestRutCountsOnlyTurnsThatShowNothing(t *testing.T) {
	t.Parallel()
	before := Rut{}.after("red", "- [x] a", []string{"a", "b"}).after("red", "- [x] a", []string{"a"})
	for name, c := range map[string]struct {
		got  Rut
		want int
	}{
		"the same files":  {before.after("red", "- [x] a\n- [ ] b", []string{"b"}), 3},
		"a new file":      {before.after("red", "- [x] a", []string{"a", "c"}), 1},
		"a step ticked":   {before.after("red", "- [x] a\n- [x] b", []string{"a"}), 1},
		"another failure": {before.after("pink", "- [x] a", []string{"a"}), 1},
		"no failure":      {before.after("", "- [x] a", []string{"a"}), 0},
	} {
		if c.got.Turns != c.want {
			t.Errorf("%s: %d turns, want %d", name, c.got.Turns, c.want)
		}
	}
}

func TestADoubtedClaimWaitsForAPerson(t *testing.T) {
	t.Parallel()
	doubted, _ := Apply(State{Record: Record{Progress: Progress{Claim: "done"}}}, ClaimDoubted{Reason: "why", Tree: "t"})
	if !doubted.Progress.AwaitsVerdict() {
		t.Fatal("it does not wait")
	}
	for _, c := range []struct {
		event    Event
		claim    Prose
		accepted string
	}{{AcceptClaim{}, "done", "t"}, {Resume{}, "done", ""}, {RejectClaim{}, "", ""}, {Say{"no"}, "", ""}} {
		next, _ := Apply(doubted, c.event)
		if p := next.Progress; p.Claim != c.claim || p.Accepted != c.accepted || p.Blocked != "" || p.Doubted != "" {
			t.Errorf("%T leaves %+v", c.event, p)
		}
	}
}

func TestShiftsLeaveOutWhatLiesBetween(t *testing.T) {
	t.Parallel()
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	var state State
	for _, event := range []Event{ShiftBegan{at(10)}, ShiftEnded{at(20)}, ShiftBegan{at(30)}} {
		state, _ = Apply(state, event)
	}
	for second, want := range map[int64]bool{5: false, 15: true, 25: false, 99: true} {
		if state.Worked.Include(at(second)) != want {
			t.Errorf("second %d is misjudged", second)
		}
	}
}
