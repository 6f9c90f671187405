package view

import (
	"fmt"
	"strings"

	"goal/core/app"
	"goal/core/history"
	"goal/core/rules"
	"goal/core/text"
)

func countMerged(parts []app.Part) string {
	merged := 0
	for _, part := range parts {
		if part.Status == app.PartMerged {
			merged++
		}
	}
	return fmt.Sprintf("%d of %d merged", merged, len(parts))
}

// partLines gives each part a line, and one that needs a person a second with the command.
func partLines(parts []app.Part) string {
	if len(parts) == 0 {
		return ""
	}
	rows := make([][]string, len(parts))
	for i, part := range parts {
		var doing string
		if g := part.Goal; g != nil {
			doing = text.Line(joined(" · ", g.Reason, g.Activity), lineWidth)
		}
		rows[i] = []string{part.Name, string(part.Status), text.Count(part.Turns, "turn"), costOf(part.Cost), doing}
	}
	lines := strings.Split(strings.TrimRight(table(rows), "\n"), "\n")
	for i, part := range parts {
		if part.Goal != nil && part.Status != rules.Active {
			lines[i] += "\n  Next: " + part.Goal.Next
		}
	}
	return countMerged(parts) + "\n" + strings.Join(lines, "\n")
}

// parts gives a line to each part that is at work, and to the first few that need a person.
func (p panel) parts(g app.Goal) []string {
	if len(g.Parts) == 0 {
		return nil
	}
	running, stopped := []string{p.paint(faint, "Parts ") + countMerged(g.Parts)}, []string{}
	for _, part := range g.Parts {
		switch at := part.Goal; {
		case at == nil:
		case at.Working, at.Activity != "":
			activity := at.Activity
			if strings.HasPrefix(activity, "Turn ") {
				activity = "" // The line has the turn already.
			}
			line := joined(" · ", part.Name, fmt.Sprint("turn ", part.Turns), costOf(part.Cost), activity)
			running = append(running, p.line(accent, "▸ "+line))
		case part.Status != rules.Active && part.Status != rules.AwaitingMerge:
			stopped = append(stopped, p.line(wary, joined(" · ", part.Name, string(part.Status), at.Reason)))
		}
	}
	return append(running, p.few(stopped)...)
}

// lane is a part on a report's time line.
type lane struct {
	history.ReportPart
	Bars []mark
}

// timeLine is a goal's parts side by side, from the first one's start to the last one's end.
type timeLine struct {
	Lanes  []lane
	Length string
}

func partsTimeLine(r *history.Report) *timeLine {
	if len(r.Parts) == 0 {
		return nil
	}
	start, length := r.Parts[0].Began, 1.0
	for _, part := range r.Parts {
		length = max(length, part.Ended.Sub(start).Seconds())
	}
	line := &timeLine{Length: duration(length)}
	for _, part := range r.Parts {
		row := lane{ReportPart: part}
		for _, step := range part.Steps {
			const thinnest = 0.005
			if step.Seconds == 0 && step.Turn == 0 {
				continue
			}
			width := min(1, max(thinnest, step.Seconds/length))
			row.Bars = append(row.Bars, mark{
				X: percent(min(1-width, max(0, step.Began().Sub(start).Seconds()/length))), Width: percent(width),
				Class: outcome(history.ReportStep{Step: step}), Step: step.Commit,
				Title: label(step) + ": " + joined(", ", duration(step.Seconds), costOf(step.Cost)),
			})
		}
		line.Lanes = append(line.Lanes, row)
	}
	return line
}

// partsTable is a report's parts in Markdown.
func partsTable(parts []history.ReportPart) string {
	if len(parts) == 0 {
		return ""
	}
	table := "| Part | Merged | Began after | Turns | Time | Cost |\n|---|---|--:|--:|--:|--:|\n"
	for _, part := range parts[:min(len(parts), markdownDetails)] {
		merged := "no"
		if part.Merged {
			merged = "yes"
		}
		table += fmt.Sprintf("| %s | %s | %s | %d | %s | %s |\n", code(part.Name), merged,
			duration(part.Began.Sub(parts[0].Began).Seconds()), part.Turns, duration(part.Seconds), costOf(part.Cost))
	}
	if more := len(parts) - markdownDetails; more > 0 {
		table += fmt.Sprintf("\n`goal report` also has the %s after these.\n", text.Count(more, "part"))
	}
	return table + "\n"
}
