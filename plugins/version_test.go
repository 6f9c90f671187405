package plugins_test

import (
	"errors"
	"testing"

	"goal/plugins"
)

func TestTestedVersions(t *testing.T) {
	t.Parallel()
	const remedy = " is too old: goal needs 1.9.20 or later. Run `mole update`"
	tested := plugins.Tested{Oldest: "1.9.20", Newest: "1.10.3"}
	for _, c := range []struct{ version, refusal, newerThan string }{
		{version: "", refusal: "this Mole" + remedy},
		{version: "1.9.3", refusal: "Mole 1.9.3" + remedy},
		{version: "1.9.20"},
		{version: "1.10.3"},
		{version: "1.10.20", newerThan: "1.10.3"},
		{version: "2.0.0-alpha.1", newerThan: "1.10.3"},
	} {
		got := &plugins.Fault{Kind: plugins.FaultSetup}
		errors.As(tested.Require("Mole", c.version, "mole update"), &got)
		newerThan := tested.NewerThan(c.version)
		if got.Kind != plugins.FaultSetup || got.Message != c.refusal || newerThan != c.newerThan {
			t.Errorf("%q gave %#v, and is newer than %q", c.version, got, newerThan)
		}
	}
}
