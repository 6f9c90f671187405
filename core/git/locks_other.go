//go:build !linux

package git

// isEmptyAndClosed is never sure here, so a lock is left to the user.
func isEmptyAndClosed(string) bool { return false }
