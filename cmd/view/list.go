package view

import (
	"fmt"
	"io"
	"slices"
	"time"

	"goal/core/app"
	"goal/core/event"
	"goal/core/rules"
	"goal/core/text"
)

// List prints a table of goals and loops.
func List(w io.Writer, rows []app.Row, now time.Time) {
	if len(rows) == 0 {
		Say(w, "Nothing is set. `goal set` makes a goal, and `goal loop` a loop.")
		return
	}
	c, cells := coloursOf(w), [][]string{{"NAME", "KIND", "STATUS", "PROGRESS", "NEXT", "TEXT"}}
	for i, title := range cells[0] {
		cells[0][i] = c.paint(faint, title)
	}
	for _, row := range rows {
		next := "-"
		if row.NextAt != nil && row.NextAt.After(now) {
			next = event.Moment(*row.NextAt, now)
		} else if row.NextAt != nil {
			next = "now"
		}
		cells = append(cells, []string{
			c.paint(strong, row.Name), string(row.Kind), c.paint(statusTone(row.Status), string(row.Status)),
			c.paint(plain, progress(row)+spending(row)), next, c.paint(plain, text.Line(row.Text, 50)),
		})
	}
	fmt.Fprint(w, clip(w, table(cells)))
	for _, row := range rows {
		if row.Reason != "" {
			fmt.Fprintln(w, fit(w, c.paint(wary, row.Name+": "+text.Line(row.Reason, lineWidth))))
		}
	}
	if slices.ContainsFunc(rows, func(row app.Row) bool { return row.Status == rules.Active && !row.Running }) {
		Say(w, "No runner is alive for what is Active: `goal run` works it, and `goal run --watch` stays for the ticks.")
	}
}

func progress(row app.Row) string {
	if row.TicksLeft != nil {
		return fmt.Sprintf("%s, %d left", text.Line(row.Pacing, 40), *row.TicksLeft)
	}
	return "turns " + turns(row.TurnsUsed, row.TurnsLimit)
}

// spending follows a loop's progress. A goal's is in its status.
func spending(row app.Row) string {
	switch {
	case row.Kind == app.KindGoal:
	case row.MaxCost > 0, row.Cost > 0 && row.MaxTokens == 0:
		return ", " + of(dollars(row.Cost), dollars(row.MaxCost), row.MaxCost > 0)
	case row.MaxTokens > 0, row.Tokens > 0:
		return ", " + of(fmt.Sprint(row.Tokens), fmt.Sprint(row.MaxTokens), row.MaxTokens > 0) + " tokens"
	}
	return ""
}
