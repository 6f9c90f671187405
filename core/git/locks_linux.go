package git

import (
	"os"

	"golang.org/x/sys/unix"
)

// isEmptyAndClosed reports whether a file is empty, and no process has it open to write. Only then does
// the kernel grant a read lease, and it knows of the processes in other containers too.
func isEmptyAndClosed(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	if _, err := unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK); err != nil {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Size() == 0
}
