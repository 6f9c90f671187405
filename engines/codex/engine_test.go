package codex_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/go-cmp/cmp"

	"goal/engines/codex"
	"goal/engines/mockmodel"
	"goal/plugins"
)

func TestDescribe(t *testing.T) {
	t.Parallel()
	_, err := codex.New().Describe(t.Context(), plugins.Settings{Command: "no-such-codex"})
	wantFault(t, err, plugins.FaultSetup, "npm install")
	_, err = codex.New().Describe(t.Context(), plugins.Settings{Options: map[string]string{"effort": "high"}})
	wantFault(t, err, plugins.FaultSetup, `"effort"`)

	info, err := codex.New().Describe(t.Context(), plugins.Settings{Command: "go"})
	for _, mode := range plugins.Modes() {
		if err != nil || !slices.Contains(info.Attach[mode], "resume") {
			t.Errorf("attach in %s is %q: %v", mode, info.Attach[mode], err)
		}
	}
}

func TestConversationSurvivesRestart(t *testing.T) {
	r := newRig(t)
	r.write(r.path(".codex/config.toml"), `model = "from-the-repository"`)
	r.session.Settings.Args = append(r.session.Settings.Args, "-c", "allow_login_shell=true")
	config := r.read(r.configPath())
	opened := r.open(plugins.ModeAuto)
	if opened.AgentVersion == "" || opened.Model == "" || opened.Billing != "provider mock" || len(r.mock.Requests()) > 0 {
		t.Errorf("opened %+v with %d model calls", opened, len(r.mock.Requests()))
	}

	result := r.turn(step{Say: "A rate limit, 401.", Run: `echo "it's" here`}, step{Write: "a/b.txt", Content: "b\n"},
		done)
	if result.Report == nil || *result.Report != *done.Report || result.Usage.Tokens != 330 {
		t.Errorf("result is %+v", result)
	}
	r.wantEvents(plugins.EventAction, `Run echo "it's" here`, "Edit a/b.txt")
	r.wantEvents(plugins.EventOutput, "it's here")
	r.wantEvents(plugins.EventText, "A rate limit, 401.")
	for _, tool := range []string{"create_goal", "spawn_agent", `"name":"sleep"`} {
		if strings.Contains(r.lastRequest(), tool) {
			t.Errorf("the model was offered %s", tool)
		}
	}

	moved := filepath.Join(t.TempDir(), "moved [1]")
	r.ok(r.engine.Close())
	r.ok(os.Rename(r.session.Dir, moved))
	r.session.Dir = moved
	if again := r.open(plugins.ModeAuto); !cmp.Equal(again, opened) || again.Model == "from-the-repository" {
		t.Errorf("resumed as %+v after %+v", again, opened)
	}
	if result = r.turn(step{Run: "touch c"}, step{Say: "done"}); result.Report != nil || result.Text != "done" ||
		result.Usage.Tokens != 220 {
		t.Errorf("result is %+v", result)
	}
	if request := r.lastRequest(); !strings.Contains(request, "a/b.txt") || !strings.Contains(request, "wait_seconds") {
		t.Error("the resumed turn lacks the history or the schema")
	}
	r.wantFiles(".codex", "a", "c")
	if after := r.read(r.configPath()); after != config {
		t.Errorf("the user's configuration became:\n%s", after)
	}
}

func TestOpenFaults(t *testing.T) {
	r := newRig(t)
	r.open(plugins.ModeEdit)
	r.turn(done)
	_, err := codex.New().Open(t.Context(), r.session)
	wantFault(t, err, plugins.FaultTransient, "Close the Codex")

	for _, id := range []string{"01a2d007-24da-7512-8b0a-c2a41e4e68bf", "no-uuid"} {
		r.session.Conversation = id
		_, err = r.tryOpen(plugins.ModeEdit)
		wantFault(t, err, plugins.FaultLostConversation, "cannot resume")
	}

	config := r.read(r.configPath())
	r.write(r.configPath(), strings.Replace(config, `env_key = "MOCK_MODEL_KEY"`, "requires_openai_auth = true", 1))
	_, err = r.tryOpen(plugins.ModeEdit)
	wantFault(t, err, plugins.FaultAccount, "codex login")

	r.session.Settings.Args = append(r.session.Settings.Args, "--no-such-flag")
	_, err = r.tryOpen(plugins.ModeEdit)
	wantFault(t, err, plugins.FaultSetup, "--no-such-flag")
}

func TestTurnFaults(t *testing.T) {
	r := newRig(t)
	r.open(plugins.ModeEdit)
	fail := func(failure mockmodel.Failure) error {
		_, err := r.tryTurn(t.Context(), "Work.", step{Fail: failure, ResetSeconds: 7200, Repeat: true})
		return err
	}
	resetAt := wantFault(t, fail(mockmodel.FailUsageLimit), plugins.FaultLimit, "usage limit")
	if wait := time.Until(resetAt); wait < time.Hour || wait > 2*time.Hour {
		t.Errorf("the limit resets at %v", resetAt)
	}
	wantFault(t, fail(mockmodel.FailNoCredit), plugins.FaultAccount, "Quota exceeded")
	wantFault(t, fail(mockmodel.FailUnauthorized), plugins.FaultAccount, "Incorrect API key")
	wantFault(t, fail(mockmodel.FailRateLimit), plugins.FaultLimit, "429")
	wantFault(t, fail(mockmodel.FailOverloaded), plugins.FaultTransient, "")
	wantFault(t, fail(mockmodel.FailContextWindow), plugins.FaultLostConversation, "context window")
	wantFault(t, fail(mockmodel.FailTooLarge), plugins.FaultLostConversation, "too large")
	for _, failure := range []mockmodel.Failure{mockmodel.FailRefusal, mockmodel.FailRejected} {
		wantFault(t, fail(failure), plugins.FaultLostConversation, "keeps being refused")
		if result := r.turn(step{Fail: failure}, done); result.Report == nil {
			t.Errorf("after one %s the result is %+v", failure, result)
		}
	}
	_, err := r.tryTurn(t.Context(), strings.Repeat("x", 1<<20+1))
	wantFault(t, err, plugins.FaultSetup, "too long")

	if result := r.turn(step{Fail: mockmodel.FailContextWindow}, done); result.Report == nil {
		t.Errorf("after a full context window the result is %+v", result)
	}
	r.mock.Close()
	wantFault(t, fail(""), plugins.FaultTransient, "")
}

// holdLock is a command that keeps writing to the file "lock", and holds a lock on it until it dies.
const holdLock = `perl -e 'open F, ">lock"; flock F, 2; open G, ">held"; ` +
	`select undef, undef, undef, 0.001 while syswrite F, "x"'`

func (r *rig) wantCommandEnded() {
	r.Helper()
	written := r.read(r.path("lock"))
	ctx, cancel := context.WithTimeout(r.Context(), 10*time.Second)
	defer cancel()
	lock := flock.New(r.path("lock"))
	if free, _ := lock.TryLockContext(ctx, time.Millisecond); !free || r.read(r.path("lock")) != written {
		r.Errorf("the command wrote after its turn; it has ended: %t", free)
	}
	r.ok(lock.Close())
}

func TestNoCommandOutlivesItsTurn(t *testing.T) {
	for _, mode := range []plugins.Mode{plugins.ModeEdit, plugins.ModeFull} {
		t.Run(string(mode), func(t *testing.T) {
			r := newRig(t)
			r.open(mode)
			background := fmt.Appendf(nil, `{"cmd":%q,"yield_time_ms":250}`, holdLock)
			r.turn(step{Tool: "exec_command", Input: background}, step{Run: "until [ -e held ]; do sleep 0.01; done; rm held"},
				done)
			r.wantCommandEnded()
			r.wantFiles("lock")

			ctx, cancel := context.WithCancel(t.Context())
			go func() {
				defer cancel()
				for _, err := os.Stat(r.path("held")); err != nil && ctx.Err() == nil; _, err = os.Stat(r.path("held")) {
					time.Sleep(5 * time.Millisecond)
				}
			}()
			result, err := r.tryTurn(ctx, "Work.", step{Run: holdLock}, done)
			if err != nil || !result.Interrupted || result.Report != nil {
				t.Errorf("result is %+v, %v", result, err)
			}
			r.wantCommandEnded()
			r.wantFiles("held", "lock")
			if r.turn(done).Report == nil {
				t.Error("the conversation did not go on")
			}
		})
	}
}

func TestBudgetInterruptsMidTurn(t *testing.T) {
	r := newRig(t)
	r.open(plugins.ModeFull)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r.watch = func(event plugins.Event) {
		if event.Usage.Tokens > 5000 {
			cancel()
		}
	}
	result, err := r.tryTurn(ctx, "Work.", step{Run: "true", InputTokens: 5000}, step{Hang: true})
	if err != nil || !result.Interrupted || result.Usage.Tokens != 5010 {
		t.Errorf("result is %+v, %v", result, err)
	}
}

func TestResumableOnceAnnounced(t *testing.T) {
	r := newRig(t)
	r.open(plugins.ModeEdit)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r.watch = func(event plugins.Event) {
		if event.Kind == plugins.EventConversation {
			cancel()
		}
	}
	_, err := r.tryTurn(ctx, "The first prompt.", step{Hang: true})
	r.ok(err)
	r.open(plugins.ModeEdit)
	r.turn(done)
	if !strings.Contains(r.lastRequest(), "The first prompt.") {
		t.Error("the first prompt was lost")
	}
}

func TestSteering(t *testing.T) {
	r := newRig(t)
	r.open(plugins.ModeFull)
	r.watch = func(event plugins.Event) {
		if event.Kind == plugins.EventAction && len(r.mock.Requests()) == 1 {
			r.steer <- plugins.Message{ID: "first", Text: "Use tabs."}
		}
	}
	r.turn(step{Run: "true"}, step{Run: "true"}, step{Run: "true"}, done)
	r.wantEvents(plugins.EventSteered, "first")

	// This one waits behind a request that is never answered.
	ctx, cancel := context.WithCancel(t.Context())
	r.watch, r.steer = nil, make(chan plugins.Message)
	go func() {
		defer cancel()
		for !strings.Contains(r.lastRequest(), "Hang.") {
			time.Sleep(5 * time.Millisecond)
		}
		r.steer <- plugins.Message{ID: "second", Text: "Use spaces."}
	}()
	_, err := r.tryTurn(ctx, "Hang.", step{Hang: true, Repeat: true})
	r.ok(err)
	acknowledged := 0
	if slices.Contains(r.events, plugins.Event{Kind: plugins.EventSteered, Text: "second"}) {
		acknowledged = 1
	}

	r.turn(done)
	r.wantEvents(plugins.EventSteered)
	request := r.lastRequest()
	if tabs, spaces := strings.Count(request, "Use tabs."), strings.Count(request, "Use spaces."); tabs != 1 ||
		spaces != acknowledged {
		t.Errorf("the model saw the messages %d and %d times, want 1 and %d", tabs, spaces, acknowledged)
	}
}

func BenchmarkTurn(b *testing.B) {
	r := newSerialRig(b)
	r.open(plugins.ModeAuto)
	r.turn(done)
	for b.Loop() {
		r.turn(step{Run: "echo x >> a"}, done)
	}
}

func TestCrashIsNoFaultAndTheThreadResumes(t *testing.T) {
	r := newRig(t)
	r.open(plugins.ModeFull)
	// Outside the sandbox a command's parent is the Codex that this test started.
	_, err := r.tryTurn(t.Context(), "Before the crash.", step{Run: "kill -9 $PPID"}, done)
	if _, isFault := errors.AsType[*plugins.Fault](err); err == nil || isFault {
		t.Fatalf("got %#v, want a plain error", err)
	}
	if r.turn(done).Report == nil || !strings.Contains(r.lastRequest(), "Before the crash.") {
		t.Error("the conversation did not go on")
	}
}

func TestOpenedTellsOfSandboxAndKeys(t *testing.T) {
	r := newRig(t)
	r.configure(`model_providers.mock.env_http_headers = {X-Team = "TEAM_TOKEN"}`)
	info, err := r.engine.Describe(t.Context(), r.session.Settings)
	r.ok(err)
	for _, mode := range plugins.Modes() {
		opened := r.open(mode)
		confined := slices.Contains(info.Confined, mode) || mode == plugins.ModeDefault
		if opened.Confined != confined || !slices.Equal(opened.KeyVariables, []string{"MOCK_MODEL_KEY", "TEAM_TOKEN"}) {
			t.Errorf("%s opened as %+v", mode, opened)
		}
	}
	r.configure(`sandbox_mode = "danger-full-access"`)
	if r.open(plugins.ModeDefault).Confined {
		t.Error("default mode counts as confined with the sandbox off")
	}
}

func TestContextAndCompaction(t *testing.T) {
	r := newRig(t)
	r.open(plugins.ModeEdit)
	result := r.turn(step{Run: "true", InputTokens: 900}, step{Say: "ok", CachedTokens: 5000})
	if want := (plugins.Usage{Tokens: 1020, Context: 5100}); result.Usage != want {
		t.Errorf("usage is %+v, want %+v", result.Usage, want)
	}
	r.wantEvents(plugins.EventCompacted)
	if result = r.turn(step{Fail: mockmodel.FailContextWindow}, done); result.Usage.Context != 100 {
		t.Errorf("after a compaction usage is %+v", result.Usage)
	}
	r.wantEvents(plugins.EventCompacted, "")
}
