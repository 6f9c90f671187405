package config

import (
	"slices"
	"time"
)

// ParseLoop reads a loop's, schedule's or reminder's file over the defaults, and
// holds it to the [loops] limits. Counting files against max_enabled is the caller's.
func (defaults Defaults) ParseLoop(file File) (Loop, error) {
	d := draft{Defaults: defaults, zone: time.Local, loop: Loop{Ticks: defaults.Loops.Ticks}}
	d.Goal.Limits = Limits{} // The defaults' limits are for goals.
	doc, err := decode(file, inLoop, &d)
	if err != nil {
		return Loop{}, err
	}
	loop := d.loop
	loop.Work, loop.Limits, loop.Paused = d.Goal.Work, d.Goal.Limits, d.Goal.Paused
	if loop.Cron != nil {
		loop.Cron.Zone = d.zone
	}
	if d.at != nil {
		loop.At = d.at(d.zone)
	}
	if loop.Kind == "" {
		loop.Kind = inferKind(doc)
	}
	if err := checkTiming(doc, loop.Kind); err != nil {
		return Loop{}, err
	}
	if err := defaults.Loops.check(doc, loop); err != nil {
		return Loop{}, err
	}
	return loop, nil
}

func inferKind(doc *document) LoopKind {
	switch {
	case doc.has(KeyCron):
		return KindSchedule
	case doc.has(KeyAt):
		return KindReminder
	}
	return KindLoop
}

// checkTiming refuses keys that contradict each other or would do nothing.
func checkTiming(doc *document, kind LoopKind) error {
	foreign := map[LoopKind][]Key{
		KindLoop:     {KeyCron, KeyAt},
		KindSchedule: {KeyAt, KeyOn},
		KindReminder: {KeyCron, KeyEvery, KeyOn, KeyWhen, KeyTicks, KeyMaxCost, KeyMaxTokens},
	}[kind]
	if i := slices.IndexFunc(foreign, doc.has); i >= 0 {
		return doc.faultf(foreign[i], "does not apply to a %s; remove it", kind)
	}
	switch {
	case kind == KindReminder && !doc.has(KeyAt):
		return doc.faultf(KeyKind, `a reminder needs a time, such as at = "2027-03-01 09:00"`)
	case kind == KindSchedule && !doc.has(KeyCron) && !doc.has(KeyEvery):
		return doc.faultf(KeyKind, `a schedule needs cron = "0 9 * * *" or every = "2h"`)
	case doc.has(KeyEvery) && doc.has(KeyCron):
		return doc.faultf(KeyEvery, "cron already says when to tick; keep one of the two")
	case doc.has(KeyEvery) && doc.has(KeyOn):
		return doc.faultf(KeyEvery, "on already says when to tick; keep one of the two")
	case doc.has(KeyWhen) && !doc.has(KeyEvery):
		return doc.faultf(KeyWhen, `needs an interval at which to run, such as every = "5m"`)
	case doc.has(KeyTimezone) && !doc.has(KeyCron) && !doc.has(KeyAt):
		return doc.faultf(KeyTimezone, "applies only to cron and at; remove it")
	}
	return nil
}

func (limits LoopLimits) check(doc *document, loop Loop) error {
	const remedy = "; the limit is set under [loops] in .goal.toml"
	if loop.Ticks > limits.Ticks {
		return doc.faultf(KeyTicks, "%d is above the limit loops.ticks = %d"+remedy, loop.Ticks, limits.Ticks)
	}
	name, least := "min_interval", limits.MinInterval
	if loop.Kind == KindSchedule {
		name, least = "schedule_min_interval", limits.ScheduleMinInterval
	}
	key, gap, tooOften := KeyEvery, loop.Every, loop.Every > 0 && loop.Every < least
	if loop.Cron != nil {
		key = KeyCron
		gap, tooOften = loop.Cron.gapBelow(least)
	}
	if tooOften {
		return doc.faultf(key, "%s between ticks is below the limit loops.%s = %q"+remedy,
			FormatDuration(gap), name, FormatDuration(least))
	}
	return nil
}
