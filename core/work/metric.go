package work

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"goal/core/check"
	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/event"
	"goal/core/prompt"
	"goal/core/rules"
	"goal/core/text"
	"goal/core/turn"
	"goal/core/workspace"
)

func (w *Goals) needsMeasuring(g *workspace.Goal) bool {
	if g.Goal.Metric == nil {
		return false
	}
	_, tree, err := w.Pipeline.Here()
	return err != nil || g.NeedsMeasuring(tree)
}

// measureStart finds the number to beat, unless it is known.
func (w *Goals) measureStart(ctx context.Context, emit event.Sink, g *workspace.Goal) error {
	if !w.needsMeasuring(g) {
		return nil
	}
	found, err := w.Pipeline.Site.Measure(ctx, emit, g.Goal, g.Unit())
	if err != nil {
		return &rules.Stop{
			Reason: rules.Failed,
			Text:   err.Error(),
			Next:   "make the command succeed and print one number on its last line (`goal edit` changes it), then `goal run`",
		}
	}
	// Read after the commands have run: one that commits would otherwise be measured without end.
	_, tree, err := w.Pipeline.Here()
	if err != nil {
		return err
	}
	return w.apply(g, rules.Measured{
		Value: found.Value, Noise: found.Noise, Unit: found.Unit, Tree: tree, Check: w.known.checks.Verdict,
	})
}

func (s *goalTurn) Assess(ctx context.Context, t *turn.Turn) {
	g := s.goal
	if g.Goal.Metric == nil || !t.Changed || t.Checks.Failure != nil {
		return
	}
	found, err := s.pipeline.Site.Measure(ctx, s.emit, g.Goal, g.Unit())
	if err != nil {
		s.unmeasured = err
		return
	}
	best := g.Progress.Metric
	call := check.Compare(g.Goal.Metric.Direction, check.Measurement{Value: best.Best, Noise: best.Noise}, found)
	if call == check.TooClose || s.userHasEdited(t) {
		decided, again, err := s.decide(ctx, t)
		if err == nil {
			call, found = decided, again
		} else if ctx.Err() == nil {
			s.emit.Warn("The close call could not be decided in copies of the project: %v.", err)
		}
	}
	s.measured = &found
	t.Message.Metric = &found.Value
	t.Keep = call == check.Gain
}

// userHasEdited reports uncommitted work from after the first turn began, which may be what moved the number.
func (s *goalTurn) userHasEdited(t *turn.Turn) bool {
	ws := s.pipeline.Workspace
	record, _ := ws.Store.Record(s.goal.Name) // The turn has been counted in it.
	extras, err := check.FindExtras(ws.Repo, nil, nil)
	return err == nil && len(record.Worked) > 0 && check.ChangedSince(ws.Repo, usersOf(extras, t), record.Worked[0].From)
}

func usersOf(extras check.Extras, t *turn.Turn) []string {
	return slices.DeleteFunc(extras.Doubtful(), func(file string) bool { return slices.Contains(t.Files, file) })
}

// decide runs the files as the turn left them against the same without its changes.
func (s *goalTurn) decide(ctx context.Context, t *turn.Turn) (check.Call, check.Measurement, error) {
	repo := s.pipeline.Workspace.Repo
	extras, err := check.FindExtras(repo, nil, nil)
	head, headErr := repo.Head()
	if err := errors.Join(err, headErr); err != nil {
		return check.NoGain, check.Measurement{}, err
	}
	return s.pipeline.Site.Decide(ctx, s.emit, check.CloseCall{
		Repo: repo, Goal: s.goal.Goal, Unit: s.goal.Unit(),
		Best:    check.Layout{Commit: t.From, Extras: extras, With: usersOf(extras, t)},
		Attempt: check.Layout{Commit: head.Commit, Extras: extras, With: extras.Doubtful()},
	})
}

// trial is a metric goal's attempt, or nil if the turn made none.
func (s *goalTurn) trial(t *turn.Turn) *rules.Trial {
	best := s.goal.Progress.Metric
	attempted := t.Changed || t.Tried()
	switch {
	case s.goal.Goal.Metric == nil, best == nil, !attempted:
		return nil
	case t.Keep:
		return &rules.Trial{Kept: true, Value: s.measured.Value, Noise: s.measured.Noise}
	}
	return &rules.Trial{
		Idea:  strings.TrimPrefix(t.Message.Subject, checkpoint.OwnSubject("")),
		Why:   s.whyDiscarded(t, best.Best),
		Check: s.known.checks.Verdict,
	}
}

func (s *goalTurn) whyDiscarded(t *turn.Turn, best float64) string {
	switch {
	case !t.Changed:
		return "nothing was changed"
	case t.Check == rules.Fail:
		return t.Checks.Failure.String()
	case s.gaveNoNumber(t):
		return "the metric gave no number"
	case s.measured == nil:
		return "it was cut off before it was measured"
	case rules.Gains(s.goal.Goal.Metric.Direction, best, s.measured.Value, 0):
		return fmt.Sprintf("%s is within the noise of %s", rules.FormatMetric(s.measured.Value), rules.FormatMetric(best))
	}
	return fmt.Sprintf("%s is no better than %s", rules.FormatMetric(s.measured.Value), rules.FormatMetric(best))
}

// gaveNoNumber reports a metric that failed by itself, and not for being interrupted.
func (s *goalTurn) gaveNoNumber(t *turn.Turn) bool {
	return s.unmeasured != nil && (t.Whole() || t.BrokeDown())
}

// discard words the commit of an attempt that is not kept. Raw output is shown and told, and never committed.
func (s *goalTurn) discard(tx *workspace.Tx, t *turn.Turn, trial rules.Trial) error {
	t.Message.Subject = text.Line(checkpoint.OwnSubject("discard: "+trial.Idea), checkpoint.SubjectWidth)
	t.Message.Body += fmt.Sprintf("Discarded: %s.\n", trial.Why)
	var news string
	switch {
	case t.Check == rules.Fail:
		news = "The check that your discarded attempt broke said:\n\n" + prompt.Fence(t.Checks.Failure.Output)
	case s.gaveNoNumber(t):
		s.emit.Warn("%v", s.unmeasured)
		news = fmt.Sprintf("On your discarded attempt, %v", s.unmeasured)
	default:
		return nil
	}
	return tx.ChangeThread(s.goal.Thread(), func(thread *workspace.Thread) { thread.Post(workspace.FromRunner, news) })
}

func metricPrompt(g *workspace.Goal) *prompt.Metric {
	want, m := g.Goal.Metric, g.Progress.Metric
	if want == nil || m == nil {
		return nil
	}
	data := &prompt.Metric{
		Command: want.Command, Better: "higher", Tried: m.Tried,
		Best: rules.FormatMetric(m.Best), Noise: rules.FormatMetric(m.Noise),
	}
	if want.Direction == config.Minimize {
		data.Better = "lower"
	}
	if want.Target != nil {
		data.Target = rules.FormatMetric(*want.Target)
	}
	return data
}
