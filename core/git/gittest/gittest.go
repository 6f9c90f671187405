// Package gittest makes repositories for tests, which drive them through the shell.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Sandbox is an empty directory for a repository, with a home of its own beside it.
type Sandbox struct {
	// Work holds Dir and the home, and is $WORK to every script.
	Work, Dir string
	Env       []string

	t *testing.T
}

// Isolate keeps the git settings and personal defaults of whoever runs the tests from them. Call it from TestMain.
func Isolate() {
	nowhere := filepath.Join(os.TempDir(), "goal-no-home")
	for _, variable := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} {
		_ = os.Setenv(variable, nowhere)
	}
	_ = os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	_ = os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
}

// New makes a sandbox, and marks the test as parallel.
func New(t *testing.T) *Sandbox {
	t.Helper()
	t.Parallel()
	work := t.TempDir()
	s := &Sandbox{Work: work, Dir: work, t: t, Env: []string{
		"PATH=" + os.Getenv("PATH"),
		"WORK=" + work,
		"HOME=" + work,
		"TMPDIR=" + work,
		"XDG_CONFIG_HOME=" + filepath.Join(work, ".config"),
		"GIT_CONFIG_NOSYSTEM=1",
		"GORACE=atexit_sleep_ms=0",
	}}
	const settings = `[user]\nname = Test User\nemail = user@example.com\n[init]\ndefaultBranch = main\n`
	s.Sh("mkdir repo; printf '" + settings + "' > .gitconfig")
	s.Dir = filepath.Join(work, "repo")
	return s
}

// Command prepares a script that stops at its first failure.
func (s *Sandbox) Command(script string) *exec.Cmd {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = s.Dir, s.Env
	return cmd
}

// Sh runs a script that must succeed, and returns its standard output, trimmed.
func (s *Sandbox) Sh(script string) string {
	s.t.Helper()
	var stderr strings.Builder
	cmd := s.Command(script)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("%s\n%v\n%s%s", script, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// Want checks what a script prints.
func (s *Sandbox) Want(script, want string) {
	s.t.Helper()
	if got := s.Sh(script); got != want {
		s.t.Errorf("%s\ngot:\n%s\nwant:\n%s", script, got, want)
	}
}

// Needs skips the test unless a script succeeds. Where every tool is required, it fails it.
func (s *Sandbox) Needs(script string) {
	s.t.Helper()
	if out, err := s.Command(script).CombinedOutput(); err != nil && os.Getenv("GOAL_TEST_AGENTS") == "required" {
		s.t.Fatalf("%s is required here: %s", script, out)
	} else if err != nil {
		s.t.Skipf("needs %s", script)
	}
}

// HasMonitor is a script that succeeds if git has a file system monitor.
const HasMonitor = `git version --build-options | grep -q fsmonitor--daemon`

// Reftable is a script that succeeds if git can make such repositories.
const Reftable = `git init -q --ref-format=reftable "$WORK/probe"`
