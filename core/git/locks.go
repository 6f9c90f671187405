package git

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

var (
	heldLock = regexp.MustCompile(`Unable to create '(.*\.lock)': File exists`)
	refLock  = regexp.MustCompile(`/refs/|HEAD\.lock$`)

	started = time.Now()
)

// dropAbandonedLock removes the lock that a command failed on, if a killed git has left it.
// A live git holds a ref's lock only for a moment, and that of the packed refs while it packs them.
// The index's may be held for long, by a person's git or by one that this run began.
func (r *Repo) dropAbandonedLock(failure *Error) {
	const abandonedAfter, longestPacking = 3 * time.Second, 10 * time.Second
	match := heldLock.FindStringSubmatch(failure.Output)
	if match == nil {
		return
	}
	info, err := os.Lstat(match[1])
	if err != nil || time.Since(info.ModTime()) <= abandonedAfter {
		return
	}
	inOwnTree := r.Unattended && strings.HasPrefix(filepath.Clean(match[1]), r.Dir+string(filepath.Separator))
	leftByEarlierRun := inOwnTree && info.ModTime().Before(started)
	outlastsPacking := filepath.Base(match[1]) == "packed-refs.lock" && time.Since(info.ModTime()) > longestPacking
	if leftByEarlierRun || outlastsPacking || refLock.MatchString(match[1]) {
		_ = os.Remove(match[1]) // If it stays, the command's error names it.
	}
}

// dropMergesLock removes the index's lock if the git of a merge that began at a time was killed with it.
// git takes that lock at once. A live git keeps it open until it has filled it, as a commit has that waits
// for its message, so only one that is empty and closed is abandoned.
func (r *Repo) dropMergesLock(began time.Time) {
	const takenWithin = 30 * time.Second
	file := r.IndexFile() + ".lock"
	lock, err := os.Lstat(file)
	if err != nil {
		return
	}
	if after := lock.ModTime().Sub(began); after >= 0 && after <= takenWithin && isEmptyAndClosed(file) {
		_ = os.Remove(file) // If it stays, the next command's error names it.
	}
}
