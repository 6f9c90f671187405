package rules

import (
	"fmt"
	"strconv"

	"goal/core/config"
	"goal/core/text"
)

// recentKept bounds the lists in a metric's progress.
const recentKept = 20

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

// FormatMetric prints a measurement without the noise of its last digits.
func FormatMetric(value float64) string { return strconv.FormatFloat(value, 'g', 12, 64) }

// Unit is the one that a goal's metric is kept in, if it has one yet.
func (s State) Unit() string {
	if m := s.Progress.Metric; m != nil && m.Of == metricDigest(s.Goal.Metric) {
		return m.Unit
	}
	return ""
}

func metricDigest(m *config.Metric) string { return Digest(m.Command, string(m.Direction)) }

// NeedsMeasuring reports whether the number to beat is from other files than
// tree, another machine or another command.
func (s State) NeedsMeasuring(tree string) bool {
	if s.Goal.Metric == nil {
		return false
	}
	return s.Progress.Metric == nil || s.Progress.Metric.Of != metricDigest(s.Goal.Metric) || s.Measured != tree
}

// Measured is the number to beat, taken on the files whose fingerprint is Tree.
type Measured struct {
	Value, Noise float64
	Unit, Tree   string
	// Check is how the checks stand on those files.
	Check Verdict
}

func (e Measured) apply(s *State, out *Effects) {
	p, want := &s.Progress, s.Goal.Metric
	if p.Metric == nil || p.Metric.Of != metricDigest(want) {
		p.Metric = &Metric{Of: metricDigest(want), Start: e.Value, Kept: []float64{e.Value}}
	}
	p.Metric.Best = e.Value
	p.Metric.Noise = e.Noise
	p.Metric.Unit = e.Unit
	s.Measured = e.Tree
	if OnTarget(*want, e.Value) && e.Check != Fail {
		p.Claim = "The metric is at its target."
	}
	out.notice(fmt.Sprintf("The metric is %s, with noise of %s over %s.",
		FormatMetric(e.Value), FormatMetric(e.Noise), text.Count(want.Samples, "run")))
}

// Trial is one attempt of a metric goal.
type Trial struct {
	// Kept is set for a gain, to Value, whose runs lay Noise apart.
	Kept         bool
	Value, Noise float64
	// Idea and Why describe an attempt that is discarded, and Check is how the checks stand without it.
	Idea, Why string
	Check     Verdict
}

func (t Trial) apply(s *State, out *Effects, a Attempt) {
	p, m, want := &s.Progress, s.Progress.Metric, *s.Goal.Metric
	if t.Kept {
		out.notice(fmt.Sprintf("Kept: the metric went from %s to %s.", FormatMetric(m.Best), FormatMetric(t.Value)))
		m.Best = t.Value
		m.Noise = t.Noise
		m.Misses = 0
		m.Kept = recent(recentKept, m.Kept, t.Value)
	} else {
		out.notice(fmt.Sprintf("Discarded: %s.", t.Why))
		m.Tried = recent(recentKept, m.Tried, fmt.Sprintf("%s (%s)", t.Idea, t.Why))
		p.Check = t.Check
		if a.Tried() {
			m.Misses++
		}
	}

	onTarget := OnTarget(want, m.Best) && p.Check != Fail
	exhausted := m.Misses >= want.Patience
	settled := exhausted && len(m.Kept) > 1 && want.Target == nil
	switch {
	case p.Blocked != "":
	case onTarget, settled:
		p.Claim = Prose(fmt.Sprintf("The metric went from %s to %s, and the goal ends there.",
			FormatMetric(m.Start), FormatMetric(m.Best)))
	case exhausted:
		p.Blocked = Prose(fmt.Sprintf("stalled: no gain in %s; the best is %s",
			text.Count(m.Misses, "attempt"), FormatMetric(m.Best)))
	}
}

// settleMetric keeps the number to beat that of the files which are committed.
func (e TurnLanded) settleMetric(s *State) {
	a := e.Attempt
	switch {
	case a.Refused && e.Kept:
		// The gain is measured again with whatever the next turn does to please the hook.
		s.Progress.Metric = e.Metric
	case a.Refused:
	case a.Retouched:
		s.Measured = ""
	case e.Kept, s.Measured == a.Before:
		s.Measured = a.After
	}
}
