package config

import (
	"time"

	"github.com/robfig/cron/v3"
)

// Cron is a timetable in a time zone.
type Cron struct {
	Text     string
	Zone     *time.Location
	schedule cron.Schedule
}

// Next returns the first time in the timetable after the given one.
func (c *Cron) Next(after time.Time) time.Time { return c.schedule.Next(after.In(c.Zone)) }
