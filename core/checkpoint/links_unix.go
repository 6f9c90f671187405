//go:build unix

package checkpoint

import "syscall"

// hasOtherName reports whether a file has a hard link beside this one.
func hasOtherName(file string) bool {
	var info syscall.Stat_t
	return syscall.Lstat(file, &info) == nil && info.Nlink > 1
}
