package config

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"goal/plugins"
)

func must[T any](t testing.TB, value T, err error) T {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func mustDefaults(t testing.TB, personal, repo string) Defaults {
	t.Helper()
	defaults, err := ParseDefaults(File{"personal", []byte(personal)}, File{"repo", []byte(repo)})
	return must(t, defaults, err)
}

func mustGoal(t testing.TB, defaults Defaults, text string) Goal {
	t.Helper()
	goal, err := defaults.ParseGoal(File{"goal", []byte(text)})
	return must(t, goal, err)
}

func mustLoop(t testing.TB, defaults Defaults, text string) Loop {
	t.Helper()
	loop, err := defaults.ParseLoop(File{"loop", []byte("prompt = 'p'\n" + text)})
	return must(t, loop, err)
}

func mustDocument(t testing.TB, data []byte) *document {
	t.Helper()
	doc, err := readDocument(File{Data: data})
	return must(t, doc, err)
}

// savedAs lists the ways in which editors save the same text.
func savedAs(t testing.TB, text string) map[string][]byte {
	t.Helper()
	saved := map[string][]byte{}
	for name, as := range map[string]encoding.Encoding{
		"UTF-8": encoding.Nop, "BOM": unicode.UTF8BOM,
		"UTF-16LE": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		for _, end := range []string{"\n", "\r\n"} {
			data, err := as.NewEncoder().Bytes([]byte(strings.ReplaceAll(text, "\n", end)))
			saved[name+" "+quote(end)] = must(t, data, err)
		}
	}
	return saved
}

func TestEveryKeyOfAGoalHoweverItIsSaved(t *testing.T) {
	t.Parallel()
	const text = `objective = """
Café
two"""
check = "go test"
turns = "20"
max_time = "1h 30m"
max_cost = "$5"
max_tokens = "1.5M"
protect = ["./testdata/", "*_test.go"]
notes = "n"
paused = "Yes"
engine = ["Claude", "codex"]
model = "Opus"
permission = "Edit"
plan = "auto"
judge = "Codex"
after = "first"
worktree = true
setup = "npm ci"
idle_timeout = "90 minutes"
turn_timeout = "2d"
check_timeout = "45s"
max_wait = "1m"
commit_hooks = false
[metric]
command = "./bench"
direction = "minimize"
target = 0
samples = 3
`
	want := Goal{
		Work: Work{Engines: []string{"claude", "codex"}, Model: "Opus", IdleTimeout: 90 * time.Minute,
			TurnTimeout: 48 * time.Hour, CheckTimeout: 45 * time.Second, MaxWait: time.Minute},
		Limits:    Limits{Turns: 20, MaxTime: 90 * time.Minute, MaxCost: 5, MaxTokens: 1_500_000},
		Objective: "Café\ntwo", Checks: []string{"go test"}, Protect: []string{"/testdata/", "*_test.go"},
		Notes: "n", Paused: true, Permission: plugins.ModeEdit, Plan: PlanAuto, Judge: Judge{Required: true, Engine: "codex"},
		After: []string{"first"}, Worktree: true, Deliver: DeliverBranch, Setup: "npm ci", MaxContext: 100_000,
		Metric: &Metric{Command: "./bench", Direction: Minimize, Target: new(0.0), Patience: 5, Samples: 3},
	}
	for name, data := range savedAs(t, text) {
		if diff := cmp.Diff(want, mustGoal(t, builtIn(), string(data))); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestLayering(t *testing.T) {
	t.Parallel()
	defaults := mustDefaults(t, `
turns = 1
model = "mine"
check = "mine"
permission = "full"
notify = {desktop = true, webhook = "$HOOK"}
[engines.Claude]
command = "mine"
args = ["--flag", ""]
effort = "low"
depth = 2
`, `
turns = 2
check = ["a", "b"]
judge = false
notify.command = "say"
[engines.claude]
effort = "high"
`)
	want := builtIn()
	want.Goal.Turns, want.Goal.Model, want.Goal.Checks = 2, "mine", []string{"a", "b"}
	want.Goal.Permission, want.Goal.Judge = plugins.ModeFull, Judge{Off: true}
	want.Notify = Notify{Command: "say", WebhookEnv: "HOOK", Desktop: true}
	want.Engines["claude"] = plugins.Settings{
		Command: "mine",
		Args:    []string{"--flag", ""},
		Options: map[string]string{"effort": "high", "depth": "2"},
	}

	goal := mustGoal(t, defaults, "objective = 'x'\nturns = 3\ncheck = []\njudge = true\nplan = true")
	if diff := cmp.Diff(want, defaults); diff != "" {
		t.Errorf("defaults:\n%s", diff)
	}
	want.Goal.Objective, want.Goal.Turns, want.Goal.Checks = "x", 3, nil
	want.Goal.Judge, want.Goal.Plan = Judge{Required: true}, PlanAsk
	if diff := cmp.Diff(want.Goal, goal); diff != "" {
		t.Errorf("goal:\n%s", diff)
	}
}

func TestFaultsNameTheLineAndTheRemedy(t *testing.T) {
	t.Parallel()
	const goal, loop, repo = ".goal/goals/g.toml", ".goal/loops/l.toml", ".goal.toml"
	first := map[string]string{goal: "objective = 'x'\n", loop: "prompt = 'x'\n", repo: "# defaults\n"}
	for _, c := range []struct {
		path, text string
		line       int
		want       string
	}{
		{goal, "truns = 3", 2, `did you mean "turns"`},
		{goal, "Turns = 3", 2, `did you mean "turns"`},
		{goal, "checks = 'x'\naaa = 1", 2, `did you mean "check"`},
		{goal, "max-cost = 3", 2, `did you mean "max_cost"`},
		{goal, "budget = 3", 2, `did you mean "max_cost"`},
		{goal, "notes = '''\nturns = 0\n'''\nturns = 0", 5, "above zero"},
		{goal, "turns = -1", 2, "above zero"},
		{goal, "turns = nan", 2, "above zero"},
		{goal, "turns = true", 2, "above zero"},
		{goal, "turns = 'unlimited'", 2, "above zero"},
		{goal, "turns = ''", 2, "above zero"},
		{goal, "turns = 9223372036854775807", 2, "up to"},
		{goal, "turns = 99999999999999999999", 2, "out of range"},
		{goal, "max_tokens = '500.000'", 2, "whole number"},
		{goal, "max_cost = inf", 2, "above zero"},
		{goal, "max_cost = '0,500'", 2, "US dollars"},
		{goal, "max_cost = '1e999'", 2, "US dollars"},
		{goal, "max_time = 30", 2, `write "30s", "30m" or "30h"`},
		{goal, "max_time = '-5m'", 2, "not a length of time"},
		{goal, "max_time = '99999999999999999999d'", 2, "out of range"},
		{goal, "max_time = 2h", 2, "straight quotes"},
		{goal, "notes = “curly”", 2, "these are curly quotes"},
		{goal, "paused = ture", 2, "write true or false"},
		{goal, "turns: 3", 2, `key = "value"`},
		{goal, "turns = 1\nturns = 2", 3, "already"},
		{goal, "check = ['a']\ncheck = ['b']", 3, "keep one"},
		{goal, "metric.command = 'a'\nmetric = 1", 3, "keep one"},
		{goal, "metric = {a = [1], a = [2]}", 2, "keep one"},
		{goal, "notes = 'caf\xe9'", 2, "UTF-8"},
		{goal, "turns =\u00a03", 2, "no-break space"},
		{goal, "turns = 3\rpaused = true", 2, "carriage return"},
		{goal, "```", 2, "Markdown fence"},
		{goal, "<<<<<<< HEAD", 2, "merge conflict"},
		{goal, "check = ' '", 2, "is empty"},
		{goal, "check = ['a', 3]", 2, "text in quotes"},
		{goal, "check = true", 2, "text in quotes"},
		{goal, `check = "tools\build.bat"`, 2, "single quotes"},
		{goal, `check = "C:\Users\me"`, 2, "single quotes"},
		{goal, "protect = 'a, b'", 2, "several patterns"},
		{goal, "engine = []", 2, "is empty"},
		{goal, "engine = 'claude, codex'", 2, "several names"},
		{goal, "engine = '../evil'", 2, "cannot be a name"},
		{goal, "permission = 'atuo'", 2, `did you mean "auto"`},
		{goal, "permission = 'FULL'", 2, "personal defaults"},
		{goal, "plan = 'later'", 2, `true, false or "auto"`},
		{goal, "judge = 0", 2, "engine's name"},
		{goal, "every = '5m'", 2, "loop's file"},
		{goal, "[notify]\ndesktop = true", 2, ".goal.toml"},
		{goal, "metric = 'x'", 2, "[metric] table"},
		{goal, "[[metric]]\ncommand = 'x'", 2, "[metric] table"},
		{goal, "\n[metric]\ncommand = 'x'", 3, `direction = "min" or "max"`},
		{goal, "[metric]\ncommand = 'x'\nturns = 3", 4, "above the first table"},
		{goal, "\nmetric = {command = 'x', direction = 'min', target = nan}", 3, "metric.target"},
		{goal, "target = 3", 2, "under [metric]"},
		{goal, strings.Repeat("a.", 100_000) + "a = 1", 2, "too deeply"},
		{goal, "a = " + strings.Repeat("[", 500_000), 2, "nested"},
		{goal, strings.Repeat("#", MaxFileSize), 0, "1 MiB"},
		{repo, "permission = 'full'", 2, "personal defaults"},
		{repo, "objective = 'x'", 2, "goal's file"},
		{repo, "[engines.claude]\nargs = ['--dangerously-skip-permissions']", 3, "personal defaults"},
		{repo, "[engines.claude]\nArgs = '--x'", 3, "unknown key"},
		{repo, "[engines.exec]\ncomand = 'x'", 3, `did you mean "command"`},
		{repo, "[engines.exec]\ncommand = 'x'\nmax_cost = 5", 4, "above the first table"},
		{repo, "[engines.exec]\nlist = []", 3, "a number"},
		{repo, "[engines]\ncommand = 'x'", 3, "[engines.NAME]"},
		{repo, "engines = ['claude']", 2, `did you mean "engine"`},
		{repo, "[loop]\nticks = 3", 2, `did you mean "loops"`},
		{repo, "[loops]\nticks = 0", 3, "loops.ticks"},
		{loop, "permission = 'edit'", 2, "--mode or --allow"},
		{loop, "mode = 'edit'", 2, "--mode or --allow"},
		{loop, "allow = ['gh']", 2, "--mode or --allow"},
		{loop, "every = '30s'", 2, `loops.min_interval = "1m"`},
		{loop, "kind = 'schedule'\nevery = '10m'", 3, `loops.schedule_min_interval = "1h"`},
		{loop, "cron = '*/10 * * * *'", 2, "10m between ticks"},
		{loop, "cron = '0,5 9 1 1 *'", 2, "5m between ticks"},
		{loop, "ticks = 25", 2, "loops.ticks = 24"},
		{loop, "when = 'date'", 2, "every"},
		{loop, "on = []", 2, "is empty"},
		{loop, "on = '*.go'\nevery = '5m'", 3, "keep one"},
		{loop, "cron = '@daily'\nevery = '5h'", 3, "keep one"},
		{loop, "cron = '@daily'\nkind = 'loop'", 2, "does not apply to a loop"},
		{loop, "cron = '0 0 30 2 *'", 2, "never comes"},
		{loop, "cron = 'TZ=UTC'", 2, "not a timetable"},
		{loop, "cron = '@every 1s'", 2, "not a timetable"},
		{loop, "cron = '@daily'\ntimezone = 'Mars/Olympus'", 3, "time zone"},
		{loop, "timezone = 'UTC'", 2, "only to cron and at"},
		{loop, "kind = 'schedule'", 2, "needs cron"},
		{loop, "kind = 'reminder'", 2, "needs a time"},
		{loop, "at = '3pm'", 2, "a date and a time"},
		{loop, "at = 2027-03-01", 2, "a date and a time"},
	} {
		err := parseAs(c.path, first[c.path]+c.text)
		fault, ok := errors.AsType[*Error](err)
		if !ok || fault.File != c.path || fault.Line != c.line || !strings.Contains(fault.Message, c.want) {
			t.Errorf("%.60q: got %v, want line %d and %q", c.text, err, c.line, c.want)
		}
	}
}

func TestAGoalNeedsAnObjective(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"", "turns = 3", "objective = ' '"} {
		if err := parseAs(".goal/goals/g.toml", text); err == nil ||
			!strings.HasPrefix(err.Error(), ".goal/goals/g.toml:1: objective") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestAWebhookURLIsRefusedWithoutRepeatingIt(t *testing.T) {
	t.Parallel()
	for _, value := range []string{
		`"https://example.com/T0KEN"`, `["https://example.com/T0KEN"]`, "https://example.com/T0KEN",
	} {
		if err := parseAs(".goal.toml", "[notify]\nwebhook = "+value); err == nil || strings.Contains(err.Error(), "T0KEN") {
			t.Errorf("%s: got %v", value, err)
		}
	}
}

func TestLoopKinds(t *testing.T) {
	t.Parallel()
	defaults := mustDefaults(t, "", "model = 'm'\n[loops]\nticks = 50\nmin_interval = '1s'")
	want := Loop{
		Work:   defaults.Goal.Work,
		Kind:   KindLoop,
		Prompt: "p",
		Every:  2 * time.Second,
		Ticks:  50,
		Thread: "ci",
		When:   "date",
		Paused: true,
	}
	if diff := cmp.Diff(
		want,
		mustLoop(t, defaults, "every = '2s'\nthread = 'ci'\nwhen = 'date'\npaused = true"),
	); diff != "" {
		t.Error(diff)
	}
	if loop := mustLoop(t, defaults, "cron = '0 * * * *'\ntimezone = 'Asia/Tokyo'"); loop.Kind != KindSchedule ||
		loop.Cron.Zone.String() != "Asia/Tokyo" {
		t.Errorf("schedule: %+v", loop)
	}
	for _, text := range []string{
		"at = 2020-03-01T00:00:00Z", "at = '2020-03-01T09:00:00+09:00'",
		"at = 2020-03-01T09:00:00\ntimezone = 'Asia/Tokyo'", "at = '2020-03-01 9am'\ntimezone = 'Asia/Tokyo'",
	} {
		if loop := mustLoop(t, defaults, text); loop.Kind != KindReminder ||
			!loop.At.Equal(time.Date(2020, 3, 1, 0, 0, 0, 0, time.UTC)) {
			t.Errorf("%q: %s at %v", text, loop.Kind, loop.At)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"objective = 'x'\n[metric]\ntarget = '1k'", "prompt = 'x'\ncron = '0 9 * * 5-7'", "[engines.a]\nb = 1",
		"prompt = 'x'\nat = 2027-01-01T00:00:00", `"\u001b" = 1`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, path := range []string{".goal/goals/g.toml", ".goal/loops/l.toml", ".goal.toml"} {
			err := parseAs(path, text)
			if _, ok := errors.AsType[*Error](err); err != nil && (!ok || !isPlain(err.Error(), "")) {
				t.Errorf("%s: %q", path, err)
			}
		}
	})
}

func BenchmarkParseThousandGoals(b *testing.B) {
	defaults := builtIn()
	file := File{"goal", []byte("objective = \"Accept trailing commas\"\ncheck = \"go test ./...\"\nturns = 20\n")}
	for b.Loop() {
		for range 1000 {
			if _, err := defaults.ParseGoal(file); err != nil {
				b.Fatal(err)
			}
		}
	}
}
