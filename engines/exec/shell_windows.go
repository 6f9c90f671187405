package exec

import (
	"os"
	"os/exec"
	"syscall"

	"goal/plugins"
)

// shellCommand hands cmd.exe its script as it is: it does not read Go's quoting.
func shellCommand(script string) *exec.Cmd {
	cmd := exec.Command(plugins.Shell(script)[0])
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd /S /C "` + script + `"`}
	return cmd
}

// endGroup ends the shell. The runner's sweep ends what that leaves.
func endGroup(leader *os.Process) { _ = leader.Kill() }
