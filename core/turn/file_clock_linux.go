package turn

import (
	"time"

	"golang.org/x/sys/unix"
)

// FileClock is the earliest time that a file written from now on can have.
// Linux takes those times from a clock that is a few milliseconds behind.
func FileClock() time.Time {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now) // Every kernel that Go runs on has it.
	return time.Unix(now.Unix())
}
