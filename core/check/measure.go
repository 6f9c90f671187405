package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"goal/core/config"
	"goal/core/event"
	"goal/core/git"
	"goal/core/proc"
	"goal/core/text"
)

// Measure runs a goal's metric as many times as it has samples. A time or
// a size is given in unit, or else in that of the first run.
func (s Site) Measure(ctx context.Context, emit event.Sink, goal config.Goal, unit string) (Measurement, error) {
	emit(event.Event{Kind: event.Checking, Text: goal.Metric.Command})
	var runs []float64
	for range goal.Metric.Samples {
		reading, err := s.sample(ctx, goal)
		if err != nil {
			return Measurement{}, fmt.Errorf("the metric `%s` gave no number: %w", goal.Metric.Command, err)
		}
		unit = cmp.Or(unit, reading.Unit)
		runs = append(runs, reading.In(unit))
	}
	measured := Summarize(runs)
	measured.Unit = unit
	return measured, nil
}

func (s Site) sample(ctx context.Context, goal config.Goal) (Reading, error) {
	outcome, err := s.runCode(ctx, proc.Command{
		Script: goal.Metric.Command, Dir: goal.Dir, Timeout: goal.CheckTimeout, StdoutOnly: true, Limit: 1 << 20,
	})
	if err != nil {
		return Reading{}, err
	}
	if outcome.ExitCode != 0 && !CountedNothing(goal.Metric.Command, outcome.Outcome) {
		return Reading{}, fmt.Errorf("it %s: %s", outcome.Status, text.Line(outcome.Stderr, 200))
	}
	return Read(outcome.Output, goal.Metric.Direction)
}

// CloseCall is an attempt that one measurement cannot tell from the best.
type CloseCall struct {
	Repo          *git.Repo
	Goal          config.Goal
	Best, Attempt Layout
	Unit          string
}

// Decide runs the best and the attempt in turn, each in a copy so that neither has the
// better place, until it is clear whether the attempt gains. It measures the attempt anew.
func (s Site) Decide(ctx context.Context, emit event.Sink, c CloseCall) (Call, Measurement, error) {
	const best, attempt = 0, 1
	emit(event.Event{Kind: event.Checking, Text: c.Goal.Metric.Command})
	var sites [2]Site
	for i, layout := range []Layout{c.Best, c.Attempt} {
		copied, err := NewCopy(c.Repo, layout)
		if err != nil {
			return NoGain, Measurement{}, err
		}
		defer copied.Remove()
		sites[i] = s.in(copied, c.Goal.Dir)
		// The first run in a copy has to build it, and does not count.
		if _, err := sites[i].sample(ctx, c.Goal); err != nil {
			return NoGain, Measurement{}, err
		}
	}
	var gains, runs []float64
	call, start := TooClose, time.Now()
	for call == TooClose {
		var pair [2]float64
		for turn := range pair {
			side := (turn + len(gains)) % 2 // Each goes first as often as the other.
			reading, err := sites[side].sample(ctx, c.Goal)
			if err != nil {
				return NoGain, Measurement{}, err
			}
			pair[side] = reading.In(c.Unit)
		}
		runs = append(runs, pair[attempt])
		gains = append(gains, Gained(c.Goal.Metric.Direction, pair[best], pair[attempt]))
		call = ComparePairs(gains, time.Since(start) > c.Goal.CheckTimeout/3)
	}
	wins := len(slices.DeleteFunc(slices.Clone(gains), func(gain float64) bool { return gain <= 0 }))
	emit.Notice("A close call: run in turn with the best, the attempt won %d of %s.", wins, text.Count(len(gains), "pair"))
	return call, Summarize(runs), nil
}
