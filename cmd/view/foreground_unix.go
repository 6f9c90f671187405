//go:build unix

package view

import (
	"os"

	"golang.org/x/sys/unix"
)

// inForeground reports whether the keys are ours. A background job that took them would be stopped.
func inForeground(tty *os.File) bool {
	group, err := unix.IoctlGetInt(int(tty.Fd()), unix.TIOCGPGRP)
	own, _ := unix.Getpgid(0) // A process can always ask about itself.
	return err == nil && group == own
}
