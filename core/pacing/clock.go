package pacing

import (
	"time"

	"goal/core/config"
)

// Rebase allows for a clock that was set far back, which would otherwise leave
// the loop waiting for a time that may be a year away. The wait starts again
// from now, and changed tells the caller to save the state.
//
// A step of up to an hour, or up to one interval, is simply waited out, so that
// no time on the clock gets two ticks.
func Rebase(loop config.Loop, s State, now time.Time) (rebased State, changed bool) {
	now = wall(now)
	switch {
	case !setBack(loop, s, now):
		return s, false
	case s.Last.IsZero():
		return Arm(loop, s, now), true
	case SelfPaced(loop) && !s.Next.IsZero():
		return Wake(Skip(loop, s, now), now, s.Next.Sub(s.Last)), true
	}
	return Skip(loop, s, now), true
}

// setBack reports whether the state was saved at a time that is still far ahead.
func setBack(loop config.Loop, s State, now time.Time) bool {
	const tolerance = time.Hour
	switch {
	case loop.Kind == config.KindReminder:
		return false
	case SelfPaced(loop):
		return s.Next.Sub(now) > maxWake+tolerance
	case s.Last.IsZero():
		return loop.Kind == config.KindLoop && s.Next.Sub(now) > tolerance
	}
	ahead := s.Last.Sub(now)
	return ahead > tolerance && ahead > following(loop, s.Last).Sub(s.Last)
}
