package proc

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Only init can keep the main goroutine on the main thread, which hasOrphans needs.
func init() {
	if len(os.Args) > 1 && os.Args[1] == GuardCommand {
		runtime.LockOSThread()
	}
}

func ownImage(string) string { return "/proc/self/exe" }

func signalOnParentDeath(cmd *exec.Cmd, signal syscall.Signal) { cmd.SysProcAttr.Pdeathsig = signal }

func adoptOrphans(string) error {
	if unix.Gettid() != os.Getpid() {
		return errors.New("not on the main thread")
	}
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

func adopted(p process, _ string) bool { return p.parent == os.Getpid() }

// hasOrphans costs one system call and cannot miss a process that keeps changing
// its pid. The kernel gives orphans to a subreaper's main thread, and the ward
// was started by another, so this thread's children are exactly the orphans.
func (*ward) hasOrphans() bool {
	for {
		pid, err := unix.Wait4(-1, nil, unix.WNOHANG|unix.WNOTHREAD, nil)
		if pid <= 0 {
			return err != unix.ECHILD
		}
	}
}

func processes() ([]process, error) {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	var table []process
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			if p, alive := inspect(pid); alive {
				table = append(table, p)
			}
		}
	}
	return table, err
}

// inspect reads /proc/PID/stat, as proc_pid_stat(5) describes it.
func inspect(pid int) (p process, alive bool) {
	// Positions among the fields that follow the name.
	const state, parent, flags, threads, birth = 0, 1, 6, 17, 19
	const kernelThread = 0x00200000
	stat := procFile(pid, "stat")
	open, shut := bytes.IndexByte(stat, '('), bytes.LastIndexByte(stat, ')')
	fields := strings.Fields(string(stat[shut+1:]))
	if open < 0 || shut < open || len(fields) <= birth {
		return process{}, false
	}
	number := func(field int) int64 {
		n, _ := strconv.ParseInt(fields[field], 10, 64) // The kernel wrote it.
		return n
	}
	// A process whose main thread has exited shows as a zombie while others run.
	exited := strings.ContainsAny(fields[state], "ZX") && number(threads) <= 1
	p = process{
		identity: identity{pid, number(birth)},
		parent:   int(number(parent)),
		name:     string(stat[open+1 : shut]),
		stopped:  fields[state] == "T",
	}
	return p, !exited && number(flags)&kernelThread == 0
}

func carries(pid int, mark string) bool {
	return slices.Contains(strings.Split(string(procFile(pid, "environ")), "\x00"), mark)
}

func isGuard(pid int) bool {
	_, args, _ := bytes.Cut(procFile(pid, "cmdline"), []byte{0})
	return bytes.HasPrefix(args, []byte(GuardCommand+"\x00"))
}

// procFile is empty for a process that has gone or is not the user's to see.
func procFile(pid int, name string) []byte {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + name)
	return data
}
