package pacing

import "time"

// The bounds of a wait that an agent asks for.
const (
	minWake = time.Minute
	maxWake = time.Hour
)

// Clamp brings a wait that an agent asks for within 60 to 3,600 seconds.
func Clamp(delay time.Duration) time.Duration { return min(max(delay, minWake), maxWake) }

// Wake arms a self-paced loop for the delay that its agent asked for, clamped.
func Wake(s State, now time.Time, delay time.Duration) State {
	s.Next = wall(now).Add(Clamp(delay))
	return s
}

// Backoff returns how long to wait after the given number of transient faults in
// a row, counted from 1: 10 seconds, doubling up to 5 minutes. After the eighth
// it reports that retries have run out.
func Backoff(attempt int) (time.Duration, bool) {
	const first, longest, attempts = 10 * time.Second, 5 * time.Minute, 8
	if attempt > attempts {
		return 0, false
	}
	return min(first<<max(attempt-1, 0), longest), true
}
