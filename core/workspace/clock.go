package workspace

import "time"

// Clock is the time that waits and loops go by.
type Clock interface {
	Now() time.Time
	// Alarm rings at a time, if it is not zero, and after patience at the latest.
	Alarm(at time.Time, patience time.Duration) <-chan time.Time
}

// WallClock is the system's clock.
type WallClock struct{}

// Now implements [Clock]. It drops the monotonic reading, which stands still during a suspend.
func (WallClock) Now() time.Time { return time.Now().Round(0) }

// Alarm implements [Clock].
func (c WallClock) Alarm(at time.Time, patience time.Duration) <-chan time.Time {
	if !at.IsZero() {
		patience = min(patience, at.Sub(c.Now()))
	}
	return time.After(patience)
}
