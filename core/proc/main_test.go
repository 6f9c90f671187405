package proc_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"goal/core/proc"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == proc.GuardCommand {
		os.Exit(proc.Guard(os.Args[2:]))
	}
	if len(os.Args) > 1 && roles[os.Args[1]] != nil {
		if err := roles[os.Args[1]](proc.Scope{Marker: os.Args[2]}, os.Args[3]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	// A program built with -race would otherwise sleep for a second as it exits.
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0")
	m.Run()
}

const hurry = 3 * time.Second

// roles are what the test binary can be started as, with a marker and a script.
var roles = map[string]func(proc.Scope, string) error{
	"run": func(scope proc.Scope, script string) error {
		_, err := scope.Run(context.Background(), proc.Command{Script: script})
		return err
	},
	"hurry": func(scope proc.Scope, script string) error {
		outcome, err := scope.Run(context.Background(), proc.Command{Script: script, Timeout: hurry})
		if outcome.TimedOut {
			return context.DeadlineExceeded
		}
		return err
	},
	"tie": func(scope proc.Scope, script string) error {
		cmd := exec.Command("sh", "-c", script)
		scope.Tie(cmd)
		return cmd.Run()
	},
	"guard": func(scope proc.Scope, role string) error {
		guarded, err := scope.Guard(context.Background(), self(role))
		if err != nil {
			return err
		}
		return guarded.Cmd.Run()
	},
	"agent": actAsAgent,
	"shell": actAsShell,
	"idle":  idle,
	"reap":  func(scope proc.Scope, _ string) error { return proc.Reap(scope.Marker) },
}

func newScope(t *testing.T) proc.Scope {
	t.Helper()
	scope := proc.Scope{Marker: rand.Text()}
	t.Cleanup(func() { must(t, proc.Reap(scope.Marker)) })
	return scope
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, command proc.Command) proc.Outcome {
	t.Helper()
	outcome, err := newScope(t).Run(t.Context(), command)
	must(t, err)
	return outcome
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Since(start) > 30*time.Second {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func pidIn(t *testing.T, dir, name string) (pid int) {
	t.Helper()
	eventually(t, name+" has started", func() bool {
		text, _ := os.ReadFile(filepath.Join(dir, name))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid > 0
	})
	return pid
}

func wantGone(t *testing.T, dir string, names ...string) {
	t.Helper()
	for _, name := range names {
		if pid := pidIn(t, dir, name); proc.Alive(pid) && !isExiting(pid) {
			t.Errorf("%s is alive", name)
			must(t, proc.Kill(pid))
		}
	}
}

// isExiting reports a process that has given up its memory. It can do nothing more, and shows no marker.
func isExiting(pid int) bool {
	command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)) // It may have gone since.
	return runtime.GOOS == "linux" && len(command) == 0
}

// startRunner starts another process in one of the roles, in a new directory.
func startRunner(t *testing.T, role string, scope proc.Scope, script string) *exec.Cmd {
	t.Helper()
	cmd, err := proc.Self(role, scope.Marker, script)
	must(t, err)
	cmd.Dir = t.TempDir()
	proc.Detach(cmd)
	must(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	return cmd
}
