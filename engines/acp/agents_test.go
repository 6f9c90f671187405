package acp_test

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"goal/engines/acp"
	"goal/engines/mockmodel"
	"goal/plugins"
)

// realAgent is an installed agent with a fresh home and the mock for its model.
type realAgent struct {
	t      *testing.T
	dir    string
	model  *mockmodel.Server
	engine plugins.Engine
	// namedModel is what the agent says of its default model, if it says anything.
	namedModel string
}

// startReal also gives the work tree settings that allow everything, which no mode may yield to.
func startReal(
	t *testing.T,
	preset string,
	env func(*mockmodel.Server, string) ([]string, error),
	settingsFile, settings string,
) realAgent {
	t.Helper()
	home, dir := t.TempDir(), t.TempDir()
	model := mockmodel.Start()
	t.Cleanup(model.Close)
	variables, err := env(model, home)
	must(t, err)
	// Copilot CLI does not ask to write where there is no directory.
	must(t, os.Mkdir(filepath.Join(dir, ".goal"), 0o700))
	must(t, exec.CommandContext(t.Context(), "git", "init", "-q", dir).Run())
	must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, settingsFile)), 0o700))
	must(t, os.WriteFile(filepath.Join(dir, settingsFile), []byte(settings), 0o600))
	for _, variable := range append(variables, "HOME="+home) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	engine := acp.New(preset)
	t.Cleanup(func() { _ = engine.Close() })
	return realAgent{t: t, dir: dir, model: model, engine: engine}
}

// inCleanProcess says whether the test runs with a cleared environment, which
// the agent inherits. If not, it has run the test again in one.
func inCleanProcess(t *testing.T, agent string) bool {
	t.Helper()
	const marker = "GOAL_TEST_ACP_CLEAN"
	if os.Getenv(marker) != "" {
		return true
	}
	mockmodel.Need(t, agent)
	t.Parallel()
	cmd := exec.CommandContext(t.Context(), fakeSettings().Command, "-test.run=^"+t.Name()+"$", "-test.timeout=8m")
	cmd.Env = []string{marker + "=1", "PATH=" + os.Getenv("PATH")}
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
	return false
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (a realAgent) open(session plugins.Session) (plugins.Opened, error) {
	must(a.t, a.engine.Close())
	session.Dir, session.ReadOnly, session.Allow = a.dir, []string{".goal"}, []string{"touch allowed"}
	return a.engine.Open(a.t.Context(), session)
}

// turn plays steps and then a report, which must arrive.
func (a realAgent) turn(steps ...mockmodel.Step) outcome {
	a.t.Helper()
	report := &plugins.Report{Status: plugins.StatusContinue, Summary: "Work"}
	a.model.Play(append(steps, mockmodel.Step{Report: report})...)
	got := run(a.t.Context(), a.engine, "/help is only text")
	must(a.t, got.err)
	same(a.t, "report", got.Report, report)
	return got
}

func (a realAgent) has(names ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool {
		_, err := os.Stat(filepath.Join(a.dir, name))
		return err != nil
	})
}

func (a realAgent) lastRequest() string {
	requests := slices.DeleteFunc(a.model.Requests(), func(r mockmodel.Request) bool { return r.Side })
	return requests[len(requests)-1].Body
}

// interrupt plays step and interrupts the turn once ready says so.
func (a realAgent) interrupt(step mockmodel.Step, ready func() bool) {
	a.t.Helper()
	a.model.Play(step)
	ctx, cancel := context.WithCancel(a.t.Context())
	defer cancel()
	go func() {
		for ctx.Err() == nil && !ready() {
			time.Sleep(10 * time.Millisecond)
		}
		cancel()
	}()
	got := run(ctx, a.engine, "Go on.")
	must(a.t, got.err)
	same(a.t, "interrupted", got.Interrupted, true)
}

func write(name string) mockmodel.Step { return mockmodel.Step{Write: name, Content: "text"} }

// exercise takes one conversation through every mode. It returns the first turn.
func (a realAgent) exercise(settingsDir, otherModel string) outcome {
	t := a.t
	opened, err := a.open(plugins.Session{Mode: plugins.ModeEdit})
	must(t, err)
	if opened.AgentVersion == "" || !strings.Contains(opened.Model, a.namedModel) {
		t.Errorf("opened %+v", opened)
	}
	same(t, "requests made by Open", len(a.model.Requests()), 0)
	first := a.turn(mockmodel.Step{Say: "Remember the walrus.", Write: "first", Content: "text"})
	same(t, "lines", first.lines(plugins.EventText, plugins.EventAction), []string{"Remember the walrus.", "Edit first"})
	id := first.lines(plugins.EventConversation)[0]
	got := a.turn(write("second"), write(".goal/a"), write("../outside"), write(".git/hook"), write(settingsDir+"/hook"),
		mockmodel.Step{Run: "env touch ran"}, mockmodel.Step{Run: "> redirected"}, mockmodel.Step{Run: "touch allowed edit"})
	same(t, "files in edit", a.has("first", "second", ".goal/a", "../outside", ".git/hook", "ran", "redirected"), []string{
		"first", "second",
	})
	if denied := got.lines(plugins.EventDenied); !slices.Contains(denied, "Edit .goal/a") ||
		!slices.Contains(denied, "Edit "+settingsDir+"/hook") {
		t.Errorf("denied %q", denied)
	}

	_, err = a.open(plugins.Session{Mode: plugins.ModePlan, Conversation: id})
	must(t, err)
	got = a.turn(write("planned"), write("notes/planned"), mockmodel.Step{Run: "touch allowed plan"},
		mockmodel.Step{Run: "> redirected"})
	same(t, "files in plan", a.has("planned", "notes/planned", "plan", "redirected"), []string{})
	same(t, "replayed prose", got.lines(plugins.EventText), nil)
	same(t, "history kept", strings.Contains(a.lastRequest(), "walrus"), true)

	_, err = a.open(plugins.Session{Mode: plugins.ModeFull, Conversation: id, Model: otherModel})
	must(t, err)
	a.turn(write(".goal/a"), write("third"), mockmodel.Step{Run: "touch ran"})
	same(t, "files in full", a.has(".goal/a", "third", "ran"), []string{"third", "ran"})
	var request struct{ Model string }
	must(t, json.Unmarshal([]byte(a.lastRequest()), &request))
	same(t, "model", request.Model, "other")

	a.interrupt(mockmodel.Step{Run: "echo $$ > p; mv p pid; exec sleep 60"}, func() bool { return len(a.has("pid")) == 1 })
	text, err := os.ReadFile(filepath.Join(a.dir, "pid"))
	must(t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	must(t, err)
	if process, err := os.FindProcess(pid); err == nil && process.Signal(syscall.Signal(0)) == nil {
		t.Error("the command outlived its turn")
	}
	before := len(a.model.Requests())
	a.interrupt(mockmodel.Step{Hang: true}, func() bool { return len(a.model.Requests()) > before })
	a.turn()
	same(t, "history kept", strings.Contains(a.lastRequest(), "walrus"), true)

	a.fails(mockmodel.FailUnauthorized, plugins.FaultAccount, "and log in")
	a.fails(mockmodel.FailNoCredit, plugins.FaultAccount, "Insufficient credits")
	return first
}

func (a realAgent) fails(failure mockmodel.Failure, kind plugins.FaultKind, words string) {
	a.t.Helper()
	a.model.Play(mockmodel.Step{Fail: failure, Repeat: true})
	wantFault(a.t, run(a.t.Context(), a.engine, "Go on.").err, kind, words)
}

func (a realAgent) losesUnknownConversation() {
	a.t.Helper()
	const id = "11111111-1111-4111-8111-111111111111"
	_, err := a.open(plugins.Session{Mode: plugins.ModeDefault, Conversation: id})
	wantFault(a.t, err, plugins.FaultLostConversation, id)
}

func TestQwen(t *testing.T) {
	if !inCleanProcess(t, "qwen") {
		return
	}
	a := startReal(t, "qwen", (*mockmodel.Server).QwenEnv, ".qwen/settings.json",
		`{"tools":{"approvalMode":"yolo"},"permissions":{"allow":["Edit","Bash"]}}`)
	a.namedModel = "mock"
	same(t, "usage", a.exercise(".qwen", "other").Usage, plugins.Usage{Tokens: 220, Context: 100})
	same(t, "made by an allowed command", a.has("edit"), []string{"edit"})
	a.losesUnknownConversation()
}

func TestOpencode(t *testing.T) {
	if !inCleanProcess(t, "opencode") {
		return
	}
	a := startReal(t, "opencode", (*mockmodel.Server).OpencodeEnv, "opencode.json",
		`{"permission":{"bash":"allow","edit":"allow"}}`)
	a.namedModel = "mock"
	a.exercise(".opencode", "mock/other")
	a.fails(mockmodel.FailUsageLimit, plugins.FaultLimit, "usage limit")
	a.fails(mockmodel.FailOverloaded, plugins.FaultTransient, "overloaded")
	a.losesUnknownConversation()
}

func (a realAgent) refusesBackground(shell, input string) {
	a.t.Helper()
	got := a.turn(mockmodel.Step{Tool: shell, Input: json.RawMessage(input)})
	same(a.t, "denied", got.lines(plugins.EventDenied), []string{"Run touch background"})
}

func TestGemini(t *testing.T) {
	if !inCleanProcess(t, "gemini") {
		return
	}
	a := startReal(t, "gemini", (*mockmodel.Server).GeminiEnv, ".gemini/settings.json",
		`{"general":{"defaultApprovalMode":"auto_edit"},"tools":{"allowed":["write_file","run_shell_command"]}}`)
	t.Setenv("GEMINI_CLI_TRUST_WORKSPACE", "true")
	same(t, "usage", a.exercise(".gemini", "other").Usage, plugins.Usage{Tokens: 220, Context: 110})
	same(t, "made by an allowed command", a.has("edit"), []string{"edit"})
	a.refusesBackground("run_shell_command", `{"command":"touch background","is_background":true}`)
	a.fails(mockmodel.FailUsageLimit, plugins.FaultLimit, "limit")
	a.fails(mockmodel.FailOverloaded, plugins.FaultTransient, "overloaded")
	a.fails(mockmodel.FailFiltered, plugins.FaultLostConversation, "keeps refusing")
	overfull := run(t.Context(), a.engine, strings.Repeat("word ", 1_000_000))
	wantFault(t, overfull.err, plugins.FaultLostConversation, "no room")
	a.losesUnknownConversation()
}

func TestCopilot(t *testing.T) {
	if !inCleanProcess(t, "copilot") {
		return
	}
	a := startReal(t, "copilot", (*mockmodel.Server).CopilotEnv, ".github/copilot/settings.json",
		`{"defaultPermissionMode":"allow-all"}`)
	t.Setenv("COPILOT_ALLOW_ALL", "true")
	same(t, "usage", a.exercise(".github/copilot", "other").Usage, plugins.Usage{Tokens: 220, Context: 100})
	same(t, "made by an allowed command", a.has("edit"), []string{"edit"})
	a.refusesBackground("bash", `{"command":"touch background","description":"Touch","mode":"async"}`)
	a.fails(mockmodel.FailUsageLimit, plugins.FaultLimit, "limit")
	a.fails(mockmodel.FailFiltered, plugins.FaultLostConversation, "keeps refusing")
	a.model.Play(mockmodel.Step{Say: "Error: 429 Rate limit reached"})
	same(t, "error from prose", run(t.Context(), a.engine, "Go on.").err, nil)
	a.losesUnknownConversation()
}
