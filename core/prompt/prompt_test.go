package prompt_test

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"goal/core/check"
	"goal/core/prompt"
	"goal/core/workspace"
)

var update = flag.Bool("update", false, "write the golden files")

func continuing() prompt.Goal {
	return prompt.Goal{
		Objective: "Make the parser accept trailing commas",
		Turn:      4,
		Left:      []string{"16 turns after this one", "1h30m", "$3.20"},
		PlanFile:  ".goal/plans/commas.md",
		Checks:    []string{"go vet ./...", "go test ./..."},
		Protect:   []string{"*_test.go"},
		Failures: []check.Failure{
			{Command: "go test ./...", Status: "failed with status 1", Output: "--- FAIL: TestList\n```\nwant 3\n"},
		},
		Review: "Maps still refuse a trailing comma.",
		Inbox: []workspace.Message{
			{From: workspace.FromUser, Text: "Calls too."},
			{From: workspace.FromRunner, Text: "The user undid turn 2."},
		},
	}
}

func TestGolden(t *testing.T) {
	t.Parallel()
	first := prompt.Goal{
		Objective: "Fix the build",
		Turn:      1,
		Left:      []string{"99 turns after this one"},
		Briefing:  &prompt.Briefing{},
	}
	handover := continuing()
	handover.Plan, handover.UserNotes = "1. Lists\n2. Maps", "Leave the lexer alone."
	handover.Briefing = &prompt.Briefing{
		Notes:       "- [x] lists\n- [ ] maps",
		Said:        []string{"Keep the old error text."},
		Checkpoints: []string{"1a2b3c4 Accept commas in lists"},
		ReportFile:  true,
	}
	metric := prompt.Goal{
		Objective: "Make the parser faster",
		Turn:      3,
		Left:      []string{"7 turns after this one"},
		Checks:    []string{"test -z \"`gofmt -l .`\""},
		Metric: &prompt.Metric{
			Command: "./bench.sh",
			Better:  "lower",
			Best:    "140",
			Noise:   "3",
			Target:  "120",
			Tried:   []string{"Pool tokens (139 is within the noise of 140)"},
		},
	}
	judge := prompt.Judge{
		Objective: handover.Objective, Plan: handover.Plan, UserNotes: handover.UserNotes, Said: handover.Briefing.Said,
		Claim: "Accept commas in maps", Dir: "parser", FirstFailure: "`go test` failed with status 1",
		Checks:    []check.Pass{{Command: "go vet", Status: "passed"}, {Command: "go test", Status: "passed", Output: "ok"}},
		Redefined: []string{"map_test.go"}, Doubt: "the turns changed map_test.go", Failure: &handover.Failures[0],
		Changes: check.Overview{Files: "M map.go (+1 -0)", Diff: "+allowComma()"}, WholeDiff: "whole.diff",
	}
	for name, render := range map[string]func() (string, error){
		"first": first.Work, "continuing": continuing().Work, "handover": handover.Work, "metric": metric.Work,
		"plan": first.Planning, "plan-revised": handover.Planning, "judge": judge.Render,
		"judge-shallow": prompt.Judge{
			Objective: metric.Objective, Claim: "The metric went from 160 to 118.", Metric: "./bench.sh", NoBase: true,
		}.Render,
		"tick": prompt.Tick{
			Prompt: "Watch the build", Pacing: "every 5m", Left: 3,
			Mode: "default", Allow: []string{"gh run view", "make"}, When: "gh run list", Output: "queued",
		}.Render,
		"tick-self": prompt.Tick{
			Prompt: "Watch the build", Pacing: "self-paced", Left: 3, SelfPaced: true, Mode: "edit", Notes: "Run 7 failed.",
		}.Render,
	} {
		got, err := render()
		if err != nil {
			t.Fatal(err)
		}
		path := filepath.Join("testdata", name+".md")
		if *update {
			if err := os.WriteFile(path, []byte(got+"\n"), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if want, err := os.ReadFile(path); err != nil || string(want) != got+"\n" {
			t.Errorf("%s differs (%v); -update rewrites it. Got:\n%s", path, err, got)
		}
	}
}

// Every turn pays for a continuing prompt, so its own words stay few.
func TestContinuingPromptIsShort(t *testing.T) {
	t.Parallel()
	work := prompt.Goal{
		PlanFile:  "p",
		Checks:    []string{""},
		Protect:   []string{""},
		UserNotes: "n",
		Failures:  []check.Failure{{}},
		Review:    "r",
		Inbox:     []workspace.Message{{}},
	}
	metric := work
	metric.Review, metric.Metric = "", &prompt.Metric{Target: "1", Tried: []string{""}}
	for _, data := range []prompt.Goal{work, metric} {
		if got, err := data.Work(); err != nil || len(got) >= 1024 {
			t.Errorf("%d bytes (%v):\n%s", len(got), err, got)
		}
	}
}
