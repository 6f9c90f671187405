package slack

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"goal/cmd/view"
	"goal/core/app"
	"goal/core/event"
	"goal/core/rules"
	"goal/core/text"
)

const lineWidth = 300

// command is what to type in Slack.
func (d *desk) command(words string) string { return "`@" + d.listener.client.name + " " + words + "`" }

func (d *desk) help() string {
	return strings.Join([]string{
		"Mention me with one of these:",
		"• `set make the tests pass` starts a goal. Add `--plan` to approve a plan first",
		"• `loop 5m check whether the build has completed`. With no interval it paces itself",
		"• `schedule weekdays at 9:30 summarise the commits`",
		"• `remind 20m look at the deploy`",
		"• `list`",
		"• `status`, `pause`, `resume`, `stop` or `clear`, in a thread or with a name",
	}, "\n")
}

// card says where a goal or a loop stands. It leaves out what changes by the second, since each change is a call.
func (d *desk) card(o app.Overview, name string) (card string, there bool) {
	if i := slices.IndexFunc(o.Goals, func(g app.Goal) bool { return g.Name == name }); i >= 0 {
		return d.goalCard(o.Goals[i]), true
	}
	i := slices.IndexFunc(o.Loops, func(row app.Row) bool { return row.Name == name })
	if i < 0 {
		return "", false
	}
	row := o.Loops[i]
	next := d.command("stop") + " or 🛑 cancels it."
	return lines(rowLine(row, o.Now)+".", row.Text, text.Line(row.Reason, lineWidth), next), true
}

func (d *desk) goalCard(g app.Goal) string {
	head := fmt.Sprintf("`%s` is *%s*, after %s", g.Name, g.Status, view.Spent(g.TurnsUsed, "turn", g.Cost))
	if !g.WaitUntil.IsZero() {
		head += ", and waits until " + event.Moment(g.WaitUntil, d.listener.caller.Clock.Now())
	}
	checks := "It has no check, so no command proves it done."
	if len(g.Checks) > 0 {
		checks = fmt.Sprintf("It is done only when `%s` passes.", text.Line(strings.Join(g.Checks, "` and `"), lineWidth))
	}
	if g.LastCheck != "" && len(g.Checks) > 0 {
		checks += fmt.Sprintf(" Last check: %s.", g.LastCheck)
	}
	next := "Reply here to steer it. " + d.command("pause") + " stops it."
	switch g.Status {
	case rules.Active, rules.Blocked:
	case rules.Paused, rules.TurnLimited:
		next = d.command("resume") + " carries on."
	default:
		next = strings.TrimSpace(d.withNext("", g.Next))
	}
	return lines(head+".", text.Line(g.Objective, lineWidth), checks, text.Line(g.Reason, lineWidth),
		text.Clip(strings.TrimSpace(g.Notes), 1500), next)
}

// lastCard is for a goal or a loop that is gone.
func (d *desk) lastCard(t thread) string {
	ended, _ := d.checkout.Ended() // The figures only add to the card.
	i := slices.IndexFunc(ended, func(e app.Ended) bool { return e.Name == t.Name })
	if i < 0 {
		return fmt.Sprintf("`%s` has ended.", t.Name)
	}
	e := ended[i]
	if e.Loop {
		return lines(fmt.Sprintf("`%s` has ended, after %s.", t.Name, view.Spent(e.Turns, "tick", e.Cost)), e.Text)
	}
	return lines(fmt.Sprintf("`%s` is *%s*, after %s.", t.Name, e.Result, view.Spent(e.Turns, "turn", e.Cost)), e.Text)
}

// rowLine is a row of the list, with the pacing and the ticks that are saved.
func rowLine(row app.Row, now time.Time) string {
	line := fmt.Sprintf("`%s` is *%s*", row.Name, row.Status)
	switch {
	case row.Kind == app.KindGoal:
		return line + ", after " + text.Count(row.TurnsUsed, "turn")
	case row.Thread == nil:
		return fmt.Sprintf("`%s` reminds %s", row.Name, row.Pacing)
	}
	line += ", " + row.Pacing
	if row.NextAt != nil && row.NextAt.After(now) {
		line += ", next at " + event.Moment(*row.NextAt, now)
	}
	return line + ", with " + text.Count(*row.TicksLeft, "tick") + " left"
}

func lines(all ...string) string {
	return strings.Join(slices.DeleteFunc(all, func(line string) bool { return line == "" }), "\n")
}
