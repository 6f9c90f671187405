package proc

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// signalOnParentDeath has no counterpart on macOS, where Reap ends such a process.
func signalOnParentDeath(*exec.Cmd, syscall.Signal) {}

// adoptOrphans has no counterpart on macOS, where launchd adopts them all.
func adoptOrphans(string) error { return nil }

// adopted picks the guard's own among the children of launchd.
func adopted(p process, mark string) bool {
	if p.parent != 1 {
		return false
	}
	session, _ := unix.Getsid(p.pid)
	return session == os.Getpid() || carries(p.pid, mark)
}

func processes() ([]process, error) {
	all, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	var table []process
	for i := range all {
		if p, alive := describe(&all[i]); alive {
			table = append(table, p)
		}
	}
	return table, err
}

func inspect(pid int) (p process, alive bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return process{}, false
	}
	return describe(info)
}

func describe(info *unix.KinfoProc) (p process, alive bool) {
	const zombie = 5
	id := identity{int(info.Proc.P_pid), info.Proc.P_starttime.Nano()}
	return process{id, int(info.Eproc.Ppid), unix.ByteSliceToString(info.Proc.P_comm[:])}, info.Proc.P_stat != zombie
}

func carries(pid int, mark string) bool { return slices.Contains(launchStrings(pid), mark) }

func isGuard(pid int) bool {
	launch := launchStrings(pid)
	return len(launch) > 2 && launch[2] == GuardCommand
}

// launchStrings is a process's executable, then its arguments and environment.
func launchStrings(pid int) []string {
	const countSize = 4
	raw, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil || len(raw) < countSize {
		return nil
	}
	return strings.FieldsFunc(string(raw[countSize:]), func(r rune) bool { return r == 0 })
}
