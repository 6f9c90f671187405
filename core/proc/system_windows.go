package proc

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"

	"goal/plugins"
)

// Detach sets cmd up to survive its parent and its terminal.
func Detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}

// Alive reports whether a process exists and has not exited.
func Alive(pid int) bool {
	handle, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return errors.Is(err, os.ErrPermission)
	}
	defer windows.CloseHandle(handle)
	event, _ := windows.WaitForSingleObject(handle, 0)
	return event == uint32(windows.WAIT_TIMEOUT)
}

// suspended is false, since a console has no job control.
func suspended(int) bool { return false }

// signalOnParentDeath has no counterpart on Windows, where Reap ends such a process.
func signalOnParentDeath(*exec.Cmd, syscall.Signal) {}

// prepareWard hands cmd.exe its script as it is: it does not read Go's quoting.
func prepareWard(cmd *exec.Cmd) {
	if script := cmd.Args[len(cmd.Args)-1]; slices.Equal(cmd.Args, plugins.Shell(script)) {
		cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd /S /C "` + script + `"`}
	}
}

// bequeath passes files to cmd and returns the numbers that it knows them by.
func bequeath(cmd *exec.Cmd, files []*os.File) []string {
	var numbers []string
	for _, file := range files {
		cmd.SysProcAttr.AdditionalInheritedHandles = append(cmd.SysProcAttr.AdditionalInheritedHandles,
			syscall.Handle(file.Fd()))
		numbers = append(numbers, strconv.FormatUint(uint64(file.Fd()), 10))
	}
	return numbers
}

func keepFromChildren(descriptor uintptr) { syscall.CloseOnExec(syscall.Handle(descriptor)) }

func waitFor(cmd *exec.Cmd) int {
	_ = cmd.Wait() // The state holds the status.
	return cmd.ProcessState.ExitCode()
}

// send can only kill.
func send(pid int, what order) error {
	if what != kill {
		return nil
	}
	handle, err := windows.OpenProcess(windows.PROCESS_TERMINATE, false, uint32(pid))
	if err != nil {
		return err
	}
	defer windows.CloseHandle(handle)
	_ = windows.TerminateProcess(handle, 1) // Refused only for a process that is already exiting.
	return nil
}

// isGuard spares none: a guard's death closes its job, which kills the rest.
func isGuard(int) bool { return false }

// adoptOrphans joins a job for each mark, since one process cannot read
// another's environment. The guard's own job is innermost and dies with it.
func adoptOrphans(own string) error {
	for _, entry := range os.Environ() {
		if strings.HasPrefix(entry, markPrefix) && entry != own {
			if _, err := join(entry); err != nil {
				return err
			}
		}
	}
	job, err := join(own)
	if err != nil {
		return err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return err
}

func join(mark string) (windows.Handle, error) {
	job, err := openJob(mark)
	if err != nil {
		return 0, err
	}
	return job, windows.AssignProcessToJobObject(job, windows.CurrentProcess())
}

// openJob opens the job named mark, creating it if need be.
func openJob(mark string) (windows.Handle, error) {
	return windows.CreateJobObject(nil, windows.StringToUTF16Ptr(mark))
}

// members is JOBOBJECT_BASIC_PROCESS_ID_LIST. A longer list is cut, and its rest shows as the first are ended.
type members struct {
	_, listed uint32
	pids      [1024]uintptr
}

func carries(pid int, mark string) bool {
	job, err := openJob(mark)
	if err != nil {
		return false
	}
	defer windows.CloseHandle(job)
	// Pinned, it stays in place while the system writes to it.
	list := new(members)
	var pinned runtime.Pinner
	pinned.Pin(list)
	defer pinned.Unpin()
	_ = windows.QueryInformationJobObject(job, windows.JobObjectBasicProcessIdList,
		uintptr(unsafe.Pointer(list)), uint32(unsafe.Sizeof(*list)), nil) // A failure lists none.
	return slices.Contains(list.pids[:list.listed], uintptr(pid))
}

func adopted(p process, mark string) bool {
	return p.pid != os.Getpid() && carries(p.pid, mark) && !(Alive(p.parent) && carries(p.parent, mark))
}

func processes() ([]process, error) {
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPPROCESS, 0)
	if err != nil {
		return nil, err
	}
	defer windows.CloseHandle(snapshot)
	var table []process
	entry := windows.ProcessEntry32{Size: uint32(unsafe.Sizeof(windows.ProcessEntry32{}))}
	for err := windows.Process32First(snapshot, &entry); err == nil; err = windows.Process32Next(snapshot, &entry) {
		var created, exited, kernel, user windows.Filetime
		query(int(entry.ProcessID), func(handle windows.Handle) {
			if windows.GetProcessTimes(handle, &created, &exited, &kernel, &user) == nil {
				id := identity{int(entry.ProcessID), created.Nanoseconds()}
				name := windows.UTF16ToString(entry.ExeFile[:])
				table = append(table, process{identity: id, parent: int(entry.ParentProcessID), name: name})
			}
		})
	}
	return table, nil
}

// query calls ask with a handle on a process, if it is the user's to see.
func query(pid int, ask func(windows.Handle)) {
	if handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid)); err == nil {
		defer windows.CloseHandle(handle)
		ask(handle)
	}
}
