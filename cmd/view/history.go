package view

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"goal/core/checkpoint"
	"goal/core/event"
	"goal/core/review"
	"goal/core/state"
	"goal/core/text"
)

const moment = "2006-01-02 15:04"

func label(step review.Step) string {
	if step.Turn > 0 {
		return fmt.Sprintf("%s %d", step.Step, step.Turn)
	}
	return string(step.Step)
}

func figures(step review.Step) string {
	var parts []string
	if step.Check != "" {
		parts = append(parts, "check "+string(step.Check))
	}
	if step.Metric != nil {
		parts = append(parts, "metric "+checkpoint.FormatMetric(*step.Metric))
	}
	if step.Discarded != "" {
		parts = append(parts, "discarded")
	}
	if step.Cost > 0 {
		parts = append(parts, fmt.Sprintf("$%.2f", step.Cost))
	}
	return strings.Join(parts, ", ")
}

// Log prints a line for each checkpoint.
func Log(w io.Writer, steps []review.Step) {
	if len(steps) == 0 {
		Say(w, "No checkpoints yet.")
		return
	}
	several := slices.ContainsFunc(steps, func(s review.Step) bool { return s.Name != steps[0].Name })
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', tabwriter.DiscardEmptyColumns)
	for _, step := range steps {
		name := ""
		if several {
			name = text.Line(step.Name, 40)
		}
		fmt.Fprintf(table, "%.7s\v%s\v%s\v%s\v%s\v%s\n", step.Commit, step.Time.Local().Format(moment), name, text.Line(label(step), 20), text.Line(figures(step), 60), text.Line(step.Subject, lineWidth))
	}
	_ = table.Flush() // A builder takes everything.
	Say(w, strings.TrimSuffix(out.String(), "\n"))
}

// Step prints one checkpoint in full.
func Step(w io.Writer, step review.Step) {
	facts := []string{fmt.Sprintf("%.7s", step.Commit), step.Time.Local().Format(moment), step.Engine, figures(step)}
	Say(w, fmt.Sprintf("%s, %s: %s\n%s\n", step.Name, label(step), step.Subject, strings.Join(slices.DeleteFunc(facts, func(s string) bool { return s == "" }), " · ")))
	if step.Body != "" {
		Say(w, step.Body+"\n")
	}
}

// Diff prints a patch. Into a pipe or a file it goes byte for byte, so that it applies.
func Diff(w io.Writer, write func(io.Writer) error) error {
	if file, ok := w.(*os.File); !ok || !IsTerminal(file) {
		return write(w)
	}
	var patch strings.Builder
	err := write(&patch)
	fmt.Fprint(w, text.Clean(patch.String()))
	return err
}

// Transcript prints all that happened in a turn.
func Transcript(w io.Writer, events []event.Event) {
	for _, e := range events {
		Say(w, fmt.Sprintf("%s %s: %s", e.Time.Local().Format("15:04:05"), cmp.Or(e.Tool, string(e.Kind)), strings.ReplaceAll(strings.TrimSpace(e.Text), "\n", "\n    ")))
	}
}

// Thread prints what was said in a thread.
func Thread(w io.Writer, entries []state.Entry) {
	for _, entry := range entries {
		Say(w, fmt.Sprintf("%s  %-5s  %s", entry.At.Local().Format(moment), entry.From, strings.ReplaceAll(entry.Text, "\n", "\n"+strings.Repeat(" ", len(moment)+9))))
	}
}
