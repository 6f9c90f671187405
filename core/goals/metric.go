package goals

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/event"
	"goal/core/lifecycle"
	"goal/core/proc"
	"goal/core/progress"
	"goal/core/prompt"
	"goal/core/state"
	"goal/core/text"
	"goal/core/turn"
	"goal/core/workspace"
)

// recentKept bounds the lists in a metric's progress.
const recentKept = 20

// measurement is the median of some runs of the metric, or why there is none.
type measurement struct {
	value, spread float64
	err           error
}

func (w *Worker) measure(ctx context.Context, emit event.Sink, g *workspace.Goal) measurement {
	emit(event.Event{Kind: event.Checking, Text: g.Metric.Command})
	samples := make([]float64, g.Metric.Samples)
	for i := range samples {
		outcome, err := w.Shell(ctx, proc.Command{Script: g.Metric.Command, Timeout: g.CheckTimeout, StdoutOnly: true})
		if err == nil && outcome.ExitCode != 0 {
			err = fmt.Errorf("it %s: %s", turn.Status(outcome, g.CheckTimeout), text.Line(outcome.Stderr, 200))
		}
		if err == nil {
			samples[i], err = lifecycle.ReadMetric(outcome.Output)
		}
		if err != nil {
			return measurement{err: fmt.Errorf("the metric `%s` gave no number: %w", g.Metric.Command, err)}
		}
	}
	value, spread := lifecycle.Summarize(samples)
	return measurement{value: value, spread: spread}
}

func metricDigest(m *config.Metric) string { return workspace.Digest(m.Command, string(m.Direction)) }

// needsMeasuring reports whether the number to beat is from other files, another
// machine or another command.
func (w *Worker) needsMeasuring(g *workspace.Goal) bool {
	if g.Metric == nil {
		return false
	}
	_, tree, err := w.here()
	return err != nil || g.Progress.Metric == nil || g.Progress.Metric.Of != metricDigest(g.Metric) || g.Measured != tree
}

func (w *Worker) measureStart(ctx context.Context, guard *turn.Guard, g *workspace.Goal) error {
	if !w.needsMeasuring(g) {
		return nil
	}
	found := w.measure(ctx, guard.Emit, g)
	if found.err != nil {
		return &lifecycle.Stop{
			Reason: lifecycle.Failed, Text: found.err.Error(),
			Next: "make the command succeed and print a bare number last (`goal edit` changes it), then `goal run`",
		}
	}
	// Read after the commands have run: one that commits would otherwise be measured without end.
	_, tree, err := w.here()
	if err != nil {
		return err
	}
	guard.Emit.Notice("The metric is %s, with noise of %s over %s.",
		checkpoint.FormatMetric(found.value), checkpoint.FormatMetric(found.spread), text.Count(g.Metric.Samples, "run"))
	return w.change(g, func(record *state.Record) {
		p := &record.Progress
		if p.Metric == nil || p.Metric.Of != metricDigest(g.Metric) {
			p.Metric = &progress.Metric{Of: metricDigest(g.Metric), Start: found.value, Kept: []float64{found.value}}
		}
		p.Metric.Best, p.Metric.Noise, record.Measured = found.value, found.spread, tree
		if lifecycle.OnTarget(*g.Metric, found.value) && w.known.checks.Failure == nil {
			p.Claim = "The metric is at its target."
		}
	})
}

func (s *goalTurn) Assess(ctx context.Context, t *turn.Turn) {
	g := s.goal
	if g.Metric == nil || !t.Changed || t.Checks.Failure != nil {
		return
	}
	found := s.w.measure(ctx, s.w.Emit.For(g.Name), g)
	if s.measured = &found; found.err == nil {
		best := g.Progress.Metric
		t.Message.Metric, t.Keep = &found.value, lifecycle.Gains(g.Metric.Direction, best.Best, found.value, best.Noise)
	}
}

func (s *goalTurn) concludeMetric(p *progress.Progress, t *turn.Turn) {
	if p.Metric == nil || !t.Changed && !attempted(t) {
		return
	}
	// A copy, so that the goal as the turn found it is still there for settleMetric.
	m, want, emit := *p.Metric, *s.goal.Metric, s.w.Emit.For(s.goal.Name)
	if p.Metric = &m; t.Keep {
		emit.Notice("Kept: the metric went from %s to %s.", checkpoint.FormatMetric(m.Best), checkpoint.FormatMetric(s.measured.value))
		m.Best, m.Misses, m.Kept = s.measured.value, 0, lastFew(append(m.Kept, s.measured.value))
	} else {
		s.discard(&m, t)
		p.Check = s.w.known.checks.Verdict
	}
	onTarget := lifecycle.OnTarget(want, m.Best) && p.Check != checkpoint.Fail
	switch exhausted := m.Misses >= want.Patience; {
	case p.Blocked != "":
	case onTarget, exhausted && len(m.Kept) > 1 && want.Target == nil:
		p.Claim = progress.Prose(fmt.Sprintf("The metric went from %s to %s, and the goal ends there.", checkpoint.FormatMetric(m.Start), checkpoint.FormatMetric(m.Best)))
	case exhausted:
		p.Blocked = progress.Prose(fmt.Sprintf("stalled: no gain in %s; the best is %s", text.Count(m.Misses, "attempt"), checkpoint.FormatMetric(m.Best)))
	}
}

// discard records an attempt that is not kept.
func (s *goalTurn) discard(m *progress.Metric, t *turn.Turn) {
	idea, why := strings.TrimPrefix(t.Message.Subject, checkpoint.OwnSubject("")), s.whyDiscarded(t, m.Best)
	s.w.Emit.For(s.goal.Name).Notice("Discarded: %s.", why)
	m.Tried = lastFew(append(slices.Clip(m.Tried), fmt.Sprintf("%s (%s)", idea, why)))
	t.Message.Subject = text.Line(checkpoint.OwnSubject("discard: "+idea), checkpoint.SubjectWidth)
	t.Message.Body += fmt.Sprintf("Discarded: %s.\n", why)
	if attempted(t) {
		m.Misses++
	}
	// Raw output is shown and told, and never committed.
	switch {
	case t.Checks != nil && t.Checks.Failure != nil:
		t.Tell("The check that your discarded attempt broke said:\n\n" + prompt.Fence(t.Checks.Failure.Output))
	case t.Cut == nil && s.measured != nil && s.measured.err != nil:
		s.w.Emit.For(s.goal.Name).Warn("%v", s.measured.err)
		t.Tell(fmt.Sprintf("On your discarded attempt, %v", s.measured.err))
	}
}

func (s *goalTurn) whyDiscarded(t *turn.Turn, best float64) string {
	switch {
	case !t.Changed:
		return "nothing was changed"
	case t.Checks != nil && t.Checks.Failure != nil:
		return fmt.Sprintf("`%s` %s", text.Line(t.Checks.Failure.Command, 200), t.Checks.Failure.Status)
	case s.measured == nil, s.measured.err != nil && t.Cut != nil:
		return "it was cut off before it was measured"
	case s.measured.err != nil:
		return "the metric gave no number"
	case lifecycle.Gains(s.goal.Metric.Direction, best, s.measured.value, 0):
		return fmt.Sprintf("%s is within the noise of %s", checkpoint.FormatMetric(s.measured.value), checkpoint.FormatMetric(best))
	}
	return fmt.Sprintf("%s is no better than %s", checkpoint.FormatMetric(s.measured.value), checkpoint.FormatMetric(best))
}

// settleMetric keeps the number to beat that of the files which are committed.
func (s *goalTurn) settleMetric(record *state.Record, t *turn.Turn) {
	switch refused := t.Refusal != nil; {
	case s.goal.Metric == nil:
	case refused && t.Keep:
		// The gain is measured again with whatever the next turn does to please the hook.
		record.Progress.Metric = s.goal.Progress.Metric
	case !refused && (record.Measured == t.Before || t.Keep):
		record.Measured = t.After
	}
}

func lastFew[T any](items []T) []T { return slices.Clone(items[max(0, len(items)-recentKept):]) }

func metricPrompt(g *workspace.Goal) *prompt.Metric {
	m := g.Progress.Metric
	if g.Metric == nil || m == nil {
		return nil
	}
	data := &prompt.Metric{
		Command: g.Metric.Command, Better: cmp.Or(map[config.Direction]string{config.Minimize: "lower"}[g.Metric.Direction], "higher"),
		Best: checkpoint.FormatMetric(m.Best), Noise: checkpoint.FormatMetric(m.Noise), Tried: m.Tried,
	}
	if g.Metric.Target != nil {
		data.Target = checkpoint.FormatMetric(*g.Metric.Target)
	}
	return data
}
