package view

import (
	"fmt"
	"strings"

	"goal/core/history"
	"goal/core/rules"
	"goal/core/text"
)

// These keep a report within the 65,536 characters of a pull request's description.
const (
	markdownRows    = 100
	markdownDetails = 20
	markdownBlock   = 1 << 10
	markdownLong    = 4 << 10
)

// Markdown returns a report for a pull request or a CI summary. Whatever a user or an
// agent wrote is set as code: only there does a forge make no link, image or mention of it.
func Markdown(r *history.Report) string {
	var b strings.Builder
	fmt.Fprintf(&b, "## %s\n\n%s", joined(": ", "Goal "+code(r.Name), string(r.Status)), block(r.Objective, markdownLong))
	for _, f := range facts(r) {
		fmt.Fprintf(&b, "- **%s:** %s\n", f.Label, f.Value)
	}
	for _, check := range r.Checks[:min(len(r.Checks), markdownDetails)] {
		fmt.Fprintf(&b, "- **Check:** %s\n", code(check))
	}
	b.WriteString("\n" + block(r.Reason, markdownLong) + partsTable(r.Parts))

	steps := r.Steps[max(0, len(r.Steps)-markdownRows):]
	b.WriteString("| Step | Summary | Result | Time | Commit |\n|---|---|---|--:|---|\n")
	for _, step := range steps {
		fmt.Fprintf(&b, "| %s | %s | %s | %s | %.7s |\n",
			code(label(step.Step)), code(step.Subject), code(colours(false).figures(step.Step)), took(step), step.Commit)
	}
	if earlier := len(r.Steps) - len(steps); earlier > 0 {
		fmt.Fprintf(&b, "\n`goal log` also has the %s before these.\n", text.Count(earlier, "step"))
	}
	var details string
	for _, step := range steps[max(0, len(steps)-markdownDetails):] {
		if (step.Turn > 0 || step.Step.Step == rules.StepJudge) && step.Body != "" {
			details += block(fmt.Sprintf("%s: %s\n\n%s", label(step.Step), step.Subject, step.Body), markdownBlock)
		}
	}
	b.WriteString(folded("What the turns reported", details) + folded("Files changed", block(r.Stat, markdownLong)))
	return inert(b.String())
}

func took(step history.ReportStep) string {
	if step.Seconds == 0 {
		return ""
	}
	return duration(step.Seconds)
}

// fact is one headline figure. It holds no one's prose.
type fact struct{ Label, Value string }

func facts(r *history.Report) []fact {
	all := []fact{{"Turns", turns(r.Turns, r.TurnsLimit)}, {"Time", duration(r.Seconds)}}
	if r.Cost > 0 {
		all = append(all, fact{"Cost", dollars(r.Cost)})
	}
	// As when a judge gave no verdict, or was paused.
	inSteps := rules.Counters{}
	for _, step := range r.Steps {
		inSteps = step.AddTo(inSteps)
	}
	if rest := r.Beyond(inSteps).Cost; rest >= 0.01 {
		all = append(all, fact{"Cost outside the steps", dollars(rest)})
	}
	if r.Tokens > 0 {
		all = append(all, fact{"Tokens", compact(r.Tokens)})
	}
	if m := r.Metric; m != nil {
		all = append(all, fact{"Metric", gain(m)})
	}
	return all
}

// fence is a run of backticks that s does not hold.
func fence(s string, least int) string {
	ticks := strings.Repeat("`", least)
	for strings.Contains(s, ticks) {
		ticks += "`"
	}
	return ticks
}

// code sets a line as a code span. A bar would end a table's cell even there.
func code(s string) string {
	if s = strings.ReplaceAll(text.Line(s, 100), "|", "¦"); s == "" {
		return ""
	}
	if ticks := fence(s, 1); ticks != "`" {
		return ticks + " " + s + " " + ticks
	}
	return "`" + s + "`"
}

func block(s string, limit int) string {
	if s = strings.TrimRight(text.Clean(text.Clip(s, limit)), " \n"); s == "" {
		return ""
	}
	return fmt.Sprintf("%stext\n%s\n%[1]s\n\n", fence(s, 3), s)
}

func folded(title, content string) string {
	if content == "" {
		return ""
	}
	return "\n<details><summary>" + title + "</summary>\n\n" + content + "</details>\n"
}
