package config

import (
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // Windows and slim containers have no zone database.

	"github.com/robfig/cron/v3"
)

// Cron is a timetable in a time zone.
type Cron struct {
	Text     string
	Zone     *time.Location
	schedule *cron.SpecSchedule
}

// cronEpoch starts the searches that must not depend on today's date.
var cronEpoch = time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC)

// ParseCron reads the five fields of a crontab line, or a name such as "@daily".
func ParseCron(text string, zone *time.Location) (*Cron, error) {
	fields := strings.Fields(fold(text))
	if len(fields) == 5 {
		fields[4] = sundayAsZero(fields[4])
	}
	// In lower case, a TZ= prefix is refused; the library would take it, or panic.
	parsed, err := cron.ParseStandard(strings.Join(fields, " "))
	schedule, ok := parsed.(*cron.SpecSchedule)
	if err != nil || !ok {
		return nil, fmt.Errorf(
			`%.60q is not a timetable: give minute, hour, day, month and weekday, such as "30 9 * * mon-fri", or "@daily"`, text)
	}
	schedule.Location = time.UTC
	if schedule.Next(cronEpoch).IsZero() {
		return nil, fmt.Errorf("%.60q names a day that never comes", text)
	}
	return &Cron{Text: strings.Join(strings.Fields(text), " "), Zone: zone, schedule: schedule}, nil
}

// sundayAsZero rewrites the 7 that crontab takes for Sunday and the library does not.
func sundayAsZero(weekdays string) string {
	items := strings.Split(weekdays, ",")
	for i, item := range items {
		if item == "7" {
			items[i] = "0"
		} else if from, ok := strings.CutSuffix(item, "-7"); ok {
			items[i] = from + "-6,0"
		} else if from, ok := strings.CutSuffix(strings.ToLower(item), "-sun"); ok && from != "sun" && from != "0" {
			items[i] = from + "-6,0"
		}
	}
	return strings.Join(items, ",")
}

// Next returns the first time in the timetable after the given one. A time that
// daylight saving skips comes as the clocks change, and one that it repeats comes
// once. A timetable for every hour follows elapsed time instead.
//
// The library is asked only about wall-clock time, one stretch of constant
// offset after another, because it skips and doubles at the changes.
func (c *Cron) Next(after time.Time) time.Time {
	const allHours = 1<<24 - 1
	namesHours := c.schedule.Hour&allHours != allHours
	for inside := after.In(c.Zone); ; {
		start, end := inside.ZoneBounds()
		if !end.IsZero() && !end.After(inside) {
			end = inside.Add(day) // The bounds leave out the last day of a leap year.
		}
		from := after
		if !start.IsZero() {
			if namesHours {
				start = start.Add(max(offset(start.Add(-time.Second))-offset(inside), 0))
			}
			if from.Before(start) {
				from = start.Add(-time.Nanosecond)
			}
		}
		wall := c.schedule.Next(from.Add(offset(inside)).UTC())
		if wall.IsZero() {
			return wall
		}
		next := wall.Add(-offset(inside)).In(c.Zone)
		if end.IsZero() || next.Before(end) {
			return next
		}
		if namesHours && next.Before(end.Add(offset(end)-offset(inside))) {
			return end
		}
		inside = end
	}
}

// gapBelow finds two neighbouring times that are less than limit apart on the
// wall clock, and returns their distance.
func (c *Cron) gapBelow(limit time.Duration) (time.Duration, bool) {
	first := c.schedule.Next(cronEpoch.Add(-time.Second))
	last := first
	for next := c.schedule.Next(last); next.Truncate(day).Equal(first.Truncate(day)); next = c.schedule.Next(last) {
		if gap := next.Sub(last); gap < limit {
			return gap, true
		}
		last = next
	}
	// Every day has the same times, so only the nights are left, and none is
	// shorter than that between two days running.
	span := last.Sub(first)
	for day-span < limit && last.Year() < cronEpoch.Year()+8 {
		next := c.schedule.Next(last)
		if gap := next.Sub(last); gap < limit {
			return gap, true
		}
		last = next.Add(span)
	}
	return 0, false
}

func offset(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}
