package lifecycle

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"goal/core/config"
	"goal/core/text"
)

// ReadMetric takes the number on the last line of a command's output.
func ReadMetric(output string) (float64, error) {
	output = strings.TrimSpace(text.Clean(output))
	last := strings.TrimSpace(output[strings.LastIndexByte(output, '\n')+1:])
	value, err := strconv.ParseFloat(last, 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, fmt.Errorf("its last line, %q, is not a number", text.Line(last, 80))
	}
	return value, nil
}

// Summarize returns the median of some samples and how far apart they lie.
func Summarize(samples []float64) (median, spread float64) {
	sorted := slices.Sorted(slices.Values(samples))
	n := len(sorted)
	return (sorted[(n-1)/2] + sorted[n/2]) / 2, sorted[n-1] - sorted[0]
}

// Gains reports whether value beats best by more than the noise.
func Gains(direction config.Direction, best, value, noise float64) bool {
	if direction == config.Minimize {
		return best-value > noise
	}
	return value-best > noise
}

// OnTarget reports whether a metric has a target and value reaches it.
func OnTarget(metric config.Metric, value float64) bool {
	return metric.Target != nil && !Gains(metric.Direction, value, *metric.Target, 0)
}
