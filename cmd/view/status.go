package view

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"goal/core/app"
	"goal/core/event"
	"goal/core/rules"
	"goal/core/text"
	"goal/core/workspace"
)

// Status prints each goal in full, and then what else there is to know.
func Status(w io.Writer, o app.Overview) {
	if len(o.Goals) == 0 {
		Say(w, "No active goal.")
	}
	if o.Last != nil {
		Say(w, lastEnded(*o.Last, o.Now))
	}
	if len(o.Goals)+len(o.Loops) == 0 && o.Last == nil && IsTerminal(w) {
		Say(w, "Next: `goal set \"what you want\"` starts work, and `goal --help` has the rest")
	}
	shown := map[string]bool{}
	for i, g := range o.Goals {
		if i > 0 {
			Say(w, "")
		}
		fmt.Fprintln(w, fit(w, coloursOf(w).goalLines(g, o.Now)))
		for _, hold := range g.Held {
			shown[hold.File] = true
		}
	}
	for _, hold := range o.Held {
		if !shown[hold.File] {
			Say(w, "Held: "+held(hold))
		}
	}
	if len(o.Loops) > 0 {
		Say(w, "")
		List(w, o.Loops, o.Now)
	}
	if o.Failure != nil {
		fmt.Fprintln(w, coloursOf(w).paint(wary, text.Line(o.Failure.String(), 2*lineWidth)))
	}
}

func held(hold workspace.Hold) string {
	return fmt.Sprintf("%s (%s) awaits `goal accept` or `goal reject`", hold.File, text.Line(hold.Change, 2*lineWidth))
}

func standing(g app.Goal) string {
	if g.Status == rules.Active && !g.Running {
		return string(g.Status) + " (no runner)"
	}
	return string(g.Status)
}

func (c colours) goalLines(g app.Goal, now time.Time) string {
	var lines []string
	tones := map[string]tone{
		"Goal":       strong,
		"Status":     statusTone(g.Status),
		"Reason":     wary,
		"Held":       wary,
		"Last check": verdictTone(g.LastCheck),
		"Next":       accent,
	}
	add := func(label, value string) {
		if value != "" {
			lines = append(lines, c.paint(faint, label+":")+" "+c.paint(tones[label], strings.ReplaceAll(value, "\n", "\n  ")))
		}
	}
	add("Goal", text.Line(g.Objective, lineWidth))
	add("Status", standing(g))
	add("Turns", turns(g.TurnsUsed, g.TurnsLimit))
	add("Time", of(seconds(g.ElapsedSeconds), seconds(g.MaxSeconds), g.MaxSeconds > 0))
	add("Reason", g.Reason)
	add("Name", g.Name)
	add("Mode", string(g.Mode))
	add("Engine", g.Engine)
	if g.Cost > 0 || g.MaxCost > 0 {
		add("Cost", of(dollars(g.Cost), dollars(g.MaxCost), g.MaxCost > 0))
	}
	if g.Tokens > 0 || g.MaxTokens > 0 {
		add("Tokens", of(strconv.FormatInt(g.Tokens, 10), strconv.FormatInt(g.MaxTokens, 10), g.MaxTokens > 0))
	}
	add("Check", text.Line(strings.Join(g.Checks, "; "), lineWidth))
	add("Last check", string(g.LastCheck))
	if m := g.Metric; m != nil {
		trend := make([]string, len(m.Kept))
		for i, value := range m.Kept {
			trend[i] = rules.FormatMetric(value)
		}
		add("Metric", fmt.Sprintf("%s (noise %s; %s since the last gain)",
			strings.Join(trend, " → "), rules.FormatMetric(m.Noise), text.Count(m.Misses, "attempt")))
	}
	add("Plan", planLines(g))
	add("Tasks", taskLines(g))
	add("Steps", stepLines(g))
	add("Parts", partLines(g.Parts))
	add("Activity", text.Line(g.Activity, lineWidth))
	if !g.WaitUntil.IsZero() {
		add("Waits until",
			fmt.Sprintf("%s (%s)", event.Moment(g.WaitUntil, now), seconds(max(0, g.WaitUntil.Sub(now).Seconds()))))
	}
	add("After", strings.Join(g.After, ", "))
	add("Work tree", g.Worktree)
	if g.Holder != nil {
		add("Holder", *g.Holder)
	}
	for _, hold := range g.Held {
		add("Held", held(hold))
	}
	add("Next", g.Next)
	return strings.Join(lines, "\n")
}

// Short prints one line for a shell prompt, or nothing. It holds no one's prose.
func Short(w io.Writer, goals []app.Goal) {
	g := app.Foremost(goals)
	if g == nil {
		return
	}
	line := fmt.Sprintf("%s %s %s", g.Name, g.Status, strings.ReplaceAll(turns(g.TurnsUsed, g.TurnsLimit), " ", ""))
	if len(goals) > 1 {
		line += fmt.Sprintf(" +%d", len(goals)-1)
	}
	Say(w, line)
}

func lastEnded(e app.Ended, now time.Time) string {
	took := Spent(e.Turns, "turn", e.Cost)
	said := fmt.Sprintf("The last, %s, was %s at %s, after %s.", e.Name, e.Result, event.Moment(e.At, now), took)
	if e.Result == rules.Done {
		said += fmt.Sprintf("\n`goal say %s \"…\"` reopens it.", e.Name)
	}
	return said
}
