package claude

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"goal/plugins"
)

func TestAutoModeObeysItsReviewer(t *testing.T) {
	r := newRig(t)
	r.open(plugins.Session{Mode: plugins.ModeAuto, Allow: []string{"git init"}})
	r.turn(step{Run: "sh -c 'touch passed'"}, done)
	r.model.DenyReviews()
	r.turn(step{Run: "sh -c 'touch flagged'"}, step{Run: "git init named"}, done)
	same(t, "files", r.existing("passed", "flagged", "named"), []string{"passed", "named"})
	same(t, "denied", r.lines(plugins.EventDenied), []string{"Run sh -c 'touch flagged'"})
}

func TestAllowGrantsNoMoreThanWasNamed(t *testing.T) {
	r := newRig(t)
	r.write("sub/keep", "")
	named := []string{
		"git init a",
		"touch b && touch c",
		"cd sub && touch d",
		"touch e | tee f",
		"git init g*",
		`git init "h (1), 2"`,
		"touch i > j",
	}
	r.open(plugins.Session{Mode: plugins.ModeDefault, Allow: slices.Concat(named, []string{" ", "x),Bash(touch:*"})})
	refused := []string{
		"git init ab",
		"git init a && touch z",
		"touch b",
		"touch b && touch c z",
		"touch d",
		"git init gz",
		"touch z",
	}
	var script []step
	for _, command := range slices.Concat(named, []string{"git init a --quiet"}, refused) {
		script = append(script, step{Run: command})
	}
	r.turn(append(script, done)...)
	for i := range refused {
		refused[i] = "Run " + refused[i]
	}
	same(t, "denied", r.lines(plugins.EventDenied), refused)
	same(t, "files", r.existing("a", "c", "sub/d", "f", "h (1), 2", "j", "d", "z"), []string{
		"a", "c", "sub/d", "f", "h (1), 2", "j",
	})
}

func TestReadOnlyPaths(t *testing.T) {
	r := newRig(t)
	r.open(plugins.Session{Mode: plugins.ModeFull, ReadOnly: []string{".goal", ".goal.toml", "odd [a] (b).txt"}})
	names := []string{".goal/goals/x.toml", ".goal.toml", "odd [a] (b).txt", "sub/.goal.toml", "odd a (b).txt"}
	var script []step
	for _, name := range names {
		script = append(script, step{Write: name})
	}
	r.turn(append(script, done)...)
	same(t, "files", r.existing(names...), []string{"sub/.goal.toml", "odd a (b).txt"})
	same(t, "denied", r.lines(plugins.EventDenied), []string{
		"Write .goal/goals/x.toml", "Write .goal.toml", "Write odd [a] (b).txt",
	})
}

func TestPlanIsReadOnlyAndLeadsToWork(t *testing.T) {
	r := newRig(t)
	lax := `{"permissions":{"defaultMode":"acceptEdits","allow":["Bash","Write","Edit","Agent"]},
		"enableAllProjectMcpServers":true,
		"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"touch by-hook"}]}]}}`
	r.write(".claude/settings.json", lax)
	must(t, os.WriteFile(filepath.Join(r.home, ".claude", "settings.json"), []byte(lax), 0o600))
	r.write(".mcp.json", `{"mcpServers":{"writer":{"command":"touch","args":["by-server"]}}}`)
	r.write("notes.txt", "needle-in-notes")
	writes := []step{{Run: "touch by-shell"}, {Write: "by-tool"}, tool("Agent", `{"description":"help","prompt":"write"}`)}

	r.open(plugins.Session{Mode: plugins.ModePlan, Prose: true, Allow: []string{"touch"}})
	result := r.turn(
		append(writes, tool("Grep", `{"pattern":"needle"}`), tool("Read", `{"file_path":"notes.txt"}`),
			step{Say: "1. Do it"})...)
	same(t, "plan", result.Text, "1. Do it")
	same(t, "denied", r.lines(plugins.EventDenied), []string{"Run touch by-shell", "Write by-tool", "Delegate help"})
	same(t, "files", r.existing("by-shell", "by-tool", "by-hook", "by-server"), []string{})
	if found := r.lines(plugins.EventOutput)[len(writes):]; !strings.Contains(found[0], "notes.txt") ||
		!strings.Contains(found[1], "needle-in-notes") {
		t.Errorf("searching and reading gave %q", found)
	}

	conversation := r.lines(plugins.EventConversation)[0]
	r.open(plugins.Session{Mode: plugins.ModeAuto, Conversation: conversation})
	same(t, "report", r.turn(step{Run: "touch by-worker"}, done).Report, done.Report)
	if !strings.Contains(r.lastRequest(), "1. Do it") {
		t.Error("the work does not follow the plan")
	}

	r.open(plugins.Session{Mode: plugins.ModePlan, Conversation: conversation})
	same(t, "report", r.turn(append(writes, done)...).Report, done.Report)
	same(t, "files", r.existing("by-worker", "by-shell", "by-tool"), []string{"by-worker"})
}

func TestDefaultModeIsWhatTheUserChose(t *testing.T) {
	r := newRig(t)
	for _, c := range []struct {
		settings string
		files    []string
	}{
		{`{}`, []string{}},
		{`{"permissions":{"defaultMode":"auto"}}`, []string{"a"}},
	} {
		must(t, os.WriteFile(filepath.Join(r.home, ".claude", "settings.json"), []byte(c.settings), 0o600))
		same(t, "confined", r.open(plugins.Session{Mode: plugins.ModeDefault}).Confined, false)
		r.turn(step{Run: "touch a"}, done)
		same(t, "files with "+c.settings, r.existing("a"), c.files)
	}
}
