//go:build !linux

package turn

import "time"

func awaitFileClock(time.Time) {}
