package rules_test

import (
	"testing"
	"time"

	"goal/core/rules"
)

func TestChecksDue(t *testing.T) {
	t.Parallel()
	ended := time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)
	for took, want := range map[time.Duration]time.Time{
		-time.Hour:       {},
		9 * time.Second:  {},
		10 * time.Second: ended.Add(40 * time.Second),
		15 * time.Minute: ended.Add(time.Hour),
	} {
		if got := rules.ChecksDue(ended.Add(-took), ended); !got.Equal(want) {
			t.Errorf("%s: got %s, want %s", took, got, want)
		}
	}
}
