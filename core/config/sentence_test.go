package config

import (
	"strings"
	"testing"
	"time"
)

var saturday = time.Date(2027, time.January, 2, 10, 0, 0, 0, time.UTC)

func TestSentences(t *testing.T) {
	const loop, schedule, reminder = KindLoop, KindSchedule, KindReminder
	// A bar divides the pieces.
	for _, c := range []struct {
		kind                       LoopKind
		typed, meaning, cron, text string
	}{
		{loop, "5m check the build", "every 5m", "", "check the build"},
		{loop, "1h 30m|check", "every 1h30m", "", "check"},
		{loop, "check the build|5m", "every 5m", "", "check the build"},
		{loop, "check the deploy every 5 minutes", "every 5m", "", "check the deploy"},
		{loop, "check|the|deploy,|every|five|minutes.", "every 5m", "", "check the deploy"},
		{loop, "every 5m|check the deploy", "every 5m", "", "check the deploy"},
		{loop, "Every half hour, look\nand tell", "every 30m", "", "look\nand tell"},
		{loop, "every 5 minutes and no more look", "every 5m", "", "and no more look"},
		{loop, "hourly|check the deploy", "every 1h", "", "check the deploy"},
		{loop, "look once an hour", "every 1h", "", "look"},
		{loop, "5m watch the job that runs every hour", "every 5m", "", "watch the job that runs every hour"},
		{loop, "hourly: daily builds must pass", "every 1h", "", "daily builds must pass"},
		{loop, "self-paced: watch the nightly build", "self-paced", "", "watch the nightly build"},
		{loop, "check every file for typos", "", "", "check every file for typos"},
		{loop, "a second look at the PR", "", "", "a second look at the PR"},
		{loop, "one test fails: watch it", "", "", "one test fails: watch it"},
		{loop, "watch the deploy for 10 minutes", "", "", "watch the deploy for 10 minutes"},
		{loop, "weekdays at 9:30 summarise", "every mon-fri at 09:30", "30 9 * * mon-fri", "summarise"},
		{loop, "summarise every weekday at 9:30 pm", "every mon-fri at 21:30", "30 21 * * mon-fri", "summarise"},
		{schedule, "9am|summarise", "every day at 09:00", "0 9 * * *", "summarise"},
		{schedule, "summarise at midnight", "every day at 00:00", "0 0 * * *", "summarise"},
		{schedule, "daily at 9am and 5pm look", "every day at 09:00 and 17:00", "0 9,17 * * *", "look"},
		{schedule, "look on Mondays and Fridays at noon", "every mon and fri at 12:00", "0 12 * * mon,fri", "look"},
		{schedule, "monday to thursday 8:15 look", "every mon-thu at 08:15", "15 8 * * mon-thu", "look"},
		{schedule, "0 9 * * 1-5 look", "cron 0 9 * * 1-5", "0 9 * * 1-5", "look"},
		{schedule, "30 2 * * *|nightly", "cron 30 2 * * *", "30 2 * * *", "nightly"},
		{reminder, "20m tea", "Sat 2 Jan 10:20", "", "tea"},
		{reminder, "me|in|half|an|hour|tea", "Sat 2 Jan 10:30", "", "tea"},
		{reminder, "call Ann tomorrow at 9am", "Sun 3 Jan 09:00", "", "call Ann"},
		{reminder, "9am|plan tomorrow", "Sun 3 Jan 09:00", "", "plan tomorrow"},
	} {
		s, err := ReadSentence(c.kind, saturday, strings.Split(c.typed, "|")...)
		if err != nil || s.Meaning != c.meaning || s.Cron != c.cron || s.Text != c.text {
			t.Errorf("%s %q = %+v, %v", c.kind, c.typed, s, err)
		}
	}
}

func TestUnclearSentencesAreRefused(t *testing.T) {
	for kind, sentences := range map[LoopKind][]string{
		KindLoop: {
			"5x|look", "5|look", "every 5 minuts look", "look every few minutes", "look every couple of hours",
			"check every 5 minutes whether it is up", "look every other day", "look twice a day", "look nightly",
			"look every forty minutes", "every morning|look", "weekdays look", "weekdays at 9 look", "daily at 9 look",
			"every 2 hours on weekdays look", "daily look at 9am", "hourly look every 5m", "watch it and stop at 5pm",
			"check the build 5m", "2 days ago it broke", "in 10 minutes look", "tomorrow at 9am look", "9am UTC look",
			"every 5m between 9 and 5 look", "at 9am and 5:30pm look", "monthly|look",
		},
		KindSchedule: {"look", "self-paced look", "0 25 * * *|look", "every monday look"},
		KindReminder: {"tea", "it took 5m", "tomorrow call Ann at 3pm", "stretch every day at 9am", "today 8:00 tea"},
	} {
		for _, typed := range sentences {
			if s, err := ReadSentence(kind, saturday, strings.Split(typed, "|")...); err == nil {
				t.Errorf("%s %q was read as %+v", kind, typed, s)
			}
		}
	}
}

func FuzzSentence(f *testing.F) {
	f.Add("weekdays at 9:30 summarise")
	f.Add("look every 5 minutes")
	f.Fuzz(func(t *testing.T, typed string) {
		for _, kind := range []LoopKind{KindLoop, KindSchedule, KindReminder} {
			s, err := ReadSentence(kind, saturday, typed)
			if err == nil && (!strings.Contains(typed, s.Text) || !strings.Contains(typed, s.Said)) {
				t.Errorf("%s %q was read as %+v", kind, typed, s)
			}
		}
	})
}
