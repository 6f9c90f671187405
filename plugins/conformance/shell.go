package conformance

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"goal/plugins"
)

// ShellAgent is a scripted agent for engines that start a program each turn with
// the prompt on stdin. Its methods fit the fields of [Subject].
type ShellAgent struct {
	// Path is a script to run with sh.
	Path string
	// reportCommand delivers the report that arrives on its stdin.
	reportCommand string
}

// NewShellAgent makes an agent that pipes its report, as one line of JSON, to
// the shell command reportCommand.
func NewShellAgent(t *testing.T, reportCommand string) ShellAgent {
	t.Helper()
	agent := ShellAgent{Path: filepath.Join(t.TempDir(), "agent"), reportCommand: reportCommand}
	agent.Script(t, Action{})
	return agent
}

// Script rewrites the script to carry out action.
func (a ShellAgent) Script(t *testing.T, action Action) {
	t.Helper()
	lines := []string{`cat > "$0.prompt"`}
	if action.Write != "" {
		lines = append(lines, "printf %s "+plugins.Quote(action.Content)+" > "+plugins.Quote(action.Write))
	}
	if action.Linger {
		lines = append(lines, "sleep 1")
	}
	if action.Hang {
		lines = append(lines, "exec sleep 600")
	}
	if action.Report == nil {
		lines = append(lines, `printf '%s\n' `+plugins.Quote(action.Say))
	} else {
		report, _ := json.Marshal(action.Report) // Strings and numbers always encode.
		lines = append(lines, `printf '%s\n' `+plugins.Quote(string(report))+" | "+a.reportCommand)
	}
	if err := os.WriteFile(a.Path, []byte(strings.Join(lines, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
}

// Heard returns the latest prompt.
func (a ShellAgent) Heard(t *testing.T) string {
	t.Helper()
	prompt, err := os.ReadFile(a.Path + ".prompt")
	if err != nil {
		t.Fatal(err)
	}
	return string(prompt)
}
