package view

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"goal/core/app"
	"goal/core/event"
	"goal/core/rules"
	"goal/core/text"
)

// mostEnded keeps what is over from crowding out what is not.
const mostEnded = 20

// Everywhere prints all checkouts as one list, with what needs a person first.
func Everywhere(w io.Writer, checkouts []app.Checkout, now time.Time) {
	c := coloursOf(w)
	var (
		needy  []string
		active [][]string
		ended  []endedIn
	)
	for _, checkout := range checkouts {
		root := text.Line(checkout.Root, 2*lineWidth)
		if checkout.Problem != "" {
			needy = append(needy, c.paint(plain, root), "  "+c.paint(bad, text.Line(checkout.Problem, 4*lineWidth)))
		}
		for _, entry := range checkout.Entries {
			if entry.Needs == "" {
				active = append(active, c.activeCells(root, entry, now))
			} else {
				needy = append(needy, c.needyLines(root, entry)...)
			}
		}
		for _, e := range checkout.Ended {
			ended = append(ended, endedIn{root, e})
		}
	}
	slices.SortStableFunc(ended, func(a, b endedIn) int { return b.At.Compare(a.At) })
	sections := joined("\n",
		c.section("Needs you", strings.Join(needy, "\n")), c.section("Active", table(active)), c.endedSection(ended))
	if sections == "" {
		sections = "Nothing is set in any repository, and nothing has ended lately.\n"
	}
	fmt.Fprint(w, sections)
}

// Ended prints what has ended lately in one checkout, to follow its list.
func Ended(w io.Writer, all []app.Ended) {
	var ended []endedIn
	for _, e := range all {
		ended = append(ended, endedIn{Ended: e})
	}
	if ended != nil {
		fmt.Fprint(w, "\n", clip(w, coloursOf(w).endedSection(ended)))
	}
}

func (c colours) section(title, body string) string {
	if body == "" {
		return ""
	}
	lines := c.paint(faint, strings.ToUpper(title)) + "\n" + strings.TrimSpace(body)
	return strings.ReplaceAll(lines, "\n", "\n  ") + "\n"
}

func (c colours) needyLines(root string, e app.Entry) []string {
	lines := []string{joined("  ",
		c.paint(plain, root), c.paint(strong, e.Name), c.paint(statusTone(e.Status), string(e.Status)),
		c.paint(plain, progress(e.Row)), costOf(e.Cost))}
	if e.Needs != string(e.Status) {
		lines = append(lines, "  "+c.paint(wary, text.Line(e.Needs, 2*lineWidth)))
	}
	return append(lines, "  "+c.paint(faint, "Next:")+" "+c.paint(accent, e.Next))
}

func (c colours) activeCells(root string, e app.Entry, now time.Time) []string {
	state := "running"
	if e.NextAt != nil && e.NextAt.After(now) {
		state = "next " + event.Moment(*e.NextAt, now)
	}
	if !e.Running {
		state += ", no runner"
	}
	return []string{
		c.paint(plain, root), c.paint(strong, e.Name), string(e.Kind), state,
		c.paint(plain, progress(e.Row)), costOf(e.Cost), c.paint(plain, text.Line(e.Text, 50)),
	}
}

type endedIn struct {
	root string
	app.Ended
}

func (c colours) endedSection(ended []endedIn) string {
	var rows [][]string
	for _, e := range ended[:min(len(ended), mostEnded)] {
		result, unit := string(e.Result), "turn"
		if e.Loop && e.Result == rules.Done {
			result, unit = "ended", "tick"
		} else if e.Loop {
			result, unit = "stopped", "tick"
		}
		rows = append(rows, []string{
			c.paint(faint, e.At.Local().Format(moment)), c.paint(plain, e.root), c.paint(strong, e.Name),
			c.paint(plain, text.Line(result, 20)), text.Count(e.Turns, unit), costOf(e.Cost),
			c.paint(plain, text.Line(e.Text, 50)),
		})
	}
	body := table(rows)
	if len(ended) > mostEnded {
		body += fmt.Sprintf("and %d more", len(ended)-mostEnded)
	}
	return c.section("Ended lately", body)
}
