//go:build !linux

package turn

import "time"

// FileClock is the earliest time that a file written from now on can have.
func FileClock() time.Time { return time.Now() }
