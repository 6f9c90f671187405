package check

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"goal/core/config"
	"goal/core/proc"
	"goal/core/text"
)

// Reading is the number that one run of a metric gave.
type Reading struct {
	Value float64
	// Unit is set for a time or a size, which many tools print in whichever unit suits the number.
	Unit string
}

var (
	seconds = map[string]float64{
		"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "μs": 1e-6, "ms": 1e-3, "s": 1, "sec": 1, "seconds": 1, "min": 60,
	}
	sizes = map[string]float64{
		"B": 1, "bytes": 1, "kB": 1e3, "KB": 1e3, "MB": 1e6, "GB": 1e9,
		"K": 1 << 10, "M": 1 << 20, "G": 1 << 30, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30,
	}
)

// In converts the reading to a unit of its kind. With any other, it is the number as printed.
func (r Reading) In(unit string) float64 {
	for _, kind := range []map[string]float64{seconds, sizes} {
		if r.Unit != unit && kind[r.Unit] > 0 && kind[unit] > 0 {
			return r.Value * kind[r.Unit] / kind[unit]
		}
	}
	return r.Value
}

// CountedNothing reports whether a metric failed only as `grep -c` does when it counts zero.
// Any other command that fails has measured nothing, whatever it printed.
func CountedNothing(command string, outcome proc.Outcome) bool {
	counts := regexp.MustCompile(`\b[ef]?grep\b.* (-[a-zA-Z]*c[a-zA-Z]*|--count)\b`).MatchString(command)
	return counts && outcome.ExitCode == 1 && outcome.Stderr == "" && strings.TrimSpace(outcome.Output) == "0"
}

// Read takes the one number on the last line of a metric's output, or the results of `go test -bench`.
func Read(output string, direction config.Direction) (Reading, error) {
	output = strings.TrimSpace(text.Clean(output))
	last := strings.TrimSpace(output[strings.LastIndexByte(output, '\n')+1:])
	if regexp.MustCompile(`^(PASS$|(ok|\?) *\t|Benchmark\S*\s+\d+\s+[\d.]+ \S+/)`).MatchString(last) {
		return readBenchmarks(output, direction)
	}
	// Digits inside a word, as in p95, are part of a name.
	number := regexp.MustCompile(`(?:^|[^\pL\d_.])((?:\d+[hm])+[\d.]+s|` +
		`[-+]?(?:\d{1,3}(?:,\d{3})+\b|\d+|\B\.\d+)(?:\.\d+)?(?:[eE][-+]?\d+)?)(\.\d)? ?(\pL*)`)
	found := number.FindAllStringSubmatch(last, -1)
	if len(found) != 1 || found[0][2] != "" {
		return Reading{}, fmt.Errorf("its last line, %q, does not hold exactly one number", text.Line(last, 80))
	}
	printed, unit := found[0][1], found[0][3]
	if duration, err := time.ParseDuration(printed); err == nil && strings.HasSuffix(printed, "s") {
		return Reading{duration.Seconds(), "s"}, nil
	}
	value, err := strconv.ParseFloat(strings.ReplaceAll(printed, ",", ""), 64)
	if err != nil {
		return Reading{}, fmt.Errorf("the number in its last line, %q, is out of range", text.Line(last, 80))
	}
	if seconds[unit]+sizes[unit] == 0 {
		unit = ""
	}
	return Reading{value, unit}, nil
}

// readBenchmarks gives the geometric mean of the benchmarks, so that each weighs the same.
func readBenchmarks(output string, direction config.Direction) (Reading, error) {
	unit := `ns/op`
	if direction == config.Maximize {
		unit = `\S+/s`
	}
	runs := map[string][]float64{}
	result := regexp.MustCompile(`(?m)^(Benchmark\S*)\s+\d+\s(?:.*?\s)??([\d.]+) ` + unit)
	for _, match := range result.FindAllStringSubmatch(output, -1) {
		if value, err := strconv.ParseFloat(match[2], 64); err == nil {
			runs[match[1]] = append(runs[match[1]], value)
		}
	}
	if len(runs) == 0 {
		return Reading{}, errors.New("no benchmark gave a result: ns/op to minimize, or a rate such as MB/s to maximize")
	}
	mean := 1.0
	for _, name := range slices.Sorted(maps.Keys(runs)) {
		mean *= math.Pow(Summarize(runs[name]).Value, 1/float64(len(runs)))
	}
	return Reading{Value: mean}, nil
}
