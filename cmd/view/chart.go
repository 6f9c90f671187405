package view

import (
	"fmt"
	"math"
	"slices"

	"goal/core/history"
	"goal/core/rules"
)

// chart is a figure by turn. Its positions are percentages, so that it fits any width and its text keeps its size.
type chart struct {
	Title string
	// Top and Bottom label the ends of the scale, and First and Last those of the turns.
	Top, Bottom, First, Last string
	Bars, Points             []mark
	// Best is the line of the best value so far.
	Best []segment
}

type mark struct {
	X, Y, Width, Height float64
	Class, Title, Step  string
}

type segment struct{ X1, Y1, X2, Y2 float64 }

func percent(share float64) float64 { return math.Round(share*1e4) / 100 }

func charts(r *history.Report) (all []chart) {
	turns := slices.DeleteFunc(slices.Clone(r.Steps), func(s history.ReportStep) bool { return s.Turn == 0 })
	if len(turns) == 0 {
		return nil
	}
	for _, c := range []chart{
		metricChart(r, turns),
		barChart("Cost by turn", turns, func(s history.ReportStep) float64 { return s.Cost }, dollars),
		barChart("Time by turn", turns, func(s history.ReportStep) float64 { return s.Seconds }, duration),
	} {
		if len(c.Bars)+len(c.Points) > 0 {
			all = append(all, c)
		}
	}
	return all
}

// outcome is the class that colours a step.
func outcome(step history.ReportStep) string {
	switch {
	case step.Discarded != "":
		return "discarded"
	case step.Check == rules.Pass, step.Step.Step == rules.StepDone:
		return "pass"
	case step.Check == rules.Fail:
		return "fail"
	}
	return ""
}

func barChart(
	title string,
	turns []history.ReportStep,
	value func(history.ReportStep) float64,
	word func(float64) string,
) chart {
	var top float64
	for _, step := range turns {
		top = max(top, value(step))
	}
	c := chart{
		Title:  title,
		Top:    word(top),
		Bottom: "0",
		First:  label(turns[0].Step),
		Last:   label(turns[len(turns)-1].Step),
	}
	slot := 1 / float64(len(turns))
	for i, step := range turns {
		if share, width := value(step)/top, min(0.7*slot, 0.12); share > 0 {
			c.Bars = append(c.Bars, mark{
				X: percent((float64(i)+0.5)*slot - width/2), Y: percent(1 - share), Width: percent(width), Height: percent(share),
				Class: outcome(step), Title: label(step.Step) + ": " + word(value(step)), Step: step.Commit,
			})
		}
	}
	return c
}

func metricChart(r *history.Report, turns []history.ReportStep) chart {
	if r.Metric == nil {
		return chart{}
	}
	best, low, high := r.Metric.Start, r.Metric.Start, r.Metric.Start
	for _, step := range turns {
		if step.Metric != nil {
			low, high = min(low, *step.Metric), max(high, *step.Metric)
		}
	}
	c := chart{
		Title:  "Metric by attempt",
		Top:    fmt.Sprintf("%.6g", high),
		Bottom: fmt.Sprintf("%.6g", low),
		First:  "start",
		Last:   label(turns[len(turns)-1].Step),
	}
	x := func(i int) float64 { return percent(0.02 + 0.96*float64(i)/float64(len(turns))) }
	y := func(value float64) float64 {
		if high == low {
			return 50
		}
		return percent((high - value) / (high - low))
	}
	c.Points = []mark{{X: x(0), Y: y(best), Title: "start: " + rules.FormatMetric(best), Step: r.Steps[0].Commit}}
	for i, step := range turns {
		c.Best = append(c.Best, segment{x(i), y(best), x(i + 1), y(best)})
		if step.Metric == nil {
			continue
		}
		point := mark{
			X:     x(i + 1),
			Y:     y(*step.Metric),
			Class: "discarded",
			Title: label(step.Step) + ": " + rules.FormatMetric(*step.Metric),
			Step:  step.Commit,
		}
		if step.Discarded == "" {
			c.Best = append(c.Best, segment{point.X, y(best), point.X, point.Y})
			point.Class, best = "pass", *step.Metric
		}
		c.Points = append(c.Points, point)
	}
	return c
}
