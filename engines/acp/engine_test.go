package acp_test

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goal/engines/acp"
	"goal/plugins"
)

const done = `{"status":"done","summary":"Finish"}`

func fakeSettings(quirks ...string) plugins.Settings {
	command, _ := os.Executable()
	return plugins.Settings{Command: command, Args: append(quirks, "fake-agent")}
}

// open opens session, by default on the plain engine's fake agent in the default mode.
func open(t *testing.T, preset string, session plugins.Session) (plugins.Engine, plugins.Opened, error) {
	t.Helper()
	if session.Settings.Command == "" {
		session.Settings = fakeSettings()
	}
	if session.Dir == "" {
		session.Dir = t.TempDir()
	}
	if session.Mode == "" {
		session.Mode = plugins.ModeDefault
	}
	engine := acp.New(preset)
	t.Cleanup(func() { _ = engine.Close() })
	opened, err := engine.Open(t.Context(), session)
	return engine, opened, err
}

func mustOpen(t *testing.T, preset string, session plugins.Session) plugins.Engine {
	t.Helper()
	engine, _, err := open(t, preset, session)
	if err != nil {
		t.Fatal(err)
	}
	return engine
}

// outcome is a finished turn.
type outcome struct {
	plugins.Result
	err    error
	events []plugins.Event
}

func run(ctx context.Context, engine plugins.Engine, prompt string) (o outcome) {
	o.Result, o.err = engine.Turn(ctx, plugins.Turn{Number: 1, Prompt: prompt}, func(e plugins.Event) {
		o.events = append(o.events, e)
	})
	return o
}

func (o outcome) lines(kinds ...plugins.EventKind) (lines []string) {
	for _, e := range o.events {
		if slices.Contains(kinds, e.Kind) {
			lines = append(lines, strings.TrimSpace(e.Tool+" "+e.Text))
		}
	}
	return lines
}

func (o outcome) status() plugins.Status {
	if o.Report == nil {
		return ""
	}
	return o.Report.Status
}

func same[Value any](t *testing.T, what string, got, want Value) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func wantFault(t *testing.T, err error, kind plugins.FaultKind, words string) {
	t.Helper()
	var got plugins.FaultKind
	if fault, ok := errors.AsType[*plugins.Fault](err); ok {
		got = fault.Kind
	}
	if err == nil || got != kind || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v of kind %q, want kind %q and the words %q", err, got, kind, words)
	}
}

func TestOnlyAWholeLastMessageIsAReport(t *testing.T) {
	t.Parallel()
	tool := act{Update: `{"sessionUpdate":"tool_call","toolCallId":"1","title":"look"}`}
	for name, c := range map[string]struct {
		acts []act
		want plugins.Status
	}{
		"in pieces":  {[]act{{Say: done[:9]}, {Say: done[9:]}}, plugins.StatusDone},
		"fenced":     {[]act{{Say: "\n```json\n" + done + "\n```\n"}}, plugins.StatusDone},
		"after work": {[]act{{Say: "Looking."}, tool, {Say: done}}, plugins.StatusDone},
		"mended": {
			[]act{{Next: []act{{Say: `{"status":"blocked"}`}}}, {Say: "So:\n" + done}}, plugins.StatusBlocked,
		},
		"asked once more": {[]act{{Next: []act{{Say: "Still " + done}}}, {Say: "So:\n" + done}}, ""},
		"not asked again": {[]act{{Next: []act{{Say: done}}}, {Say: "status: done"}}, ""},
		"before work":     {[]act{{Say: done}, tool}, ""},
		"echoed":          {[]act{{Echo: true}}, ""},
		"thought":         {[]act{{Update: strings.Replace(chunk(done), "message", "thought", 1)}}, ""},
		"the user's":      {[]act{{Update: strings.Replace(chunk(done), "agent", "user", 1)}}, ""},
		"cut short":       {[]act{{Say: done}, {Stop: "max_tokens"}}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := run(t.Context(), mustOpen(t, "", plugins.Session{}), script(c.acts...))
			same(t, "error", got.err, nil)
			same(t, "status", got.status(), c.want)
		})
	}
}

func TestProseIsSentAndReturnedAsText(t *testing.T) {
	t.Parallel()
	engine := mustOpen(t, "", plugins.Session{Prose: true})
	same(t, "result", run(t.Context(), engine, script(act{Say: done}, act{Next: []act{{Echo: true}}})).Result,
		plugins.Result{Text: done})
	same(t, "prompt", run(t.Context(), engine, "/clear").Text, "Message:\n\n/clear")
}

func TestEachActionHasOneLine(t *testing.T) {
	t.Parallel()
	got := run(t.Context(), mustOpen(t, "", plugins.Session{}), script(
		act{Say: "Let me "},
		act{Say: "see."},
		act{Update: `{"sessionUpdate":"tool_call","toolCallId":"1","title":"bash","kind":"execute","status":"pending"}`},
		act{
			Update: `{"sessionUpdate":"tool_call_update","toolCallId":"1","status":"in_progress","rawInput":{"command":"ls"}}`,
			Times:  3,
		},
		act{
			Update: `{"sessionUpdate":"tool_call_update","toolCallId":"1","status":"completed",` +
				`"content":[{"type":"content","content":{"type":"text","text":"a.go"}}]}`,
		},
		act{
			Update: `{"sessionUpdate":"tool_call","toolCallId":"2","title":"Reading","kind":"read","status":"completed",` +
				`"locations":[{"path":"a.go"}]}`,
		},
		act{Update: `{"sessionUpdate":"not_invented_yet"}`},
	))
	same(t, "lines", got.lines(plugins.EventText, plugins.EventAction, plugins.EventOutput), []string{
		"Let me see.", "Run ls", "a.go", "Read a.go",
	})
}

func TestFloodsAndLongLinesArrive(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("x", 11<<20)
	got := run(
		t.Context(),
		mustOpen(t, "", plugins.Session{}),
		script(act{Update: chunk("y"), Times: 3000}, act{Say: long}),
	)
	same(t, "error", got.err, nil)
	same(t, "length", len(got.Text), len(long)+3000)
}

func TestResume(t *testing.T) {
	t.Parallel()
	for _, quirk := range []string{"loader", "resumer"} {
		got := run(
			t.Context(),
			mustOpen(t, "", plugins.Session{Settings: fakeSettings(quirk), Conversation: fakeSession}),
			script(act{Say: "Back."}),
		)
		same(t, quirk, got.Result, plugins.Result{Text: "Back."})
		same(t, quirk, got.lines(plugins.EventConversation, plugins.EventText), []string{fakeSession, "Back."})
		_, _, err := open(t, "", plugins.Session{Settings: fakeSettings(quirk), Conversation: "gone"})
		wantFault(t, err, plugins.FaultLostConversation, "No such thing")
	}
	_, _, err := open(t, "", plugins.Session{Settings: fakeSettings("forgetful"), Conversation: fakeSession})
	wantFault(t, err, plugins.FaultLostConversation, "cannot resume")
}

func TestInterruptLeavesTheConversationUsable(t *testing.T) {
	t.Parallel()
	for _, hang := range []act{{Hang: true}, {Deaf: true}} {
		engine := mustOpen(t, "", plugins.Session{})
		ctx, interrupt := context.WithCancel(t.Context())
		result, err := engine.Turn(ctx, plugins.Turn{Prompt: script(act{Say: done}, hang)}, func(e plugins.Event) {
			if e.Kind == plugins.EventAlive {
				interrupt()
			}
		})
		interrupt()
		same(t, "error", err, nil)
		same(t, "result", result, plugins.Result{Interrupted: true})
		same(t, "next turn", run(t.Context(), engine, script(act{Say: "Back."})).Text, "Back.")
	}
}

func TestFaultsComeFromProtocolErrors(t *testing.T) {
	t.Parallel()
	engine := mustOpen(t, "", plugins.Session{})
	for _, c := range []struct {
		answer string
		kind   plugins.FaultKind
		words  string
	}{
		{`{"code":429,"message":"Later"}`, plugins.FaultLimit, "Later"},
		{`{"code":-32603,"message":"Internal error: Rate limit reached"}`, plugins.FaultLimit, ": Rate limit reached"},
		{`{"code":-32000,"message":"Who?"}`, plugins.FaultAccount, "log in"},
		{`{"code":-32603,"message":"Internal error","data":{"details":"402 Pay"}}`, plugins.FaultAccount, "402 Pay"},
		{`{"code":-32603,"message":"Internal error","data":{"details":"503 Busy"}}`, plugins.FaultTransient, "Busy"},
		{`{"code":-32603,"message":"maximum context length is 8192"}`, plugins.FaultLostConversation, "8192"},
		{`{"code":400,"message":"Stopped by the content filter"}`, plugins.FaultLostConversation, "filter"},
		{`{"code":-32603,"message":"The model x does not exist"}`, plugins.FaultSetup, "model x"},
		{`{"code":-32603,"message":"Bug in line 429","data":[]}`, "", "Bug in line 429"},
	} {
		wantFault(t, run(t.Context(), engine, script(act{Fail: c.answer})).err, c.kind, c.words)
	}
	same(t, "error from prose", run(t.Context(), engine, script(act{Say: "429 Rate limit reached"})).err, nil)
	wantFault(t, run(t.Context(), engine, script(act{Say: done}, act{Exit: true})).err, "", "out of cheese")
}

func TestAConversationThatCannotGoOnIsLost(t *testing.T) {
	t.Parallel()
	for words, stop := range map[string]string{"keeps refusing": "refusal", "no room": "max_tokens"} {
		got := run(t.Context(), mustOpen(t, "", plugins.Session{}), script(act{Stop: stop}))
		wantFault(t, got.err, plugins.FaultLostConversation, words)
	}
	got := run(t.Context(), mustOpen(t, "", plugins.Session{}), script(act{RefuseOnce: true}, act{Say: done}))
	same(t, "error after one refusal", got.err, nil)
	same(t, "status after one refusal", got.status(), plugins.StatusDone)
}

func TestAnAgentIsToldToGoOnOnlySoOften(t *testing.T) {
	t.Parallel()
	ask := act{Ask: `{"toolCallId":"1","kind":"fetch"}`, Mute: true}
	got := run(t.Context(), mustOpen(t, "", plugins.Session{}), script(act{Next: []act{ask}}, ask))
	same(t, "error", got.err, nil)
	same(t, "denials", len(got.lines(plugins.EventDenied)), 21)
}

func TestGeminiTokensAreEstimatedAndThenCorrected(t *testing.T) {
	t.Parallel()
	size := func(used string) act {
		return act{Update: `{"sessionUpdate":"usage_update","size":9999,"used":` + used + `}`}
	}
	engine := mustOpen(t, "gemini", plugins.Session{})
	counts := func(acts ...act) (tokens []int64) {
		for _, event := range run(t.Context(), engine, script(append([]act{{Say: done}}, acts...)...)).events {
			if event.Kind == plugins.EventUsage {
				tokens = append(tokens, event.Usage.Tokens)
			}
		}
		return tokens
	}
	const usage = `{"inputTokens":230,"outputTokens":20,"totalTokens":250,"cachedReadTokens":80,"thoughtTokens":5}`
	same(t, "first turn", counts(size("100"), size("150"), act{Usage: usage}), []int64{100, 150, 175})
	same(t, "second turn", counts(size("160")), []int64{10})
}

func TestVersions(t *testing.T) {
	t.Parallel()
	for _, preset := range []string{"copilot", "gemini", "opencode", "qwen"} {
		_, _, err := open(t, preset, plugins.Session{Settings: fakeSettings("old")})
		wantFault(t, err, plugins.FaultSetup, "this is 0.9.0; update it with: npm install -g ")
		if _, opened, err := open(t, preset, plugins.Session{}); err != nil || opened.NewerThan == "" {
			t.Errorf("a newer %s gave %+v, %v", preset, opened, err)
		}
	}
}

func TestAutoIsTheAgentsOwnOrElseEdit(t *testing.T) {
	t.Parallel()
	auto := plugins.Session{Mode: plugins.ModeAuto}
	got := run(t.Context(), mustOpen(t, "qoder", auto), script(act{Args: true}))
	same(t, "lines", got.lines(plugins.EventNotice, plugins.EventText),
		[]string{"--acp fake-agent --permission-mode auto"})
	engine := mustOpen(t, "qwen", auto)
	same(t, "notices", len(run(t.Context(), engine, script()).lines(plugins.EventNotice)), 1)
	same(t, "later notices", run(t.Context(), engine, script()).lines(plugins.EventNotice), nil)
}

func TestOpen(t *testing.T) {
	t.Parallel()
	for model, want := range map[string]string{"": "small", "large": "large"} {
		_, opened, err := open(t, "", plugins.Session{Model: model})
		same(t, "error", err, nil)
		same(t, "opened", opened, plugins.Opened{AgentVersion: "7.0.0", Model: want})
	}
	for _, c := range []struct {
		session plugins.Session
		kind    plugins.FaultKind
		words   string
	}{
		{plugins.Session{Model: "absent"}, plugins.FaultSetup, `model "absent"`},
		{plugins.Session{Mode: plugins.ModeEdit}, plugins.FaultMode, "[default full]"},
		{plugins.Session{Settings: fakeSettings("logged-out")}, plugins.FaultAccount, "Who are you?"},
		{plugins.Session{Settings: fakeSettings("future")}, plugins.FaultSetup, "another version"},
		{plugins.Session{Settings: fakeSettings("quitter")}, plugins.FaultSetup, "exited"},
	} {
		_, _, err := open(t, "", c.session)
		wantFault(t, err, c.kind, c.words)
	}
}

func TestDescribe(t *testing.T) {
	t.Parallel()
	same(t, "presets", acp.Presets(), []string{"copilot", "gemini", "opencode", "qoder", "qwen"})
	for quirk, want := range map[string][]plugins.Capability{"loader": {plugins.CanResume}, "forgetful": nil} {
		settings := fakeSettings(quirk)
		settings.Options = map[string]string{"preset": "qoder"}
		info, err := acp.New("").Describe(t.Context(), settings)
		same(t, "error", err, nil)
		same(t, quirk, info, plugins.Info{
			Agent: "Qoder CLI", Version: info.Version, Capabilities: want,
			Modes: []plugins.Mode{plugins.ModeDefault, plugins.ModeAuto, plugins.ModeFull},
		})
	}
	for words, settings := range map[string]plugins.Settings{
		"set command":         {},
		"gemini, opencode":    {Options: map[string]string{"preset": "other"}},
		`no setting "presat"`: {Options: map[string]string{"presat": "qwen"}},
		"install it":          {Command: "goal-no-such-agent"},
	} {
		_, err := acp.New("").Describe(t.Context(), settings)
		wantFault(t, err, plugins.FaultSetup, words)
	}
}
