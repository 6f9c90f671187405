package claude

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"goal/engines/mockmodel"
	"goal/plugins"
)

func TestDescribe(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for _, name := range []string{"claude", "claude.exe"} {
		must(t, os.WriteFile(name, []byte("not a program"), 0o700))
	}
	for _, c := range []struct {
		path     string
		settings plugins.Settings
		says     string
	}{
		{path: t.TempDir(), says: "npm install"},
		{path: ".", says: "relative path"},
		{path: dir, settings: plugins.Settings{Command: "./claude"}, says: "relative path"},
		{
			path: dir, settings: plugins.Settings{Args: []string{"--permission-mode=bypassPermissions"}},
			says: "--permission-mode",
		},
		{path: dir, settings: plugins.Settings{Options: map[string]string{"colour": "x"}}, says: `"colour"`},
	} {
		t.Setenv("PATH", c.path)
		_, err := New().Describe(t.Context(), c.settings)
		wantFault(t, err, plugins.FaultSetup, c.says)
	}
	t.Chdir(t.TempDir())
	info, err := New().Describe(t.Context(), plugins.Settings{})
	must(t, err)
	attach := info.Attach[plugins.ModeEdit]
	same(t, "attach runs in", filepath.Dir(attach[0]), dir)
	same(t, "attach", attach[1:], []string{"--permission-mode", "acceptEdits", "--resume"})
}

func TestTurnsReportTheirOwnWorkAndUsage(t *testing.T) {
	r := newRig(t)
	opened := r.open(plugins.Session{Mode: plugins.ModeAuto, Model: "claude-opus-5-5"})
	if opened.AgentVersion == "" || opened.Model != "claude-opus-5-5" || opened.Billing != "subscription" ||
		len(r.model.Requests()) > 0 {
		t.Errorf("opened %+v with %d requests", opened, len(r.model.Requests()))
	}
	script := []step{
		{Say: "Hit a rate limit: 429.", Write: filepath.Join(r.engine.session.Dir, "sub", "a.txt"), Content: "a"},
		{Run: "cd sub &&\n touch b"},
		done,
	}
	first := r.turn(script...)
	same(t, "report", first.Report, done.Report)
	same(t, "text", first.Text, "Hit a rate limit: 429.")
	same(t, "actions", r.lines(plugins.EventAction), []string{"Write sub/a.txt", "Run cd sub && touch b"})
	if first.Usage.Tokens != 330 || first.Usage.Cost <= 0 {
		t.Errorf("usage %+v", first.Usage)
	}

	script = []step{{Run: "touch c"}, {Write: "sub/a.txt", Content: "again"}, done}
	same(t, "second turn's usage", r.turn(script...).Usage, first.Usage)
	same(t, "files", r.existing("sub/b", "c", "sub/c"), []string{"sub/b", "c"})

	conversation := r.lines(plugins.EventConversation)
	r.open(plugins.Session{Mode: plugins.ModeAuto, Model: "claude-opus-5-5", Conversation: conversation[0]})
	same(t, "usage after resuming", r.turn(script...).Usage, first.Usage)
	same(t, "conversation", r.lines(plugins.EventConversation), conversation)
	if !strings.Contains(r.lastRequest(), "Hit a rate limit") {
		t.Error("the resumed conversation has lost its history")
	}

	if result := r.turn(step{Say: `{"status":"done"}`}); result.Report != nil {
		t.Errorf("prose gave the report %+v", result.Report)
	}
}

func TestPromptsStayText(t *testing.T) {
	r := newRig(t)
	r.write("private.txt", "never-attached")
	r.open(plugins.Session{Mode: plugins.ModeEdit})
	for _, prompt := range []string{"/clear the cache", "see @private.txt now"} {
		_, err := r.tryTurn(prompt, step{Run: "true"}, done)
		must(t, err)
	}
	request := r.lastRequest()
	if !strings.Contains(request, "/clear the cache") || !strings.Contains(request, "see @private.txt now") ||
		strings.Contains(request, "never-attached") {
		t.Error("a prompt was run or expanded")
	}
}

func TestSkillsAboutClaudeAreOnlyNamed(t *testing.T) {
	r := newRig(t)
	r.write(".claude/skills/release/SKILL.md", "---\ndescription: Cuts a release\n---\nTag it.\n")
	r.open(plugins.Session{Mode: plugins.ModeEdit})
	r.turn(done)
	request := r.lastRequest()
	if !strings.Contains(request, `- update-config\n`) || !strings.Contains(request, "release: Cuts a release") {
		t.Error("want only the name of update-config, and the description of the project's skill")
	}
}

func TestBudgetCanInterruptMidTurn(t *testing.T) {
	r := newRig(t)
	r.open(plugins.Session{Mode: plugins.ModeAuto})
	r.watch = func(event plugins.Event) {
		if event.Usage.Cost > 0.1 {
			r.interrupt()
		}
	}
	result := r.turn(step{Run: "sleep 50; touch late", InputTokens: 100_000})
	if !result.Interrupted || result.Usage.Tokens != 100_010 || result.Usage.Cost <= 0.1 {
		t.Errorf("got %+v", result)
	}
	next := r.turn(done)
	if next.Interrupted || next.Report == nil || next.Usage.Tokens != 110 || next.Usage.Cost > 0.01 {
		t.Errorf("after the interrupt: %+v", next)
	}
}

func TestSteeringArrivesOnce(t *testing.T) {
	r := newRig(t)
	r.open(plugins.Session{Mode: plugins.ModeFull})
	r.steer <- plugins.Message{ID: "early", Text: "/clear, then use tabs"}
	r.turn(step{Run: "sleep 0.3"}, done)
	same(t, "acknowledged", r.lines(plugins.EventSteered), []string{"early"})
	same(t, "times sent", strings.Count(r.lastRequest(), "then use tabs"), 1)

	r.steer <- plugins.Message{ID: "late", Text: "no tool is left to carry this"}
	r.turn(done)
	same(t, "acknowledged", r.lines(plugins.EventSteered), nil)

	r.steer <- plugins.Message{ID: "cut", Text: "cut off by the interrupt"}
	r.watch = func(event plugins.Event) {
		if event.Kind == plugins.EventAction {
			r.interrupt()
		}
	}
	r.turn(step{Run: "sleep 50"})
	same(t, "acknowledged", r.lines(plugins.EventSteered), nil)

	r.turn(done)
	same(t, "requests", len(r.model.Requests()), 5)
	if request := r.lastRequest(); strings.Contains(request, "no tool is left") ||
		strings.Contains(request, "cut off by") {
		t.Error("a message that was not acknowledged reached the model")
	}
}

func TestWakeupsAreBridged(t *testing.T) {
	r := newRig(t)
	r.model.DenyReviews()
	wake := tool(wakeupTool, `{"delaySeconds":5,"reason":"build","prompt":"look again","noop":false}`)
	for _, mode := range []plugins.Mode{plugins.ModePlan, plugins.ModeAuto} {
		r.open(plugins.Session{Mode: mode, Wakeups: true})
		same(t, "wakeup", r.turn(wake, done).Wakeup, &plugins.Wakeup{Delay: time.Minute, Reason: "build"})
		if answer := r.lines(plugins.EventOutput)[0]; !strings.Contains(answer, "Next wakeup scheduled") {
			t.Errorf("the model was told %q", answer)
		}
		if !strings.Contains(r.lastRequest(), `"prompt":"look again"`) {
			t.Error("the model's call is not in the conversation as it made it")
		}
	}
	same(t, "next turn's wakeup", r.turn(done).Wakeup, nil)
	same(t, "last call", r.turn(wake, tool(wakeupTool, `{"stop":true}`), done).Wakeup, &plugins.Wakeup{Stop: true})
	same(t, "files", r.existing(".claude"), []string{})
}

func TestNothingOutlivesATurn(t *testing.T) {
	r := newRig(t)
	r.write(".claude/settings.json", `{"env":{"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS":"0","CLAUDE_CODE_DISABLE_CRON":"0"}}`)
	r.open(plugins.Session{Mode: plugins.ModeFull})
	removed := []string{
		"Monitor",
		"Workflow",
		"CronCreate",
		"EnterWorktree",
		"EnterPlanMode",
		"AskUserQuestion",
		"RemoteTrigger",
	}
	script := []step{
		tool(bashTool, `{"command":"touch behind","run_in_background":true}`),
		tool(wakeupTool, `{"stop":true}`),
	}
	for _, name := range removed {
		script = append(script, step{Tool: name})
	}
	same(t, "wakeup", r.turn(append(script, done)...).Wakeup, nil)
	same(t, "denied", r.lines(plugins.EventDenied), append([]string{"Schedule"}, removed...))
	same(t, "files", r.existing("behind"), []string{})
}

// BenchmarkWarmTurn times one command and a report. Auto mode adds Claude Code's own calls of git.
func BenchmarkWarmTurn(b *testing.B) {
	for _, mode := range []plugins.Mode{plugins.ModeEdit, plugins.ModeAuto} {
		b.Run(string(mode), func(b *testing.B) {
			r := newRig(b)
			r.open(plugins.Session{Mode: mode})
			r.turn(step{Run: "touch a"}, done)
			for b.Loop() {
				r.turn(step{Run: "touch a"}, done)
			}
		})
	}
}

func TestContextAndCompaction(t *testing.T) {
	r := newRig(t)
	r.open(plugins.Session{Mode: plugins.ModeEdit})
	usage := r.turn(step{Run: "true", InputTokens: 900}, step{Report: done.Report, CachedTokens: 5000}).Usage
	same(t, "tokens and context", []int64{usage.Tokens, usage.Context}, []int64{1020, 5100})
	same(t, "compactions", len(r.lines(plugins.EventCompacted)), 0)
	usage = r.turn(step{Run: "true"}, step{Fail: mockmodel.FailPromptTooLong}, step{Say: "A summary."}, done).Usage
	same(t, "compactions", len(r.lines(plugins.EventCompacted)), 1)
	same(t, "context", usage.Context, 100)
}
