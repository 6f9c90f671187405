package rules_test

import (
	"strings"
	"testing"
	"time"

	"goal/core/rules"
	"goal/plugins"
)

func TestAfresh(t *testing.T) {
	t.Parallel()
	type scene struct {
		rules.Memory
		rules.Outset
	}
	now := time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)
	night := now.Add(-8 * time.Hour)
	for name, c := range map[string]struct {
		change func(*scene)
		want   string
	}{
		"small and warm":           {func(*scene) {}, ""},
		"just under the limit":     {func(s *scene) { s.Size = 99_999 }, ""},
		"at the limit":             {func(s *scene) { s.Size = 100_000 }, "max_context"},
		"large from the start":     {func(s *scene) { s.Start, s.Size = 90_000, 120_000 }, ""},
		"doubled since the start":  {func(s *scene) { s.Start, s.Size = 90_000, 180_000 }, "max_context"},
		"large with no notes":      {func(s *scene) { s.Size, s.Noted = 150_000, false }, ""},
		"large and spoken to":      {func(s *scene) { s.Size, s.Spoken = 150_000, true }, ""},
		"cold":                     {func(s *scene) { s.Used = night }, "idle"},
		"idle for an hour":         {func(s *scene) { s.Used = now.Add(-time.Hour) }, ""},
		"cold but cheap":           {func(s *scene) { s.Used, s.Size = night, 50_000 }, ""},
		"cold with no notes":       {func(s *scene) { s.Used, s.Noted = night, false }, ""},
		"cold and of unknown size": {func(s *scene) { s.Used, s.Start, s.Size = night, 0, 0 }, ""},
		"a clock set back":         {func(s *scene) { s.Now = night }, ""},
		"about to stall":           {func(s *scene) { s.Outset.Stalling, s.Noted = true, false }, "no progress"},
		"still about to stall":     {func(s *scene) { s.Outset.Stalling, s.Memory.Stalling = true, true }, ""},
		"new and about to stall":   {func(s *scene) { s.Outset.Stalling, s.Memory = true, rules.Memory{} }, ""},
	} {
		s := scene{
			rules.Memory{Start: 20_000, Size: 60_000, Used: now, Noted: true},
			rules.Outset{MaxContext: 100_000, Now: now},
		}
		c.change(&s)
		got := rules.Afresh(s.Memory, s.Outset)
		if (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestStalling(t *testing.T) {
	t.Parallel()
	// Each letter is a tree, and the last is the current one.
	for trees, want := range map[string]bool{
		"a": false, "aa": false, "aaa": true, "aab": false, "abb": false, "abab": true,
	} {
		all := strings.Split(trees, "")
		if got := rules.Stalling(rules.Progress{Trees: all[:len(all)-1]}, all[len(all)-1]); got != want {
			t.Errorf("%s: got %t", trees, got)
		}
	}
	for turns, want := range map[int]bool{8: false, 9: true} {
		if got := rules.Stalling(rules.Progress{Rut: rules.Rut{Turns: turns}}, "a"); got != want {
			t.Errorf("a rut of %d: got %t", turns, got)
		}
	}
}

func TestNoted(t *testing.T) {
	t.Parallel()
	noted := &plugins.Report{Status: plugins.StatusContinue, Notes: "n"}
	for name, a := range map[string]rules.Attempt{
		"noted":      {Report: noted},
		"cut":        {Report: noted, Ending: rules.Cut},
		"no report":  {},
		"no notes":   {Report: &plugins.Report{Status: plugins.StatusContinue}},
		"a question": {Report: &plugins.Report{Status: plugins.StatusBlocked, Notes: "n"}},
	} {
		if got := a.Noted(); got != (name == "noted") {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestShrank(t *testing.T) {
	t.Parallel()
	for after, want := range map[int64]bool{0: false, 20_000: true, 90_000: false, 110_000: false} {
		if got := rules.Shrank(100_000, after); got != want {
			t.Errorf("to %d: got %t", after, got)
		}
	}
}
