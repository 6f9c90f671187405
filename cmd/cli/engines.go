package cli

import (
	"fmt"
	"os"
	"slices"

	"goal/engines/acp"
	"goal/engines/claude"
	"goal/engines/codex"
	"goal/engines/demo"
	"goal/engines/exec"
	"goal/plugins"
)

// This is the one file that links engines into the binary. They still run as
// plugin processes, through the same contract as any other.

// demoEngine is the scripted agent, which only goal demo offers.
const demoEngine = "demo"

func builtinEngines() []string {
	return append([]string{"claude", "codex", "exec", "acp"}, acp.Presets()...)
}

func serveEngine(name string) int {
	switch {
	case name == "claude":
		plugins.Serve(claude.New())
	case name == "codex":
		plugins.Serve(codex.New())
	case name == "exec":
		plugins.Serve(exec.New())
	case name == "acp":
		plugins.Serve(acp.New(""))
	case slices.Contains(acp.Presets(), name):
		plugins.Serve(acp.New(name))
	case name == demoEngine:
		plugins.Serve(demo.New())
	default:
		fmt.Fprintf(os.Stderr, "goal has no engine %q built in\n", name)
		return 2
	}
	return 0
}
