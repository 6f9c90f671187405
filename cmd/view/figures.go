package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"goal/core/config"
	"goal/core/rules"
	"goal/core/text"
)

const moment = "2006-01-02 15:04"

func dollars(cost float64) string { return fmt.Sprintf("$%.2f", cost) }

// costOf is empty where the engine reports no cost.
func costOf(cost float64) string {
	if cost == 0 {
		return ""
	}
	return dollars(cost)
}

// Spent is a count of turns or ticks with what they cost: "3 turns and $0.42".
func Spent(count int, noun string, cost float64) string {
	return joined(" and ", text.Count(count, noun), costOf(cost))
}

func turns(used int, limit *int) string {
	if limit == nil {
		return strconv.Itoa(used)
	}
	return fmt.Sprintf("%d / %d", used, *limit)
}

func seconds(s float64) string {
	return config.FormatDuration(time.Duration(s * float64(time.Second)).Round(time.Second))
}

// duration keeps the tenths of what is short, so that quick turns can be compared.
func duration(s float64) string {
	if s < 10 {
		return strconv.FormatFloat(s, 'f', 1, 64) + "s"
	}
	return seconds(s)
}

func compact(n int64) string {
	switch {
	case n >= 1e6:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	case n >= 1e4:
		return fmt.Sprintf("%dk", n/1e3)
	}
	return strconv.FormatInt(n, 10)
}

func of(used, limit string, limited bool) string {
	if limited {
		return used + " / " + limit
	}
	return used
}

func gain(m *rules.Metric) string {
	return rules.FormatMetric(m.Start) + " → " + rules.FormatMetric(m.Best)
}

// joined leaves out the parts that are empty.
func joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), separator)
}
