package config

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/width"
)

const (
	day = 24 * time.Hour
	// maxDuration leaves room to add durations together without overflow.
	maxDuration = 100 * 365 * day
)

var durationPart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\d+(?:\.\d+)?|\.\d+|an? ) ?([a-z]+),? ?(?:and )?`)
})

func durationUnit(name string) time.Duration {
	switch name {
	case "ms", "millisecond", "milliseconds":
		return time.Millisecond
	case "s", "sec", "secs", "second", "seconds":
		return time.Second
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour
	case "d", "day", "days":
		return day
	case "w", "wk", "wks", "week", "weeks":
		return 7 * day
	}
	return 0
}

// ParseDuration reads a positive length of time such as "45s", "1h 30m",
// "90 minutes" or "2d". A day is 24 hours.
func ParseDuration(text string) (time.Duration, error) {
	rest := fold(text)
	if rest != "" && strings.Trim(rest, "0123456789.") == "" {
		return 0, fmt.Errorf(`%.20s has no unit: write "%.20[1]ss", "%.20[1]sm" or "%.20[1]sh"`, rest)
	}
	var total float64
	for more := true; more; more = rest != "" {
		part := durationPart().FindStringSubmatch(rest)
		if part == nil || durationUnit(part[2]) == 0 {
			return 0, fmt.Errorf(`%.40q is not a length of time such as "45s", "1h 30m" or "2d"`, text)
		}
		count := 1.0
		if part[1][0] != 'a' {
			// The only error left is overflow, whose result is refused below.
			count, _ = strconv.ParseFloat(part[1], 64)
		}
		total += count * float64(durationUnit(part[2])/time.Millisecond)
		rest = rest[len(part[0]):]
	}
	if total < 1 || total > float64(maxDuration/time.Millisecond) {
		return 0, fmt.Errorf("%.40q is out of range: give more than zero and at most 100 years", text)
	}
	return time.Duration(math.Round(total)) * time.Millisecond, nil
}

// FormatDuration writes a duration in the shortest form that [ParseDuration]
// reads, such as "1h30m", to the millisecond. Anything less is "0s".
func FormatDuration(d time.Duration) string {
	var text string
	for _, name := range []string{"d", "h", "m", "s", "ms"} {
		if unit := durationUnit(name); d >= unit {
			text += strconv.FormatInt(int64(d/unit), 10) + name
			d %= unit
		}
	}
	if text == "" {
		return "0s"
	}
	return text
}

// fold removes the differences of case, width and spacing that typing leaves.
func fold(text string) string {
	return strings.ToLower(strings.Join(strings.Fields(width.Fold.String(text)), " "))
}
