package config

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Timing is when a loop, schedule or reminder ticks. At most one of Every, Cron
// and At is set, and none for a loop that is self-paced.
type Timing struct {
	Every time.Duration
	Cron  string
	At    time.Time
	// Meaning says the same in words.
	Meaning string
}

// selfPaced is the timing that leaves the pace to the agent.
const selfPaced = "self-paced"

// figures rewrites the words that stand for numbers, within a phrase that has a space at each end.
var figures = strings.NewReplacer(
	" half an hour ", " 30m ", " half hour ", " 30m ", " half-hour ", " 30m ", " forty-five ", " 45 ",
	" one ", " 1 ", " two ", " 2 ", " three ", " 3 ", " four ", " 4 ", " five ", " 5 ", " six ", " 6 ",
	" seven ", " 7 ", " eight ", " 8 ", " nine ", " 9 ", " ten ", " 10 ", " twelve ", " 12 ",
	" fifteen ", " 15 ", " twenty ", " 20 ", " thirty ", " 30 ", " midnight ", " 0:00 ",
)

func inFigures(phrase string) string {
	return strings.TrimSpace(figures.Replace(" " + fold(phrase) + " "))
}

// readRepeat reads a phrase that is wholly an interval or a timetable.
func readRepeat(phrase string) (Timing, bool) {
	if fold(phrase) == selfPaced {
		return Timing{Meaning: selfPaced}, true
	}
	if every, ok := readInterval(inFigures(phrase)); ok {
		return Timing{Every: every, Meaning: "every " + FormatDuration(every)}, true
	}
	if cron, err := ParseCron(phrase, time.UTC); err == nil {
		return Timing{Cron: cron.Text, Meaning: "cron " + cron.Text}, true
	}
	return readTimetable(inFigures(phrase))
}

var recurring = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:once every|once an?|once per|every|each) (.+)`)
})

// readInterval reads "5m", "every 5 minutes", "once an hour" and "hourly".
func readInterval(phrase string) (time.Duration, bool) {
	if every, named := map[string]time.Duration{"hourly": time.Hour, "daily": day, "weekly": 7 * day}[phrase]; named {
		return every, true
	}
	if match := recurring().FindStringSubmatch(phrase); match != nil {
		phrase = match[1]
		if unit := durationUnit(phrase); unit > 0 {
			return unit, true
		}
	} else if strings.HasPrefix(phrase, "a") {
		return 0, false // "A second look" names no interval.
	}
	every, err := ParseDuration(phrase)
	return every, err == nil && !strings.HasSuffix(phrase, " and")
}

// readTimetable reads times of day with any days, such as "9am" or "mondays and fridays at 9:30".
func readTimetable(phrase string) (Timing, bool) {
	joined := strings.NewReplacer(",", " ", " am ", "am ", " pm ", "pm ", " a.m", "am", " p.m", "pm", "day to ", "day-")
	words := strings.Fields(joined.Replace(phrase + " "))
	var days, hours, clocks []string
	minute := -1
	for i, word := range words {
		clock, isClock := parseClock(word)
		named := weekdaysOf(word)
		joins := slices.Contains([]string{"every", "each", "on", "at", "and"}, word)
		opensOrCloses := i == len(words)-1 || (i == 0 && word == "and")
		switch {
		case isClock && clock.Second() == 0 && (minute < 0 || minute == clock.Minute()):
			minute = clock.Minute()
			hours = append(hours, strconv.Itoa(clock.Hour()))
			clocks = append(clocks, clock.Format("15:04"))
		case named != "":
			days = append(days, named)
		case joins && !opensOrCloses:
		default:
			return Timing{}, false
		}
	}
	weekdays, meaning := strings.Join(days, ","), "every "+strings.Join(days, " and ")
	if len(days) == 0 || slices.Contains(days, "*") {
		weekdays, meaning = "*", "every day"
	}
	return Timing{
		Cron:    fmt.Sprintf("%d %s * * %s", minute, strings.Join(hours, ","), weekdays),
		Meaning: meaning + " at " + strings.Join(clocks, " and "),
	}, minute >= 0
}

// weekdaysOf gives a word for some days as cron has them, or "" for any other word.
func weekdaysOf(word string) string {
	if from, to, isRange := strings.Cut(word, "-"); isRange {
		from, to = weekdayOf(from), weekdayOf(to)
		if from == "" || to == "" {
			return ""
		}
		return from + "-" + to
	}
	switch strings.TrimSuffix(word, "s") {
	case "day", "daily":
		return "*"
	case "weekday", "workday":
		return "mon-fri"
	case "weekend":
		return "sat,sun"
	}
	return weekdayOf(word)
}

func weekdayOf(word string) string {
	for weekday := range time.Weekday(7) {
		name := strings.ToLower(weekday.String())
		if word == name || word == name+"s" || word == name[:3] {
			return name[:3]
		}
	}
	return ""
}
