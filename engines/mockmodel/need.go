package mockmodel

import (
	"os"
	"os/exec"
	"testing"
)

// Need skips a test when the agent's CLI is not on PATH. With
// GOAL_TEST_AGENTS=required it fails instead, so that CI cannot pass by skipping.
func Need(t testing.TB, agent string) {
	t.Helper()
	_, err := exec.LookPath(agent)
	switch {
	case err == nil:
	case os.Getenv("GOAL_TEST_AGENTS") == "required":
		t.Fatalf("GOAL_TEST_AGENTS=required, but %s is not installed: %v", agent, err)
	default:
		t.Skipf("%s is not on PATH", agent)
	}
}
