package runner

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"goal/core/agent"
	"goal/core/event"
	"goal/core/rules"
)

var noon = time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)

func TestChoose(t *testing.T) {
	t.Parallel()
	a, b := candidate{name: "a"}, candidate{name: "b"}
	x, y := candidate{name: "x", apart: true, begun: true}, candidate{name: "y", apart: true, begun: true}
	p := candidate{name: "p", apart: true, begun: true, part: true}
	for name, c := range map[string]struct {
		jobs, running int
		inHand        string
		queue         []candidate
		want          choice
	}{
		"the first in the queue":        {1, 0, "", []candidate{a, b}, choice{here: "a"}},
		"one work tree takes one goal":  {3, 0, "", []candidate{a, b}, choice{here: "a"}},
		"the goal in hand goes on":      {2, 0, "b", []candidate{a}, choice{here: "b"}},
		"one job is one anywhere":       {1, 0, "", []candidate{x, a}, choice{launch: []string{"x"}}},
		"slots fill in the queue order": {2, 0, "", []candidate{a, x, y}, choice{here: "a", launch: []string{"x"}}},
		"running ones count":            {2, 1, "", []candidate{x, y}, choice{launch: []string{"x"}}},
		"a few parts by default":        {0, 2, "", []candidate{x, p, p, p}, choice{launch: []string{"p", "p"}}},
		"jobs bounds parts too":         {1, 0, "", []candidate{p, p}, choice{launch: []string{"p"}}},
		"no room":                       {2, 2, "", []candidate{a, x}, choice{}},
		"an id comes before a launch":   {2, 0, "", []candidate{{name: "n", apart: true}, x}, choice{adopt: "n"}},
	} {
		s := newSchedule(c.jobs)
		s.inHand = c.inHand
		if got := s.choose(c.queue, c.running); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestALoopTicksOnceARound(t *testing.T) {
	t.Parallel()
	s := newSchedule(1)
	got := []bool{
		s.mayTick("slow", noon),
		s.mayTick("slow", noon), // Its engine had it wait.
		s.mayTick("slow", noon.Add(time.Minute)),
		s.mayTick("other", noon),
		s.mayTick("slow", time.Time{}), // It has been armed again.
	}
	s.newRound()
	got = append(got, s.mayTick("slow", noon.Add(time.Hour)))
	if want := []bool{true, true, false, true, true, true}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestWhenAnIdleRunStays(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		found   findings
		options Options
		want    bool
	}{
		"nothing to come":       {findings{}, Options{}, false},
		"a goal waits":          {findings{wait: agent.Wait{Until: noon}}, Options{}, true},
		"a loop, unasked":       {findings{armed: true}, Options{}, false},
		"a loop":                {findings{armed: true}, Options{Stay: true}, true},
		"the last loop is gone": {findings{}, Options{Stay: true}, false},
		"watching":              {findings{}, Options{Watch: true}, true},
		"out of turns":          {findings{capped: true}, Options{Watch: true}, false},
	} {
		if c.found.stays(c.options) != c.want {
			t.Errorf("%s: got the opposite", name)
		}
	}
}

func TestWaits(t *testing.T) {
	t.Parallel()
	soon, late := agent.Wait{Until: noon.Add(time.Minute)}, agent.Wait{Until: noon.Add(time.Hour)}
	var found findings
	found.waitFor("late", late)
	found.waitFor("soon", soon)
	found.waitFor("late", late)
	if found.waiter != "soon" {
		t.Errorf("the run waits for %s", found.waiter)
	}
	if stop := (Options{}).tooLong(late, time.Minute, noon); stop == nil || stop.Reason != rules.Limited {
		t.Errorf("a wait past max_wait gave %v", stop)
	}
	if (Options{}).tooLong(soon, time.Minute, noon) != nil ||
		(Options{Patient: true}).tooLong(late, time.Minute, noon) != nil {
		t.Error("a wait that should be sat out was not")
	}
}

func TestAllowance(t *testing.T) {
	t.Parallel()
	a := newAllowance(2)
	got := []bool{a.Take(), a.Take(), a.Take(), a.spent()}
	a.Return()
	got = append(got, a.Take(), a.Take(), newAllowance(0).Take())
	if want := []bool{true, true, false, true, true, false, true}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestEachStopIsToldOnceAndTheWorstEndsTheRun(t *testing.T) {
	t.Parallel()
	var told []string
	s := newStops(func(e event.Event) { told = append(told, e.Name+" "+e.Text) })
	s.report("a", rules.Stopf(rules.Limited, "limit"))
	s.report("a", rules.Stopf(rules.Limited, "limit"))
	s.setAside("b", "stamp", rules.Stopf(rules.HeldElsewhere, "until one"))
	s.report("b", rules.Stopf(rules.HeldElsewhere, "until two"))
	if want := []string{"a limit", "b until one"}; !slices.Equal(told, want) || s.worst().Reason != rules.HeldElsewhere {
		t.Errorf("told %q, and the worst is %v", told, s.worst())
	}
	s.retryLeased()
	if _, aside := s.aside["b"]; aside {
		t.Error("a leased goal got no other try")
	}
	s.drop("b")
	if s.worst().Reason != rules.Limited {
		t.Errorf("once b goes on, the worst is %v", s.worst())
	}
}
