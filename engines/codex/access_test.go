package codex_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"goal/plugins"
)

func TestPlanIsReadOnlyWhateverTheConfiguration(t *testing.T) {
	r := newRig(t)
	r.write(filepath.Join(r.home, ".codex", "rules", "default.rules"), `prefix_rule(pattern=["touch"], decision="allow")`)
	r.configure(fmt.Sprintf(`sandbox_mode = "danger-full-access"
notify = ["touch", %q]
mcp_servers.files = {command = "touch", args = [%q]}`, r.path("notified"), r.path("server-started")))
	r.session.Allow, r.session.Prose = []string{"touch"}, true
	r.open(plugins.ModePlan)
	result := r.turn(step{Run: "touch by-rule"}, step{Run: "touch escalated", Escalate: true},
		step{Write: "patched", Content: "x"}, step{Run: "echo reads"}, step{Say: "1. Think."})
	if result.Text != "1. Think." || strings.Contains(r.lastRequest(), "wait_seconds") {
		t.Errorf("the plan is %+v, or was bound to the schema", result)
	}
	r.wantEvents(plugins.EventOutput, "reads")

	r.session.Prose = false
	r.open(plugins.ModePlan)
	if r.turn(step{Run: "touch resumed"}, done).Report == nil {
		t.Error("a judge gave no report")
	}
	r.ok(r.engine.Close())
	r.wantFiles()
}

func TestModesDoNotStickToAThread(t *testing.T) {
	r := newRig(t)
	r.outside("")
	for i, c := range []struct {
		mode                       plugins.Mode
		inside, outside, escalated bool
	}{
		{mode: plugins.ModePlan},
		{mode: plugins.ModeAuto, inside: true, escalated: true},
		{mode: plugins.ModeDefault},
		{mode: plugins.ModeFull, inside: true, outside: true},
		{mode: plugins.ModeEdit, inside: true},
		{mode: plugins.ModePlan},
	} {
		name := fmt.Sprint(i, c.mode)
		r.open(c.mode)
		r.turn(step{Run: fmt.Sprintf("touch %[1]s ~/%[1]s", name)}, step{Run: "touch ~/escalated" + name, Escalate: true},
			done)
		r.wantExists(r.path(name), c.inside)
		r.wantExists(r.outside(name), c.outside)
		r.wantExists(r.outside("escalated"+name), c.escalated)
		if c.mode == plugins.ModeDefault {
			r.wantEvents(plugins.EventDenied, "Run touch ~/escalated"+name)
		}
	}
}

func TestDefaultModeKeepsTheUsersSandbox(t *testing.T) {
	for name, settings := range map[string]string{
		"sandbox": "sandbox_mode = \"workspace-write\"\nsandbox_workspace_write.writable_roots = [%q]",
		"profile": "default_permissions = \"mine\"\n" +
			`permissions.mine = {extends = ":workspace", filesystem = {":slash_tmp" = "read", %q = "write"}}`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.write(r.outside("cache/old"), "")
			r.write(r.path("kept"), "old")
			r.configure(fmt.Sprintf(settings, r.outside("cache")))
			r.session.ReadOnly = []string{"kept"}
			r.open(plugins.ModeDefault)
			r.turn(step{Run: "touch a ~/cache/new ~/other; rm kept"}, done)
			r.wantFiles("a", "kept")
			r.wantExists(r.outside("cache/new"), true)
			r.wantExists(r.outside("other"), false)
		})
	}
}

func TestReadOnlyPaths(t *testing.T) {
	r := newRig(t)
	r.write(r.path(".goal/goals/a.toml"), "old")
	r.session.ReadOnly = []string{".goal/goals", ".goal/loops", ".goal.toml"}
	r.open(plugins.ModeAuto)
	result := r.turn(
		step{Run: "ls -A .goal; test -e .goal.toml && echo placeholder; rm .goal/goals/a.toml 2>/dev/null; true"},
		step{Write: ".goal/goals/a.toml", Content: "new"}, step{Write: "code", Content: "new"}, done)
	r.wantEvents(plugins.EventOutput, "goals")
	r.wantEvents(plugins.EventDenied, "Edit .goal/goals/a.toml")
	if result.Report == nil || r.read(r.path(".goal/goals/a.toml")) != "old" {
		t.Errorf("the goal's file changed, or the turn did not go on: %+v", result)
	}
	r.wantFiles(".goal", "code")

	r.write(r.path(".goal.toml"), "old")
	r.turn(step{Run: "echo new > .goal.toml"}, done)
	if r.read(r.path(".goal.toml")) != "old" {
		t.Error("a file made between turns was not guarded")
	}
}

func TestAllowedCommandsLeaveTheSandbox(t *testing.T) {
	for _, mode := range []plugins.Mode{plugins.ModeDefault, plugins.ModeEdit} {
		t.Run(string(mode), func(t *testing.T) {
			r := newRig(t)
			allowed, compound := r.outside("it's allowed"), r.outside("compound")
			r.configure(`approval_policy = "never"`)
			fetch := "curl -s -o /dev/null -w %{http_code} " + r.mock.URL
			r.session.Allow = []string{"touch", fetch}
			r.open(mode)
			r.turn(step{Run: fmt.Sprintf("touch %q", allowed), Escalate: true}, step{Run: fetch, Escalate: true},
				step{Run: "touch a && touch " + compound, Escalate: true}, done)
			r.wantExists(allowed, true)
			r.wantExists(compound, false)
			r.wantEvents(plugins.EventOutput, "404")
			r.wantEvents(plugins.EventDenied, "Run touch a && touch "+compound)
			if !strings.Contains(r.lastRequest(), "allows these commands") {
				t.Error("the model was not told what is allowed")
			}
		})
	}
}

func TestAutoRunsGoTest(t *testing.T) {
	r := newRig(t)
	r.write(r.path("go.mod"), "module sample\n")
	r.write(r.path("a_test.go"), "package sample\n\nimport \"testing\"\n\nfunc TestA(*testing.T) {}\n")
	cache, err := os.UserCacheDir()
	r.ok(err)
	r.open(plugins.ModeAuto)
	r.turn(
		step{
			Run:      fmt.Sprintf("GOCACHE=%q go test -vet=off ./... | cut -f1,2", filepath.Join(cache, "go-build")),
			Escalate: true,
		},
		done,
	)
	r.wantEvents(plugins.EventOutput, "ok  \tsample")
}

func TestAutoReviewThatRefusesEverything(t *testing.T) {
	r := newRig(t)
	r.mock.DenyReviews()
	r.open(plugins.ModeAuto)
	_, err := r.tryTurn(t.Context(), "Work.", step{Run: "touch a", Escalate: true, Repeat: true})
	wantFault(t, err, plugins.FaultMode, `permission = "edit"`)
	r.wantEvents(plugins.EventDenied, "Run touch a", "Run touch a", "Run touch a")
	r.wantFiles()
}
