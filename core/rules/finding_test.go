package rules

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"goal/core/config"
	"goal/plugins"
)

func TestFinding(t *testing.T) {
	t.Parallel()
	for reported, want := range map[string]string{
		"": "", "No change": "", "`no changes`.": "",
		"Still  running.\n":          "still running",
		"No change, but it is stuck": "no change, but it is stuck",
	} {
		if got := Finding(reported); got != want {
			t.Errorf("%q: got %q, want %q", reported, got, want)
		}
	}
}

func TestArmingAgainKeepsAccessOnlyForTheCheckoutsUser(t *testing.T) {
	t.Parallel()
	wide := Grant{Mode: plugins.ModeFull, Allow: []string{"make"}}
	for name, c := range map[string]struct{ had, given, want Grant }{
		"in a terminal":          {had: wide, want: wide},
		"from a chat":            {had: wide, given: Grant{Author: "U1"}, want: Grant{Author: "U1"}},
		"by another author":      {had: Grant{Author: "U1"}, given: Grant{Author: "U2"}, want: Grant{Author: "U2"}},
		"taken over from a chat": {had: Grant{Author: "U1"}, given: wide, want: wide},
	} {
		state := State{Loop: config.Loop{Kind: config.KindLoop}}
		state.Grant, state.Progress.Loop = c.had, &Loop{}
		next, _ := Apply(state, Armed{Grant: c.given})
		if diff := cmp.Diff(c.want, next.Grant); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}
