package view

import (
	"slices"
	"strings"
	"testing"
	"time"

	"goal/core/app"
	"goal/core/history"
	"goal/core/rules"
	"goal/core/tasks"

	"github.com/charmbracelet/x/ansi"
)

func TestPanelFitsAnyTerminal(t *testing.T) {
	t.Parallel()
	now := time.Now()
	g := app.Goal{
		Name:       "wide",
		Objective:  strings.Repeat("目標\x1b[2J\n", 90),
		Status:     rules.Active,
		TurnsUsed:  12,
		TurnsLimit: new(10),
		Cost:       1,
		MaxCost:    5,
		Notes:      strings.Repeat("- [x] 済\n", 9) + "- [ ] next\n",
		WaitUntil:  now.Add(time.Minute),
	}
	p := panel{colours: true, Overview: app.Overview{Goals: []app.Goal{g}, Now: now}, focus: &g}
	var lines []string
	for _, size := range [][2]int{{1, 3}, {9, 5}, {39, 10}, {79, 24}} {
		p.width, p.height = size[0], size[1]
		lines = p.lines("keys")
		if len(lines) >= p.height || slices.ContainsFunc(lines, func(line string) bool {
			return ansi.StringWidth(line) > p.width || strings.Contains(line, "\n") || strings.Contains(line, "\x1b[2J")
		}) {
			t.Errorf("at %v the panel is %q", size, lines)
		}
	}
	for _, want := range []string{"9 of 10 steps done", "○ next", "$1.00 / $5.00", "Resumes in 1m"} {
		if shown := ansi.Strip(strings.Join(lines, "\n")); !strings.Contains(shown, want) {
			t.Errorf("%q is not in\n%s", want, shown)
		}
	}
}

func TestPatchLineOfAnyLengthKeepsItsTextAndColour(t *testing.T) {
	t.Parallel()
	long := "--" + strings.Repeat("語", longestLine)
	var out strings.Builder
	if err := paintPatch(&out, strings.NewReader("diff --git a/x b/x\n@@ -1 +0 @@\n"+long+"\n"), true); err != nil {
		t.Fatal(err)
	}
	pieces := strings.Split(strings.TrimSpace(out.String()), "\n")[2:]
	if ansi.Strip(strings.Join(pieces, "")) != long ||
		slices.ContainsFunc(pieces, func(s string) bool { return !strings.HasPrefix(s, "\x1b[31m") }) {
		t.Errorf("the line's %d pieces differ from it, or are not all red", len(pieces))
	}
}

func TestProseJoinsOnlyWhatWasWrapped(t *testing.T) {
	t.Parallel()
	full := strings.Repeat("word ", 13) + "word"
	got := prose(full + "\nagain.\nRun `make`\n" + full + "\n- item")
	if want := []phrase{
		{full + " again.\nRun ", false},
		{"make", true},
		{"\n" + full + "\n- item", false},
	}; !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestPanelShowsTasksAndRunningParts(t *testing.T) {
	t.Parallel()
	g := app.Goal{Name: "job", Tasks: []tasks.Task{{Title: "first", Done: true}, {Title: "second"}}, Parts: []app.Part{
		{Name: "job--done", Status: app.PartMerged},
		{Name: "job--asks", Status: rules.Blocked, Goal: &app.Goal{Reason: "Which port?"}},
	}}
	for range 12 {
		g.Parts = append(g.Parts, app.Part{
			Name: "job--busy", Turns: 2, Goal: &app.Goal{Working: true, Activity: "Edit a.go"},
		})
	}
	shown := strings.Join(panel{focus: &g, width: 80, height: 40}.lines("keys"), "\n")
	for want, times := range map[string]int{
		"✓ first\n": 1, "○ second\n": 1, "1 of 14 merged": 1, "job--done": 0,
		"▸ job--busy · turn 2 · Edit a.go\n": 12, "job--asks · Blocked · Which port?": 1,
	} {
		if strings.Count(shown, want) != times {
			t.Errorf("%q is not %d times in\n%s", want, times, shown)
		}
	}
}

func TestTimeLinePlacesPartsWithTheirCost(t *testing.T) {
	t.Parallel()
	start, r := time.Now(), &history.Report{Name: "job"}
	for i, name := range []string{"<a>", "b"} {
		step := history.Step{Time: start.Add(time.Duration(i+1) * time.Minute)}
		step.Turn, step.Seconds, step.Cost = 1, 60, 1.25
		r.Parts = append(r.Parts, history.ReportPart{
			Name:     name,
			Merged:   true,
			Counters: step.AddTo(rules.Counters{}),
			Began:    step.Began(),
			Ended:    step.Time,
			Steps:    []history.Step{step},
		})
	}
	var page strings.Builder
	if err := Page(&page, r); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		`x="0%" width="50%"`, `x="50%" width="50%"`, "1 turn · 1m · $1.25", "<code>&lt;a&gt;</code>",
	} {
		if !strings.Contains(page.String(), want) {
			t.Errorf("%q is not in\n%s", want, &page)
		}
	}
}
