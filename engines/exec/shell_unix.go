//go:build unix

package exec

import (
	"os"
	"os/exec"
	"syscall"
	"time"

	"goal/plugins"
)

// termGrace lets a git that the command started remove its lock files.
const termGrace = 50 * time.Millisecond

func shellCommand(script string) *exec.Cmd {
	line := plugins.Shell(script)
	cmd := exec.Command(line[0], line[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd
}

func endGroup(leader *os.Process) {
	group := -leader.Pid
	err := syscall.Kill(group, syscall.SIGTERM)
	for start := time.Now(); err == nil; err = syscall.Kill(group, 0) {
		if time.Since(start) > termGrace {
			_ = syscall.Kill(group, syscall.SIGKILL) // The group may have just emptied.
			return
		}
		time.Sleep(time.Millisecond)
	}
}
