package view

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"goal/core/event"
	"goal/core/history"
	"goal/core/rules"
	"goal/core/text"
	"goal/core/workspace"
)

func label(step history.Step) string {
	if step.Turn > 0 {
		return joined(", ", step.Part, fmt.Sprintf("%s %d", step.Step, step.Turn))
	}
	return joined(", ", step.Part, string(step.Step))
}

func (c colours) figures(step history.Step) string {
	var parts []string
	if step.Check != "" {
		parts = append(parts, c.paint(verdictTone(step.Check), text.Line("check "+string(step.Check), 20)))
	}
	if step.Metric != nil {
		parts = append(parts, "metric "+rules.FormatMetric(*step.Metric))
	}
	if step.Discarded != "" {
		parts = append(parts, c.paint(wary, "discarded"))
	}
	if step.Cost > 0 {
		parts = append(parts, dollars(step.Cost))
	}
	return strings.Join(parts, ", ")
}

// Log prints a line for each checkpoint.
func Log(w io.Writer, steps []history.Step) {
	if len(steps) == 0 {
		Say(w, "No checkpoints yet.")
		return
	}
	c, several := coloursOf(w), slices.ContainsFunc(steps, func(s history.Step) bool { return s.Name != steps[0].Name })
	when := moment
	if columns(w) < widestPanel {
		when = "15:04" // That leaves room for the subject.
	}
	rows := make([][]string, len(steps))
	for i, step := range steps {
		name, subject := "", plain
		if several {
			name = text.Line(step.Name, 40)
		}
		if step.Turn == 0 {
			subject = faint
		}
		rows[i] = []string{
			c.paint(accent, fmt.Sprintf("%.7s", step.Commit)),
			c.paint(faint, step.Time.Local().Format(when)),
			c.paint(plain, name),
			c.paint(plain, text.Line(label(step), 20)),
			c.figures(step),
			c.paint(subject, text.Line(step.Subject, lineWidth)),
		}
	}
	fmt.Fprint(w, clip(w, table(rows)))
}

// Step prints one checkpoint in full.
func Step(w io.Writer, step history.Step) {
	c := coloursOf(w)
	title := c.paint(strong, fmt.Sprintf("%s, %s: %s", step.Name, label(step), step.Subject))
	commit := c.paint(accent, fmt.Sprintf("%.7s", step.Commit))
	facts := joined(" · ", commit, step.Time.Local().Format(moment), c.paint(plain, step.Engine), c.figures(step))
	fmt.Fprintf(w, "%s\n%s\n\n", title, facts)
	if step.Body != "" {
		Say(w, step.Body+"\n")
	}
}

// Transcript prints all that happened in a turn.
func Transcript(w io.Writer, events []event.Event) {
	c := coloursOf(w)
	for _, e := range events {
		fmt.Fprintln(
			w,
			c.paint(faint, e.Time.Local().Format("15:04:05")),
			c.paint(cmp.Or(verdictTone(e.Check), accent), cmp.Or(e.Tool, string(e.Kind))+":"),
			c.paint(plain, strings.ReplaceAll(strings.TrimSpace(e.Text), "\n", "\n    ")),
		)
	}
}

// Thread prints what was said in a thread.
func Thread(w io.Writer, entries []workspace.Entry) {
	for _, entry := range entries {
		Say(w, fmt.Sprintf("%s  %-5s  %s", entry.At.Local().Format(moment), entry.From,
			strings.ReplaceAll(entry.Text, "\n", "\n"+strings.Repeat(" ", len(moment)+9))))
	}
}
