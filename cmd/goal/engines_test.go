package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"goal/engines/mockmodel"
)

// runScripts runs a directory under testdata/script with more variables, given as NAME=VALUE.
func runScripts(t *testing.T, dir string, variables ...string) {
	t.Helper()
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("../../testdata/script", dir), Cmds: commands, Condition: condition,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, variables...)
			return setup(env)
		},
	})
}

// TestAgents runs the same scripts on each real agent, which they know as $AGENT.
func TestAgents(t *testing.T) {
	t.Parallel()
	// An agent that runs go test would otherwise compile the standard library.
	cache, err := exec.CommandContext(t.Context(), "go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	for agent, dir := range map[string]string{
		"claude": "each", "codex": "each", "copilot": "acp", "gemini": "acp", "opencode": "acp", "qwen": "acp",
	} {
		t.Run(agent, func(t *testing.T) {
			t.Parallel()
			mockmodel.Need(t, agent)
			runScripts(t, "agents/"+dir, "AGENT="+agent, "GOCACHE="+strings.TrimSpace(string(cache)))
		})
	}
}

// TestExampleEngine builds an engine in its own module, and gives scripts its path as $EXAMPLE.
func TestExampleEngine(t *testing.T) {
	t.Parallel()
	program := filepath.Join(t.TempDir(), "goal-engine-example")
	build := exec.CommandContext(t.Context(), "go", "build", "-o", program, ".")
	build.Dir, build.Stderr = "../../testdata/engine-example", os.Stderr
	if err := build.Run(); err != nil {
		t.Fatal(err)
	}
	runScripts(t, "engines/example", "EXAMPLE="+program)
}

// TestLargeInputs gives scripts the most memory that the runner may have had as $MOST_KB.
func TestLargeInputs(t *testing.T) {
	t.Parallel()
	most := "100000"
	if build, _ := debug.ReadBuildInfo(); slices.Contains(build.Settings, debug.BuildSetting{
		Key: "-race", Value: "true",
	}) {
		most = "650000" // The race detector shadows every byte several times over.
	}
	runScripts(t, "engines/large", "MOST_KB="+most)
}
