//go:build unix

package conformance_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"goal/plugins"
	"goal/plugins/conformance"
)

func TestExampleEngineInItsOwnModule(t *testing.T) {
	program := filepath.Join(t.TempDir(), "goal-engine-example")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", program, ".")
	build.Dir = "../../testdata/engine-example"
	build.Env = append(build.Environ(), "GOFLAGS=", "GOWORK=")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("build the example: %v\n%s", err, output)
	}
	agent := conformance.NewShellAgent(t, "cat")
	conformance.Run(t, conformance.Subject{
		Command:  func(*testing.T) *exec.Cmd { return exec.Command(program) },
		Settings: plugins.Settings{Command: "sh", Args: []string{agent.Path}},
		Script:   agent.Script,
		Heard:    agent.Heard,
	})
}
