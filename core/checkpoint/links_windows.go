package checkpoint

import (
	"os"
	"syscall"
)

// hasOtherName reports whether a file has a hard link beside this one.
func hasOtherName(file string) bool {
	open, err := os.Open(file)
	if err != nil {
		return false
	}
	defer open.Close()
	var info syscall.ByHandleFileInformation
	return syscall.GetFileInformationByHandle(syscall.Handle(open.Fd()), &info) == nil && info.NumberOfLinks > 1
}
