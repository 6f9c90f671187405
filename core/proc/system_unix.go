//go:build unix

package proc

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// Detach sets cmd up to survive its parent and its terminal.
func Detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// Alive reports whether a process exists and has not exited.
func Alive(pid int) bool {
	_, alive := inspect(pid)
	return pid > 0 && alive
}

func suspended(pid int) bool {
	p, _ := inspect(pid)
	return p.stopped
}

// prepareWard gives the command its own group, so that a script's "kill 0"
// misses the guard.
func prepareWard(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	signalOnParentDeath(cmd, syscall.SIGKILL)
}

// bequeath passes files to cmd and returns the numbers that it knows them by.
func bequeath(cmd *exec.Cmd, files []*os.File) []string {
	const firstExtra = 3
	cmd.ExtraFiles = files
	var numbers []string
	for i := range files {
		numbers = append(numbers, strconv.Itoa(firstExtra+i))
	}
	return numbers
}

func keepFromChildren(descriptor uintptr) { syscall.CloseOnExec(int(descriptor)) }

// waitFor returns the status of cmd, collecting adopted children on the way.
func waitFor(cmd *exec.Cmd) int {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case err == syscall.ECHILD:
			return 1
		case pid != cmd.Process.Pid:
		case status.Signaled():
			return 128 + int(status.Signal())
		default:
			return status.ExitStatus()
		}
	}
}

func send(pid int, what order) error {
	switch what {
	case freeze:
		return syscall.Kill(pid, syscall.SIGSTOP)
	case thaw:
		return syscall.Kill(pid, syscall.SIGCONT)
	case terminate:
		_ = syscall.Kill(pid, syscall.SIGCONT) // A stopped process would not see SIGTERM.
		return syscall.Kill(pid, syscall.SIGTERM)
	default:
		return syscall.Kill(pid, syscall.SIGKILL)
	}
}
