// Package proc starts processes so that none outlives the run it belongs to.
//
// Untrusted commands run under a guard (see [Guard]), which ends all their
// descendants when the runner goes away, however it goes. Every process also
// carries its run's marker, by which [Reap] finds what a killed guard left.
//
// On Linux no descendant escapes a live guard. On macOS one escapes by leaving
// its parent, in a session whose founder the guard never saw, with its
// environment cleared or hidden. On Windows a job object holds them.
package proc

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
)

// Scope is the family of processes that one run starts.
type Scope struct {
	// Marker is a random id for the run.
	Marker string
	// Env is extra environment for every child.
	Env []string
	// Hidden, if set, names the variables that no child inherits.
	Hidden func() []string
}

// Mark prepares a short, trusted command such as git, which needs no guard. The terminal's
// signals do not reach it, and if this process dies it runs on until it ends or is reaped.
func (s Scope) Mark(cmd *exec.Cmd) {
	cmd.Env = s.environ(cmd)
	Detach(cmd)
}

// Tie is [Scope.Mark], but on Linux the command gets SIGTERM when this process dies.
func (s Scope) Tie(cmd *exec.Cmd) {
	s.Mark(cmd)
	signalOnParentDeath(cmd, syscall.SIGTERM)
}

func (s Scope) environ(cmd *exec.Cmd) []string {
	inherited := slices.DeleteFunc(cmd.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return s.Hidden != nil && slices.Contains(s.Hidden(), name)
	})
	return slices.Concat(inherited, s.Env, []string{markOf(s.Marker)})
}

const markPrefix = "GOAL_MARK_"

// markOf gives the environment entry that stands for marker. The marker is in
// the variable's name, so that a run inside another carries both, and is hashed
// because shells drop variables with unusual names.
func markOf(marker string) string {
	return fmt.Sprintf("%s%.10X=1", markPrefix, sha256.Sum256([]byte(marker)))
}

// Self returns a command that runs this program again. On Linux that holds even
// after its file is replaced or deleted.
func Self(args ...string) (*exec.Cmd, error) {
	path, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("find goal's own executable: %w", err)
	}
	cmd := exec.Command(path, args...)
	cmd.Path = ownImage(path)
	return cmd, nil
}

// Kill ends one process by force. A process that has already gone is no error.
func Kill(pid int) error {
	if !Alive(pid) {
		return nil
	}
	if err := send(pid, kill); err != nil && Alive(pid) {
		return fmt.Errorf("kill process %d: %w", pid, err)
	}
	return nil
}
