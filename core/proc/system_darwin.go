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

// descendants are those of this process, when it is a guard.
var descendants lineage

// adoptOrphans can only keep track of them, since launchd adopts them all.
func adoptOrphans(string) error {
	forks, err := unix.Kqueue()
	if err != nil {
		return err
	}
	go follow(forks)
	return nil
}

// follow looks at the processes whenever one in the guard's session forks. That
// is how an agent starts a shell, which may be gone within milliseconds.
func follow(forks int) {
	patience := unix.NsecToTimespec(int64(suspendLook))
	for events := make([]unix.Kevent_t, 64); ; {
		table, _ := processes() // The next look tries again.
		for _, p := range descendants.update(table, os.Getpid()) {
			if p.session == os.Getpid() {
				watch := unix.Kevent_t{Fflags: unix.NOTE_FORK}
				unix.SetKevent(&watch, p.pid, unix.EVFILT_PROC, unix.EV_ADD|unix.EV_CLEAR)
				_, _ = unix.Kevent(forks, []unix.Kevent_t{watch}, nil, nil) // It may have gone.
			}
		}
		_, _ = unix.Kevent(forks, nil, events, &patience) // Any return calls for a look.
	}
}

// adopted picks the guard's own among the children of launchd.
func adopted(p process, mark string) bool {
	return p.parent == 1 && (p.session == os.Getpid() || descendants.began(p.session) || carries(p.pid, mark))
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
	const stopped, zombie = 4, 5
	pid := int(info.Proc.P_pid)
	session, _ := unix.Getsid(pid) // One that has just gone is in none.
	return process{
		identity: identity{pid, info.Proc.P_starttime.Nano()},
		parent:   int(info.Eproc.Ppid),
		name:     unix.ByteSliceToString(info.Proc.P_comm[:]),
		session:  session,
		stopped:  info.Proc.P_stat == stopped,
	}, info.Proc.P_stat != zombie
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
