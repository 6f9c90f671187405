package rules

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goal/core/config"
)

func TestRequestRounds(t *testing.T) {
	begun := RequestBegun{Request: Request{Base: "main", Branch: "topic"}}
	opened := []Event{begun, TurnStarted{}, Proposed{Commit: "c"}, Shown{Number: 1, Head: "h"}}
	then := func(events ...Event) []Event { return append(opened[:len(opened):len(opened)], events...) }
	asked := Asked{Asks: []Ask{{ID: "a", Text: "more\nplease"}}}
	base, branch := MergeBegun{Incoming{Branch: "main", Tip: "ab"}}, MergeBegun{Incoming{Branch: "topic"}}
	for name, c := range map[string]struct {
		events []Event
		want   string
	}{
		"at work":             {[]Event{begun}, "Active"},
		"ready":               {opened[:3], "InReview ready"},
		"opened":              {opened, "InReview"},
		"asked":               {then(asked), "Active asks"},
		"answered":            {then(asked, Proposed{}, Shown{Number: 1, Head: "i"}), "InReview"},
		"spoken to":           {then(Say{Text: "also"}), "Active"},
		"aimed anew":          {then(TurnStarted{Aim: "other"}, TurnRefunded{}), "Active"},
		"resumed":             {then(Resume{}), "InReview"},
		"undone":              {then(Undone{}), "Active"},
		"at the limit":        {then(TurnStarted{}), "InReview"},
		"asked at the limit":  {then(TurnStarted{}, asked), "TurnLimited asks"},
		"base merges cleanly": {then(base, MergeEnded{Made: true}), "Active claim"},
		"base conflicts":      {then(MergeBegun{Incoming{Conflicts: []string{"f"}}}, MergeEnded{Made: true}), "Active asks"},
		"no merge was needed": {then(base, MergeEnded{}), "InReview"},
		"someone has pushed":  {then(branch, MergeEnded{Made: true}), "InReview"},
		"taken up":            {[]Event{RequestBegun{Request: Request{Number: 7}}}, "InReview"},
	} {
		state := State{Name: "g", Goal: config.Goal{Objective: ReviewOnly(7), Limits: config.Limits{Turns: 2}}}
		state.Progress.ID = "ab"
		for _, e := range c.events {
			before, _ := state.Progress.Encode()
			next, _ := Apply(state, e)
			if after, _ := state.Progress.Encode(); string(before) != string(after) {
				t.Errorf("%s: %T changed the state that it was given", name, e)
			}
			state = next
		}
		p := state.Progress
		got := string(Stand(Facts{Goal: state.Goal, Progress: p}).Status)
		for word, holds := range map[string]bool{
			" ready": p.Request.Ready != nil, " asks": p.Request.Asks != nil, " claim": p.Claim != "",
		} {
			if holds {
				got += word
			}
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
		file, _ := p.Encode()
		if stored, err := DecodeProgress(file); err != nil || !cmp.Equal(stored.Request, p.Request) {
			t.Errorf("%s: the request does not outlast its file (%v):\n%s", name, err, file)
		}
	}
}

func TestARoundTakesWhatIsNewAndNoMoreThanFits(t *testing.T) {
	var asks []Ask
	for i := range 2 * mostAsks {
		asks = append(asks, Ask{ID: fmt.Sprint(i)})
	}
	if got := (Request{Answered: []string{"0"}}).Unheard(asks); len(got) != mostAsks || got[0].ID != "1" {
		t.Errorf("got %v", got)
	}
}

func TestReadReport(t *testing.T) {
	for summary, want := range map[string]string{
		"Fix it":                             "Fix it||Fix it|Fix it",
		"Fix it\n\nWhy.\n[2] No.\nSee x[1].": "Fix it|Why.|Fix it\n\nWhy.|No.\nSee x[1].",
		"[1] Yes.":                           "Address the review||Yes.|Address the review",
	} {
		r := ReadReport(summary)
		if got := strings.Join([]string{r.Title, r.Body, r.Reply(1), r.Reply(2)}, "|"); got != want {
			t.Errorf("%q: got %q, want %q", summary, got, want)
		}
	}
}
