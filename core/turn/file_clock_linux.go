package turn

import (
	"time"

	"golang.org/x/sys/unix"
)

// awaitFileClock returns once no file can be given a time before a moment that has just passed.
// Linux takes those times from a clock that is a few milliseconds behind.
func awaitFileClock(moment time.Time) {
	const longest = 20 * time.Millisecond // The clock may be set back meanwhile.
	for time.Since(moment) < longest {
		var now unix.Timespec
		if unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now) != nil || now.Nano() >= moment.UnixNano() {
			return
		}
		time.Sleep(time.Millisecond / 4)
	}
}
