package config

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// parseMoment reads the time of a reminder: "20m", "in 2 hours", "15:30", "3pm",
// "tomorrow 9:00", "friday 9am", "2027-03-01 09:00" or RFC 3339. A time of day
// is the next such in now's zone.
func parseMoment(text string, now time.Time) (time.Time, bool) {
	now = now.Round(0)
	if delay, err := ParseDuration(strings.TrimPrefix(fold(text), "in ")); err == nil {
		return now.Add(delay), true
	}
	if at, ok := parseDateTime(text, now.Location()); ok {
		return at, true
	}
	return parseDayAndClock(text, now)
}

func refusePast(text string, at, now time.Time) error {
	if at.After(now) {
		return nil
	}
	return fmt.Errorf("%.40q is in the past: it is now %s", text, now.Format("2006-01-02 15:04 MST"))
}

// parseDateTime reads a time that means the same whenever it is read. A date in
// figures must start with the year, since 01/02/2027 is two different days.
func parseDateTime(text string, zone *time.Location) (time.Time, bool) {
	text = strings.NewReplacer(" at ", " ", ",", "", "/", "-").Replace(fold(text))
	if n := len(time.DateOnly); len(text) > n && text[n] == 't' {
		text = text[:n] + " " + text[n+1:]
	}
	for _, layout := range []string{"2006-01-02 15:04:05Z07:00", "2006-01-02 15:04Z07:00"} {
		if at, err := time.Parse(layout, strings.ToUpper(text)); err == nil {
			return at, true
		}
	}
	words := strings.Fields(text)
	for _, layout := range []string{"2006-1-2", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006"} {
		n := min(len(strings.Fields(layout)), len(words))
		date, err := time.Parse(layout, strings.Join(words[:n], " "))
		if clock, ok := parseClock(strings.Join(words[n:], "")); err == nil && ok {
			return atClock(date, clock, zone), true
		}
	}
	return time.Time{}, false
}

// parseDayAndClock reads a time of day, with "today", "tomorrow" or a weekday
// before or after it.
func parseDayAndClock(text string, now time.Time) (time.Time, bool) {
	today := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, time.UTC)
	ahead := []int{0, 1}
	words := slices.DeleteFunc(strings.Fields(fold(text)), func(word string) bool { return word == "at" || word == "on" })
	for i, word := range words {
		if days := daysAhead(word, today.Weekday()); days != nil {
			ahead, words = days, slices.Delete(words, i, i+1)
			break
		}
	}
	clock, ok := parseClock(strings.Join(words, ""))
	var at time.Time
	for _, days := range ahead {
		if at = atClock(today.AddDate(0, 0, days), clock, now.Location()); at.After(now) {
			break
		}
	}
	return at, ok
}

// daysAhead lists the days that a word may mean, nearest first.
func daysAhead(word string, today time.Weekday) []int {
	switch word {
	case "today":
		return []int{0}
	case "tomorrow":
		return []int{1}
	}
	for days := range 7 {
		name := strings.ToLower(((today + time.Weekday(days)) % 7).String())
		if word == name || word == name[:3] {
			return []int{days, days + 7}
		}
	}
	return nil
}

func parseClock(text string) (time.Time, bool) {
	text = strings.NewReplacer("noon", "12pm", "a.m.", "am", "p.m.", "pm").Replace(text)
	for _, layout := range []string{"15:04", "15:04:05", "3pm", "3:04pm"} {
		if clock, err := time.Parse(layout, text); err == nil {
			return clock, true
		}
	}
	return time.Time{}, false
}

// atClock joins a date and a time of day. A time that daylight saving skips
// moves forward, so that a reminder is never early.
func atClock(date, clock time.Time, zone *time.Location) time.Time {
	hour, minute, second := clock.Clock()
	at := time.Date(date.Year(), date.Month(), date.Day(), hour, minute, second, 0, zone)
	wanted := time.Date(date.Year(), date.Month(), date.Day(), hour, minute, second, 0, time.UTC)
	return at.Add(max(wanted.Sub(at.Add(offset(at))), 0))
}
