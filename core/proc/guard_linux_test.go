package proc_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"goal/core/proc"
)

// Scripts that record their pid in a file of the same name.
const (
	// escapee has no parent, its own session and no environment, and ignores SIGTERM.
	escapee = `(env -i setsid sh -c 'trap "" TERM; echo $$ > escapee; exec sleep 600' &)
		until [ -s escapee ]; do sleep 0.01; done; `
	stay = `echo $PPID > guard; echo $$ > shell; exec sleep 600`
)

func TestRunLeavesNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if got := run(t, proc.Command{Script: escapee, Dir: dir}); got.ExitCode != 0 {
		t.Errorf("got %+v", got)
	}
	wantGone(t, dir, "escapee")
}

func TestCancelledRunLeavesNothing(t *testing.T) {
	t.Parallel()
	for name, signal := range map[string]syscall.Signal{"running guard": 0, "stopped guard": syscall.SIGSTOP} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scope, dir, ended := newScope(t), t.TempDir(), make(chan error)
			ctx, cancel := context.WithCancel(t.Context())
			go func() {
				_, err := scope.Run(ctx, proc.Command{Script: escapee + stay, Dir: dir})
				ended <- err
			}()
			pidIn(t, dir, "shell")
			must(t, syscall.Kill(pidIn(t, dir, "guard"), signal))
			cancel()
			if err := <-ended; !errors.Is(err, context.Canceled) {
				t.Errorf("got %v", err)
			}
			wantGone(t, dir, "escapee", "shell", "guard")
		})
	}
}

func TestRunClearsUpAfterAKilledGuard(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	got := run(t, proc.Command{Script: `setsid sleep 600 >&- 2>&- & echo $! > child; kill -9 $PPID; wait`, Dir: dir})
	if got.ExitCode == 0 {
		t.Errorf("got %+v", got)
	}
	wantGone(t, dir, "child")
}

func TestNothingOutlivesAKilledRunner(t *testing.T) {
	t.Parallel()
	runner := startRunner(t, "run", newScope(t), escapee+stay)
	pidIn(t, runner.Dir, "shell")
	guard := pidIn(t, runner.Dir, "guard")
	must(t, syscall.Kill(-runner.Process.Pid, syscall.SIGKILL))
	eventually(t, "the guard has gone", func() bool { return !proc.Alive(guard) })
	wantGone(t, runner.Dir, "escapee", "shell")
}

func TestReapWaitsForTheGuardsOfAKilledRunner(t *testing.T) {
	t.Parallel()
	scope := newScope(t)
	runner := startRunner(t, "run", scope, escapee+stay)
	pidIn(t, runner.Dir, "shell")
	must(t, proc.Kill(runner.Process.Pid))
	must(t, proc.Reap(scope.Marker))
	wantGone(t, runner.Dir, "escapee", "shell", "guard")
}

func TestReapFindsWhatAKilledGuardLeft(t *testing.T) {
	t.Parallel()
	scope := newScope(t)
	runner := startRunner(t, "run", scope,
		`setsid sh -c 'env -i sleep 600 & echo $! > unmarked; echo $$ > marked; wait' & `+stay)
	bystander := startRunner(t, "run", newScope(t), stay)
	pidIn(t, runner.Dir, "marked")
	spared, guard := pidIn(t, bystander.Dir, "shell"), pidIn(t, runner.Dir, "guard")
	must(t, syscall.Kill(guard, syscall.SIGSTOP))
	must(t, errors.Join(proc.Kill(runner.Process.Pid), proc.Kill(guard)))
	must(t, proc.Reap(scope.Marker))
	wantGone(t, runner.Dir, "marked", "unmarked", "shell")
	if !proc.Alive(spared) {
		t.Error("another run's process was killed")
	}
}

func TestReapSparesAMarkedCaller(t *testing.T) {
	t.Parallel()
	scope := newScope(t)
	outcome, err := scope.Run(t.Context(), proc.Command{
		Script: `"$SELF" reap ` + scope.Marker + ` - && echo spared`, Env: []string{"SELF=" + os.Args[0]},
	})
	if err != nil || outcome.Output != "spared\n" {
		t.Errorf("got %+v, %v", outcome, err)
	}
}

func TestGitReleasesItsLocks(t *testing.T) {
	t.Parallel()
	// git holds index.lock while the editor runs.
	const commit = `export HOME=$PWD GIT_CONFIG_NOSYSTEM=1 GIT_EDITOR='echo $PPID > git; sleep 600; :'
		git init -q; touch file; git add file; exec git -c user.name=a -c user.email=a@example.com commit -a`
	for _, role := range []string{"run", "tie"} {
		t.Run(role, func(t *testing.T) {
			t.Parallel()
			runner := startRunner(t, role, newScope(t), commit)
			git, lock := pidIn(t, runner.Dir, "git"), filepath.Join(runner.Dir, ".git", "index.lock")
			_, err := os.Stat(lock)
			must(t, errors.Join(err, proc.Kill(runner.Process.Pid)))
			eventually(t, "git has gone", func() bool { return !proc.Alive(git) })
			if _, err := os.Stat(lock); err == nil {
				t.Error("index.lock is still there")
			}
		})
	}
}

func TestSweepEndsOnlyOrphans(t *testing.T) {
	t.Parallel()
	cmd := exec.Command("sh", "-c", escapee+"sleep 600 & echo $! > attached; "+stay)
	cmd.Dir = t.TempDir()
	guarded, err := newScope(t).Guard(t.Context(), cmd)
	must(t, err)
	must(t, guarded.Cmd.Start())
	shell := pidIn(t, cmd.Dir, "shell")
	must(t, guarded.Sweep())
	wantGone(t, cmd.Dir, "escapee")
	must(t, guarded.Sweep())
	if !proc.Alive(shell) || !proc.Alive(pidIn(t, cmd.Dir, "attached")) {
		t.Error("the sweep killed the command or its child")
	}
	must(t, guarded.End())
	wantGone(t, cmd.Dir, "shell", "attached")
	_ = guarded.Cmd.Wait()
	must(t, guarded.Sweep())
}

func TestGuardOutrunsAForkingCommand(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	run(t, proc.Command{Dir: dir, Script: `touch pids
		(for i in $(seq 300); do (env -i setsid sleep 600 & echo $! >> pids); done) &
		until [ $(wc -l < pids) -ge 20 ]; do :; done`})
	pids, err := os.ReadFile(filepath.Join(dir, "pids"))
	must(t, err)
	for field := range strings.FieldsSeq(string(pids)) {
		if pid, _ := strconv.Atoi(field); proc.Alive(pid) {
			t.Errorf("process %d is alive", pid)
			must(t, proc.Kill(pid))
		}
	}
}

func stopped(pid int) bool {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	return strings.Contains(string(stat), ") T ")
}

func TestCommandsWaitForASuspendedRunner(t *testing.T) {
	t.Parallel()
	runner := startRunner(t, "hurry", newScope(t), escapee+`echo $$ > shell; until [ -e finish ]; do sleep 0.01; done`)
	shell, orphan := pidIn(t, runner.Dir, "shell"), pidIn(t, runner.Dir, "escapee")
	must(t, runner.Process.Signal(syscall.SIGSTOP))
	eventually(t, "the orphan is frozen", func() bool { return stopped(orphan) })
	time.Sleep(hurry) // The suspension outlasts the command's timeout.
	must(t, os.WriteFile(filepath.Join(runner.Dir, "finish"), nil, 0o600))
	time.Sleep(100 * time.Millisecond)
	if !proc.Alive(shell) {
		t.Error("the command worked on")
	}
	must(t, runner.Process.Signal(syscall.SIGCONT))
	must(t, runner.Wait())
}

func TestNothingOutlivesARunnerKilledWhileSuspended(t *testing.T) {
	t.Parallel()
	runner := startRunner(t, "run", newScope(t), escapee+stay)
	shell, guard := pidIn(t, runner.Dir, "shell"), pidIn(t, runner.Dir, "guard")
	must(t, runner.Process.Signal(syscall.SIGSTOP))
	eventually(t, "the command is frozen", func() bool { return stopped(shell) })
	must(t, runner.Process.Kill())
	eventually(t, "the guard has gone", func() bool { return !proc.Alive(guard) })
	wantGone(t, runner.Dir, "escapee", "shell")
}
