package proc_test

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"goal/core/proc"
)

// These tests need no POSIX shell, and so run on every system.

func self(role string) *exec.Cmd {
	path, _ := os.Executable() // Starting it reports the failure.
	return exec.Command(path, role, "-", "-")
}

func record(name string, pid int) error { return os.WriteFile(name, []byte(strconv.Itoa(pid)), 0o600) }

// actAsAgent runs a command in a session of its own, as agents do, and stays.
func actAsAgent(proc.Scope, string) error {
	shell := self("shell")
	proc.Detach(shell)
	if err := shell.Run(); err != nil {
		return err
	}
	if err := record("agent", os.Getpid()); err != nil {
		return err
	}
	return idle(proc.Scope{}, "")
}

func idle(proc.Scope, string) error {
	time.Sleep(10 * time.Minute)
	return errors.New("nothing ended this process")
}

// actAsShell leaves a job behind, whose mark cannot be read.
func actAsShell(proc.Scope, string) error {
	job := self("idle")
	if runtime.GOOS != "windows" {
		job = exec.Command("sleep", "600")
		job.Env = []string{}
	}
	if err := job.Start(); err != nil {
		return err
	}
	return record("job", job.Process.Pid)
}

func TestTheSystemsShellGetsTheScriptWhole(t *testing.T) {
	t.Parallel()
	got := run(t, proc.Command{Script: `echo "a | b"&& exit 3`})
	if got.ExitCode != 3 || !strings.Contains(got.Output, "a | b") || strings.Contains(got.Output, `\`) {
		t.Errorf("got %+v", got)
	}
}

func TestSweepEndsAJobInAnotherSession(t *testing.T) {
	t.Parallel()
	cmd := self("agent")
	cmd.Dir = t.TempDir()
	guarded, err := newScope(t).Guard(t.Context(), cmd)
	must(t, err)
	must(t, guarded.Cmd.Start())
	agent := pidIn(t, cmd.Dir, "agent")
	must(t, guarded.Sweep())
	wantGone(t, cmd.Dir, "job")
	if !proc.Alive(agent) {
		t.Error("the sweep killed the agent")
	}
	must(t, guarded.End())
	_ = guarded.Cmd.Wait() // Its command was killed.
	wantGone(t, cmd.Dir, "agent")
}

func TestAKilledRunnerTakesItsAgentAndJobs(t *testing.T) {
	t.Parallel()
	scope := newScope(t)
	runner := startRunner(t, "guard", scope, "agent")
	agent, job := pidIn(t, runner.Dir, "agent"), pidIn(t, runner.Dir, "job")
	if !proc.Outlived(scope.Marker) {
		t.Error("the run's processes do not carry its mark")
	}
	must(t, proc.Kill(runner.Process.Pid))
	eventually(t, "all have gone", func() bool {
		return !proc.Alive(agent) && !proc.Alive(job) && !proc.Outlived(scope.Marker)
	})
}
