package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// released is the program that .ci/tools builds from the commit that released format 1.
const released = "goal-3de4c69"

// TestReleasedState has a released goal leave its state, and this one carry on from it.
func TestReleasedState(t *testing.T) {
	t.Parallel()
	installed, err := condition("has:" + released)
	if err != nil {
		t.Fatalf("%s: %v", released, err)
	}
	if !installed {
		t.Skipf("needs %s on PATH; .ci/tools builds it", released)
	}
	testscript.Run(
		t,
		testscript.Params{Dir: "../../testdata/released", Cmds: commands, Setup: func(env *testscript.Env) error {
			env.Setenv("RELEASED", released)
			return setup(env)
		}},
	)
}
