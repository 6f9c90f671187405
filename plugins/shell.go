package plugins

import (
	"runtime"
	"strings"
)

// Shell returns the command line that runs a user's script. The script is its
// last element.
func Shell(script string) []string {
	if runtime.GOOS == "windows" {
		return []string{"cmd", "/C", script}
	}
	return []string{"sh", "-c", script}
}

// Quote makes one word for a POSIX shell.
func Quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
