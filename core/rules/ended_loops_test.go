package rules_test

import (
	"testing"

	"goal/core/config"
	"goal/core/rules"
)

func TestALoopStaysEndedUntilAPersonSaysOtherwise(t *testing.T) {
	for name, c := range map[string]struct {
		events []rules.Event
		ended  bool
	}{
		"untouched":   {nil, false},
		"stopped":     {[]rules.Event{rules.Clear{}}, true},
		"done":        {[]rules.Event{rules.LoopEnded{}}, true},
		"succeeded":   {[]rules.Event{rules.Clear{}, rules.Begun{ID: "b"}, rules.Armed{First: true}}, true},
		"resumed":     {[]rules.Event{rules.Clear{}, rules.Resume{}}, false},
		"armed again": {[]rules.Event{rules.Clear{}, rules.Armed{}}, false},
	} {
		onBranch := rules.Progress{ID: "a", Loop: &rules.Loop{}}
		s := rules.State{Loop: config.Loop{Kind: config.KindLoop}, Record: rules.Record{Progress: onBranch}}
		for _, e := range c.events {
			s, _ = rules.Apply(s, e)
		}
		if got := s.Joined(onBranch).EndedElsewhere(); got != c.ended {
			t.Errorf("%s: ended is %t", name, got)
		}
	}
}
