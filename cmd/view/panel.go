package view

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"goal/core/app"
	"goal/core/event"
	"goal/core/rules"
	"goal/core/text"
)

const (
	widestPanel = 100
	barWidth    = 16
	// mostListed is how many of the agent's steps, other goals, loops and held edits are each shown.
	mostListed = 5
)

// panel is the part of the live view that is redrawn. It is a function of these fields alone.
type panel struct {
	colours
	app.Overview
	// focus is the goal that is shown in full, if there is one.
	focus         *app.Goal
	width, height int
}

// lines draws the panel above a footer. On a short terminal the agent's steps give way first.
func (p panel) lines(footer string) []string {
	var head, steps, tail []string
	if g := p.focus; g != nil {
		head, steps, tail = p.summary(*g), p.steps(*g), append(p.parts(*g), p.present(*g)...)
	}
	tail = append(tail, p.others()...)
	if room := p.height - 3 - len(head) - len(tail); room < len(steps) {
		steps = nil
	}
	lines := slices.Concat(head, steps, tail)
	lines = append(lines[:max(0, min(len(lines), p.height-3))], footer)
	for i, line := range lines {
		lines[i] = ansi.Truncate(p.paint(accent, "│")+" "+line, p.width, "…")
	}
	return append([]string{""}, lines...)
}

// room is the columns that a line has beside the margin.
func (p panel) room() int { return max(1, p.width-2) }

func (p panel) line(t tone, s string) string { return p.paint(t, text.Line(s, p.room())) }

// flow sets parts side by side, on as many lines as they need.
func (p panel) flow(parts ...string) (lines []string) {
	separator := p.paint(faint, " · ")
	for _, part := range parts {
		switch last := len(lines) - 1; {
		case part == "":
		case last >= 0 && ansi.StringWidth(lines[last]+separator+part) <= p.room():
			lines[last] += separator + part
		default:
			lines = append(lines, part)
		}
	}
	return lines
}

func (p panel) summary(g app.Goal) []string {
	var limit float64
	if g.TurnsLimit != nil {
		limit = float64(*g.TurnsLimit)
	}
	var bars, unlimited []string
	gauge := func(name string, used, limit float64, word func(float64) string) {
		switch {
		case limit > 0:
			title := p.paint(faint, fmt.Sprintf("%-6s", name))
			bars = append(bars, fmt.Sprintf("%s %s %s / %s", title, p.bar(used/limit), word(used), word(limit)))
		case used > 0 || name == "Time":
			unlimited = append(unlimited, p.paint(faint, name)+" "+word(used))
		}
	}
	count := func(n float64) string { return compact(int64(n)) }
	gauge("Turns", float64(g.TurnsUsed), limit, count)
	gauge("Time", g.ElapsedSeconds, g.MaxSeconds, seconds)
	gauge("Cost", g.Cost, g.MaxCost, dollars)
	gauge("Tokens", float64(g.Tokens), float64(g.MaxTokens), count)
	if m := g.Metric; m != nil {
		unlimited = append(unlimited, p.paint(faint, "Metric ")+gain(m))
	}
	var check string
	if g.LastCheck != "" {
		check = p.line(verdictTone(g.LastCheck), "last check: "+string(g.LastCheck))
	}
	return slices.Concat(
		[]string{p.line(strong, g.Objective)},
		p.flow(
			p.line(statusTone(g.Status), standing(g)),
			p.line(plain, g.Name),
			p.line(plain, g.Engine),
			p.line(plain, string(g.Mode)+" mode"),
			check,
		),
		bars,
		p.flow(unlimited...),
	)
}

func (p panel) bar(share float64) string {
	width, t := min(barWidth, p.room()/4), accent
	if share >= 0.9 {
		t = wary
	}
	full := max(0, min(width, int(share*float64(width)+0.5)))
	return p.paint(t, strings.Repeat("█", full)) + p.paint(faint, strings.Repeat("░", width-full))
}

// present is what a goal is doing, or what it is waiting for.
func (p panel) present(g app.Goal) []string {
	switch {
	case g.WaitUntil.After(p.Now):
		return []string{
			p.line(wary, joined(" · ", "Resumes "+p.countdown(g.WaitUntil), strings.TrimPrefix(g.Activity, app.Waiting))),
		}
	case g.Activity != "":
		return []string{p.line(accent, "▸ "+g.Activity)}
	case g.Status != rules.Active && g.Reason != "":
		return []string{p.line(wary, g.Reason)}
	}
	return nil
}

func (p panel) countdown(until time.Time) string {
	return fmt.Sprintf("in %s, at %s", seconds(max(0, until.Sub(p.Now).Seconds())), event.Moment(until, p.Now))
}

// others is a line for each held edit, and for each goal and loop that is not in focus.
func (p panel) others() []string {
	var held, rest []string
	for _, hold := range p.Holds() {
		held = append(held, p.line(wary, "Held: "+hold.Change+" ("+hold.File+")"))
	}
	for _, g := range p.Goals {
		if p.focus == nil || g.Name != p.focus.Name {
			rest = append(rest,
				p.line(faint, joined(" · ", g.Name, string(g.Status), "turns "+turns(g.TurnsUsed, g.TurnsLimit), g.Activity)))
		}
	}
	for _, loop := range p.Loops {
		next := string(loop.Status)
		if loop.NextAt != nil {
			next = "next " + p.countdown(*loop.NextAt)
		}
		rest = append(rest, p.line(plain, joined(" · ", loop.Name, next, loop.Pacing)))
	}
	if p.focus == nil && len(rest) == 0 {
		rest = []string{p.paint(faint, "No active goal.")}
	}
	return slices.Concat(p.few(held), p.few(rest))
}

func (p panel) few(lines []string) []string {
	if len(lines) <= mostListed {
		return lines
	}
	return append(lines[:mostListed-1], p.paint(faint, fmt.Sprintf("and %d more", len(lines)-mostListed+1)))
}
