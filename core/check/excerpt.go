package check

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	// linesBefore and linesAfter are how far from a failing line its explanation may lie.
	linesBefore, linesAfter = 12, 40
	// lastLines hold most tools' totals, and the last words of one that crashed.
	lastLines   = 6
	longestLine = 400
	// patternReach is how much of a line the patterns read.
	patternReach = 200
)

// dialect tells the lines of test runners and compilers apart.
// A new heading or failing line needs a word in [failureWords].
type dialect struct {
	// passing is a line about a test that did not fail, which ends any failure before it.
	passing *regexp.Regexp
	// heading begins a failure, and divider ends one.
	heading, divider *regexp.Regexp
	// failing is a line that says what went wrong.
	failing *regexp.Regexp
	// incidental is what differs between two runs that fail alike.
	incidental *regexp.Regexp
}

var runners = sync.OnceValue(func() dialect {
	anyOf := func(patterns ...string) *regexp.Regexp {
		return regexp.MustCompile(`^\s*(?:` + strings.Join(patterns, "|") + `)`)
	}
	return dialect{
		passing: anyOf(
			`=== (RUN|PAUSE|CONT|NAME) `, `--- (PASS|SKIP)`, `\?\s+\S+\s+\[no test`, // go test
			`\S+::.* (PASSED|SKIPPED|XFAIL)`, `\S+\.py [.sx]+ +\[`, // pytest
			`PASS(ED)?\b`, `[✓✔√○] `, // jest
			`test .* \.\.\. (ok|ignored)`, `(Compiling|Checking|Downloaded) `, // cargo
			`ok\b`, `# Subtest`, `not ok .*# TODO`, // TAP
		),
		heading: anyOf(`_{3,} .+ _{3,}$`, `● `, `---- .+ ----$`, `not ok\b`, `error(\[\w+\])?: `, `panic: `),
		divider: anyOf(`={3,} `, `-{5,} Captured `, `Summary of all failing`, `Test Suites: `, `failures:$`, `FAIL +\S+$`),
		failing: anyOf(`--- FAIL`, `FAIL`, `ERROR\b`, `E {3}`, `[✕✗✖×] `, `thread .* panicked`, `Bail out!`,
			`# +Failed test`, `fatal( error)?: `, `Traceback `, `WARNING: DATA RACE`, `[\w.]*(Error|Exception)\b`,
			`\S+:\d+:\d+: `, `\S+:? (- )?error\b`, `.*\bFAILED\b`),
		incidental: regexp.MustCompile(`[\d.]+ ?(ns|µs|ms|s|seconds)\b|duration_ms:? [\d.]+|0x[0-9a-f]+|` +
			`\d+:\d\d:\d\d[.\d]*|\(\d+\) panicked|goroutine \d+|/(tmp|var/folders)/\S+|\(cached\)`),
	}
})

// A passage is the lines from one heading, divider or passing test to the next.
type passage struct {
	start int
	lines []string
	// failing indexes lines.
	failing []int
}

// failures returns the passages that tell of a failure, each once.
func failures(lines []string) (found []passage) {
	var (
		d       = runners()
		current passage
		seen    = map[string]bool{}
	)
	end := func(next int) {
		if len(current.failing) > 0 {
			key := strings.TrimSpace(strings.Join(current.lines, "\n"))
			if !seen[key] {
				found = append(found, current)
			}
			seen[key] = true
		}
		current = passage{start: next}
	}
	for i, line := range lines {
		start := line[:min(len(line), patternReach)]
		if d.passing.MatchString(start) {
			end(i + 1)
			continue
		}
		heading := d.heading.MatchString(start)
		if heading || d.divider.MatchString(start) {
			end(i)
		}
		if heading || d.failing.MatchString(start) {
			current.failing = append(current.failing, len(current.lines))
		}
		current.lines = append(current.lines, line)
	}
	end(len(lines))
	return found
}

// Excerpt returns about limit bytes of a command's output: its failures, wherever
// they lie, and its end. Output that is short enough is returned whole.
func Excerpt(output string, limit int) string {
	if len(output) <= limit {
		return output
	}
	s := newSieve()
	s.add(strings.TrimRight(output, "\n"))
	return s.excerpt(limit)
}

func (s *sieve) excerpt(limit int) string {
	lines := s.lines()
	texts := make([]string, len(lines))
	for i, l := range lines {
		texts[i] = l.text
	}
	ranks := rankLines(texts)
	byRank := func(a, b int) int { return cmp.Or(cmp.Compare(ranks[a], ranks[b]), cmp.Compare(a, b)) }

	kept := map[int]bool{}
	var shown []line
	for _, i := range slices.SortedFunc(maps.Keys(ranks), byRank) {
		number := lines[i].number
		limit -= len(texts[i]) + len("\n")
		if !kept[number-1] && !kept[number+1] {
			limit -= len(leftOut(s.count))
		}
		if limit < 0 {
			break
		}
		kept[number] = true
		shown = append(shown, lines[i])
	}
	slices.SortFunc(shown, func(a, b line) int { return cmp.Compare(a.number, b.number) })
	return render(shown, 0)
}

// rankLines gives the lines that are worth showing a rank, lowest first. Nearness to a
// failure counts, and so does coming early: a few failures explained beat many named.
func rankLines(lines []string) map[int]int {
	ranks := map[int]int{}
	offer := func(line, rank int) {
		if old, ranked := ranks[line]; !ranked || rank < old {
			ranks[line] = rank
		}
	}
	seen := map[string]bool{}
	for _, p := range failures(lines) {
		for _, at := range p.failing {
			// A heading is not repeated unless its passage differs, so only the lines under one are compared.
			if seen[p.lines[at]] && at > 0 {
				continue
			}
			seen[p.lines[at]] = true
			for i := max(0, at-linesBefore); i < min(len(p.lines), at+linesAfter); i++ {
				if i == 0 || p.lines[i] != p.lines[i-1] {
					offer(p.start+i, len(seen)+max(at-i, i-at))
				}
			}
		}
	}
	ends := lastLines
	if len(seen) == 0 {
		// Nothing is known of this output, so its two ends are the best guess.
		ends = min(len(lines), endLines)
		for i := range ends {
			offer(i, 2*i)
		}
	}
	for back := range min(ends, len(lines)) {
		offer(len(lines)-1-back, back)
	}
	return ranks
}

// Signature is the same for two outputs that tell of the same failures, whatever their order and timing.
func Signature(output string) string {
	output = runners().incidental.ReplaceAllString(output, "")
	lines := strings.Split(output, "\n")
	slices.Sort(lines)
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(strings.Join(slices.Compact(lines), "\n"))))
}
