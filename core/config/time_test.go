package config

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestParseDuration(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"1h30m": "1h30m", " 1H\u00a030M ": "1h30m", "90 minutes": "1h30m", "1.5 hrs": "1h30m", "1 hour and 30 mins": "1h30m",
		"1 day, 2 hours": "1d2h", "an hour": "1h", "1w": "7d", "300s": "5m", "0h5m0s": "5m", ".25s": "250ms",
		"": "", "5": "", "0m": "", "-5m": "", "1h30": "", "1,5h": "", "1:30": "", "1 month": "", "m": "", "5m ago": "",
		"101000d": "",
	} {
		got, err := ParseDuration(text)
		if (err != nil) != (want == "") || err == nil && FormatDuration(got) != want {
			t.Errorf("%q: got %v, %v; want %q", text, got, err, want)
		}
	}
}

func TestFormattedDurationsReadBack(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 1))
	for range 1000 {
		want := time.Duration(1+random.Int64N(1<<random.IntN(41))) * time.Millisecond
		if got, err := ParseDuration(FormatDuration(want)); got != want {
			t.Fatalf("%v: got %v, %v", want, got, err)
		}
	}
}

func mustZone(t *testing.T, name string) *time.Location {
	t.Helper()
	zone, err := parseZone(name)
	return must(t, zone, err)
}

func TestReminderTimes(t *testing.T) {
	t.Parallel()
	// A Saturday; the clocks go forward in the night.
	now := time.Date(2027, 3, 13, 14, 0, 0, 0, mustZone(t, "America/New_York"))
	for text, want := range map[string]string{
		"20m": "03-13 14:20", "In 2 hours": "03-13 16:00", "15:30": "03-13 15:30", "at 3 PM": "03-13 15:00",
		"14:00": "03-14 14:00", "noon": "03-14 12:00", "tomorrow 9:00": "03-14 09:00", "9:15am tomorrow": "03-14 09:15",
		"tomorrow at 2:30": "03-14 03:30", "on Friday at 9am": "03-19 09:00", "sat 9am": "03-20 09:00",
		"2027-04-01 09:00": "04-01 09:00", "2027-04-01T09:00": "04-01 09:00", "2027-04-01T09:00:00Z": "04-01 05:00",
		"1 Apr 2027 09:00": "04-01 09:00", "August 2, 2027 at 9 am": "08-02 09:00", "１５：３０": "03-13 15:30",
		"today 9:00": "past", "2027-03-01 09:00": "past",
		"": "not clear", "5": "not clear", "tomorrow": "not clear", "25:00": "not clear", "01/04/2027 09:00": "not clear",
	} {
		s, err := ReadSentence(KindReminder, now, text, "tea")
		got := s.At.In(now.Location()).Format("01-02 15:04")
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) || err != nil && want[0] == '0' {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func mustCron(t *testing.T, text, zone string) *Cron {
	t.Helper()
	cron, err := ParseCron(text, mustZone(t, zone))
	return must(t, cron, err)
}

func TestCronAroundClockChanges(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		cron, zone, from string
		want             []string
	}{
		{"30 2 * * *", "America/New_York", "2027-03-13 12:00", []string{"14 03:00 -04", "15 02:30 -04"}},
		{"30 1 * * *", "America/New_York", "2027-11-06 12:00", []string{"07 01:30 -04", "08 01:30 -05"}},
		{"30 * * * *", "America/New_York", "2027-03-14 01:00", []string{"14 01:30 -05", "14 03:30 -04"}},
		{"30 * * * *", "America/New_York", "2027-11-07 00:45", []string{"07 01:30 -04", "07 01:30 -05", "07 02:30 -05"}},
		{"@daily", "America/Havana", "2027-03-13 12:00", []string{"14 01:00 -04", "15 00:00 -04"}},
		{"0 9 * * sat-sun", "UTC", "2027-03-12 12:00", []string{"13 09:00 +00", "14 09:00 +00", "20 09:00 +00"}},
		{"0 9 * * sun-sun", "UTC", "2027-03-12 12:00", []string{"14 09:00 +00", "21 09:00 +00"}},
		{"0 9 * * 6-7", "UTC", "2027-03-12 12:00", []string{"13 09:00 +00", "14 09:00 +00", "20 09:00 +00"}},
		{"0 9 * * SUN", "Asia/Tokyo", "2027-03-12 12:00", []string{"14 09:00 +09"}},
	} {
		cron := mustCron(t, c.cron, c.zone)
		at, _ := parseDateTime(c.from, cron.Zone)
		var got []string
		for range c.want {
			at = cron.Next(at)
			got = append(got, at.Format("02 15:04 -07"))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s from %s: got %v, want %v", c.cron, c.from, got, c.want)
		}
	}
}

func TestDailyCronComesOnceEveryDay(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(2, 2))
	for _, zone := range []string{
		"America/New_York", "Europe/Berlin", "Australia/Lord_Howe", "America/Santiago", "Africa/Casablanca", "Asia/Kolkata",
	} {
		for _, text := range []string{"0 0 * * *", "30 1 * * *", "0 2 * * *", "15 2 * * *", "0 3 * * *", "30 23 * * *"} {
			cron := mustCron(t, text, zone)
			at := cron.Next(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC))
			for range 3 * 365 {
				next := cron.Next(at)
				if want := time.Date(at.Year(), at.Month(), at.Day()+1, 0, 0, 0, 0, time.UTC); next.Format(
					time.DateOnly,
				) != want.Format(time.DateOnly) {
					t.Fatalf("%s in %s: %v follows %v", text, zone, next, at)
				}
				if between := at.Add(time.Duration(random.Int64N(int64(next.Sub(at))))); !cron.Next(between).Equal(next) {
					t.Fatalf("%s in %s: from %v, got %v, want %v", text, zone, between, cron.Next(between), next)
				}
				at = next
			}
		}
	}
}

func TestCronGapsIncludeNights(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]time.Duration{
		"0 1,23 * * *": 2 * time.Hour, "0 1,23 31,1 * *": 2 * time.Hour, "0 1,23 * * mon": 0, "0 */3 * * *": 0,
		"0 0 29 2 *": 0,
	} {
		if got, _ := mustCron(t, text, "UTC").gapBelow(3 * time.Hour); got != want {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}
