package idle

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Commands reports whether any command or hook of an agent is alive, by mark, a
// NAME=VALUE that the agent puts in their environment. Only Linux shows them.
//
// Agents give each command a session of its own. What stays in the engine's
// session is the agent itself, or a server that waits for it.
func Commands(mark string) bool {
	ours := session("/proc/self")
	processes, _ := filepath.Glob("/proc/[0-9]*") // The pattern is valid.
	return slices.ContainsFunc(processes, func(dir string) bool {
		// Another user's process, or one that has ended, reads as empty.
		environment, _ := os.ReadFile(filepath.Join(dir, "environ"))
		return bytes.Contains(environment, []byte(mark)) && session(dir) != ours
	})
}

func session(dir string) string {
	stat, _ := os.ReadFile(filepath.Join(dir, "stat")) // As in Commands.
	// The name, which can hold anything, is followed by state, parent, group and session.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) < 4 {
		return ""
	}
	return fields[3]
}
