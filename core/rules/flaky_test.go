package rules_test

import (
	"testing"

	"goal/core/rules"
)

func TestACheckIsFlakyOnceItDisagreesOnTheSameFiles(t *testing.T) {
	t.Parallel()
	passed := func(tree, check string) rules.ChecksRan { return rules.ChecksRan{Tree: tree, Passed: []string{check}} }
	failed := func(tree, check string) rules.ChecksRan { return rules.ChecksRan{Tree: tree, Failed: []string{check}} }
	for name, c := range map[string]struct {
		runs  []rules.ChecksRan
		flaky bool
	}{
		"mended":               {[]rules.ChecksRan{failed("a", "test"), failed("a", "test"), passed("b", "test")}, false},
		"another check fails":  {[]rules.ChecksRan{passed("a", "test"), failed("a", "lint")}, false},
		"comes to pass":        {[]rules.ChecksRan{failed("a", "test"), passed("a", "test")}, true},
		"comes to fail":        {[]rules.ChecksRan{passed("a", "test"), failed("a", "test"), passed("b", "test")}, true},
		"passes once put back": {[]rules.ChecksRan{failed("a", "test"), failed("b", "test"), passed("a", "test")}, true},
	} {
		var state rules.State
		for _, run := range c.runs {
			state, _ = rules.Apply(state, run)
		}
		if got := state.Progress.IsFlaky("test"); got != c.flaky {
			t.Errorf("%s: flaky is %v", name, got)
		}
	}
}
