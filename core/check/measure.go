package check

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"goal/core/config"
	"goal/core/event"
	"goal/core/proc"
	"goal/core/text"
)

// Measurement is the median of some runs of a metric, and how far apart they lay.
type Measurement struct{ Value, Noise float64 }

// Measure runs a goal's metric as many times as it has samples.
func (s Site) Measure(ctx context.Context, emit event.Sink, goal config.Goal) (Measurement, error) {
	emit(event.Event{Kind: event.Checking, Text: goal.Metric.Command})
	var samples []float64
	for range goal.Metric.Samples {
		value, err := s.sample(ctx, goal)
		if err != nil {
			return Measurement{}, fmt.Errorf("the metric `%s` gave no number: %w", goal.Metric.Command, err)
		}
		samples = append(samples, value)
	}
	slices.Sort(samples)
	n := len(samples)
	return Measurement{Value: (samples[(n-1)/2] + samples[n/2]) / 2, Noise: samples[n-1] - samples[0]}, nil
}

func (s Site) sample(ctx context.Context, goal config.Goal) (float64, error) {
	outcome, err := s.Run(ctx, proc.Command{Script: goal.Metric.Command, Timeout: goal.CheckTimeout, StdoutOnly: true})
	if err != nil {
		return 0, err
	}
	if outcome.ExitCode != 0 {
		return 0, fmt.Errorf("it %s: %s", outcome.Status, text.Line(outcome.Stderr, 200))
	}
	return lastNumber(outcome.Output)
}

// lastNumber takes the number on the last line of a command's output.
func lastNumber(output string) (float64, error) {
	output = strings.TrimSpace(text.Clean(output))
	last := strings.TrimSpace(output[strings.LastIndexByte(output, '\n')+1:])
	value, err := strconv.ParseFloat(last, 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, fmt.Errorf("its last line, %q, is not a number", text.Line(last, 80))
	}
	return value, nil
}
