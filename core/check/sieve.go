package check

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"goal/core/text"
)

const (
	// endLines is how much of each end of the output stands in where no failure is recognized.
	endLines = 1000
	// mostSifted bounds a sieve's memory. The earliest failures are the ones that an excerpt shows.
	mostSifted = 10_000
	// mostRepeats lets failures that begin alike be told apart, and keeps a recurring line from filling the sieve.
	mostRepeats = 5
)

// failureWords has a part of every heading and failing line of the [dialect], bar those that only give a position.
var failureWords = []string{
	"FAIL", "Failed", "ERROR", "rror", "Exception", "panic", "fatal", "not ok", "Bail out", "Traceback", "WARNING",
	"E   ", "___ ", "---- ", "●", "✕", "✗", "✖", "×",
}

var position = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`:\d+:\d+: `) })

// mayFail rules out most text many times faster than the dialect's patterns do.
func mayFail(output string) bool {
	has := func(word string) bool { return strings.Contains(output, word) }
	return slices.ContainsFunc(failureWords, has) || position().MatchString(output)
}

type line struct {
	number int
	text   string
}

// A sieve keeps, of output of any length, the lines that an excerpt could show: both ends, and all near a failure.
type sieve struct {
	kept []line
	// recent is the lines since the last that was kept.
	recent []line
	count  int
	// keepUntil is the number of the line at which the last failure's explanation ends.
	keepUntil int
	repeats   map[string]int
}

func newSieve() *sieve { return &sieve{keepUntil: endLines, repeats: map[string]int{}} }

// add takes whole lines.
func (s *sieve) add(output string) {
	for said := range strings.Lines(output) {
		// A clone does not hold on to the rest of the output.
		next := line{s.count, strings.Clone(text.Clip(strings.TrimSuffix(said, "\n"), longestLine))}
		if s.isNewFailure(next.text) {
			s.kept = append(s.kept, s.recent[max(0, len(s.recent)-linesBefore):]...)
			s.recent = nil
			s.keepUntil = max(s.keepUntil, s.count+linesAfter)
		}
		if s.isKeeping() {
			s.kept = append(s.kept, next)
		} else {
			s.recent = append(s.recent[max(0, len(s.recent)-endLines):], next)
		}
		s.count++
	}
}

// skip counts lines in which there is no failure, while none is being explained.
func (s *sieve) skip(lines int) { s.count += lines }

func (s *sieve) isKeeping() bool { return s.count < s.keepUntil }

func (s *sieve) isNewFailure(said string) bool {
	start := said[:min(len(said), patternReach)]
	if len(s.kept) > mostSifted || s.repeats[said] == mostRepeats || !mayFail(start) {
		return false
	}
	d := runners()
	fails := d.heading.MatchString(start) || d.failing.MatchString(start)
	if !fails || d.passing.MatchString(start) {
		return false
	}
	s.repeats[said]++
	return true
}

func (s *sieve) lines() []line { return slices.Concat(s.kept, s.recent) }

// render joins lines, and says how many lay between them, counting from the one numbered next.
func render(lines []line, next int) string {
	var joined strings.Builder
	for _, l := range lines {
		if l.number > next {
			joined.WriteString(leftOut(l.number - next))
		}
		joined.WriteString(l.text + "\n")
		next = l.number + 1
	}
	return joined.String()
}

func leftOut(lines int) string { return "[… " + text.Count(lines, "line") + "]\n" }
