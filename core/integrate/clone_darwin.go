package integrate

import (
	"io/fs"

	"golang.org/x/sys/unix"
)

// cloneFile shares the file's blocks, unless it lies on another volume.
func cloneFile(from, to string, info fs.FileInfo) error {
	if unix.Clonefile(from, to, unix.CLONE_NOFOLLOW) == nil {
		return nil
	}
	return copyFile(from, to, info)
}
