package agentio_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"goal/engines/internal/agentio"
)

const echoVariable = "GOAL_TEST_ECHO"

// TestMain lets the test binary stand in for node or an agent, which prints its arguments.
func TestMain(m *testing.M) {
	if os.Getenv(echoVariable) == "" {
		m.Run()
		return
	}
	_ = json.NewEncoder(os.Stdout).Encode(os.Args[1:])
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestArgumentsSurviveAShim(t *testing.T) {
	self, err := os.Executable()
	must(t, err)
	program, err := os.ReadFile(self)
	must(t, err)
	dir := filepath.Join(t.TempDir(), "with space")
	must(t, os.MkdirAll(filepath.Join(dir, "node_modules"), 0o700))
	for _, name := range []string{"node.exe", "node_modules/agent.exe"} {
		must(t, os.WriteFile(filepath.Join(dir, name), program, 0o700))
	}
	script := filepath.Join(dir, "node_modules", "cli.js")
	args := []string{"--settings", "{\"a\": \"^b|c & %PATH%\",\n\"d\\\"\": \"<e>\"}", ""}
	start := func(call string) (*agentio.Process, error) {
		shim := filepath.Join(dir, "agent.cmd")
		must(t, os.WriteFile(shim, []byte("@ECHO off\r\nSET dp0=%~dp0\r\n"+call+"\r\n"), 0o700))
		cmd := exec.Command(shim, args...)
		cmd.Env = append(cmd.Environ(), echoVariable+"=1")
		return agentio.Start(cmd)
	}
	for call, before := range map[string][]string{
		`"%dp0%\node_modules\agent.exe"   %*`:                         nil,
		`title %COMSPEC% & "%_prog%"  "%dp0%\node_modules\cli.js" %*`: {script},
		`"%_prog%" --no-warnings "%dp0%\node_modules\cli.js" %*`:      {"--no-warnings", script},
		`  node  "%~dp0\node_modules\cli.js" %*`:                      {script},
	} {
		process, err := start(call)
		must(t, err)
		var got []string
		must(t, json.Unmarshal(<-process.Lines, &got))
		process.Stop(os.Kill)
		if want := slices.Concat(before, args); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", call, got, want)
		}
	}
	if _, err := start(`agent.exe %*`); err == nil || !strings.Contains(err.Error(), "set the engine's command") {
		t.Errorf("another batch file gave %v", err)
	}
}
