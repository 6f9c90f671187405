package config

import (
	"strings"
	"testing"
)

func TestOnlyAGoalsOwnKeysStartFromItsFolder(t *testing.T) {
	t.Parallel()
	defaults := mustDefaults(t, "", "check = 'make'\nprotect = ['/ci']")
	inherits := mustGoal(t, defaults, "objective = 'x'\ndir = 'api/'")
	if inherits.Dir != "api" || inherits.CheckDir != "" || inherits.Protect[0] != "/ci" {
		t.Errorf("got %+v", inherits)
	}
	own := mustGoal(t, defaults, "objective = 'x'\ndir = 'a[1]'\ncheck = 'make'\nprotect = ['*.go', './x', 'd/', '!/d/e']")
	const want = `/a\[1]/**/*.go /a\[1]/x /a\[1]/**/d/ !/a\[1]/d/e`
	if got := strings.Join(own.Protect, " "); got != want || own.CheckDir != "a[1]" {
		t.Errorf("got %s in %q", got, own.CheckDir)
	}
}
