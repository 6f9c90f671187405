package claude

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"goal/plugins"
)

// replay is a turn with no process. Its messages get the ids 1, 2, 3, and its
// conversation has cost five dollars so far.
type replay struct {
	*turn
	log
	sent []input
}

func newReplay(steering ...plugins.Message) *replay {
	r, cost, ids := &replay{}, 5.0, 0
	session := &plugins.Session{Dir: filepath.FromSlash("/repo"), Mode: plugins.ModeAuto, Wakeups: true}
	r.turn = newTurn(session, &cost, hooks{},
		func(in input) { r.sent = append(r.sent, in) }, func(e plugins.Event) { r.log = append(r.log, e) })
	r.newID = func() string { ids++; return strconv.Itoa(ids) }
	r.begin("Go on.")
	for _, message := range steering {
		r.steer(message)
	}
	return r
}

// play requires the turn to end with the stream's last line.
func (r *replay) play(t *testing.T, stream []byte) (plugins.Result, error) {
	t.Helper()
	for line := range bytes.Lines(stream) {
		if r.over() {
			t.Fatalf("the turn ended before %s", line)
		}
		r.read(line)
	}
	if !r.over() {
		t.Fatal("the turn did not end")
	}
	return r.outcome()
}

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	stream, err := os.ReadFile(filepath.Join("testdata", name+".jsonl"))
	must(t, err)
	return stream
}

func TestReplayWork(t *testing.T) {
	r := newReplay()
	result, err := r.play(t, fixture(t, "work"))
	must(t, err)
	same(t, "result", result, plugins.Result{
		Report: &plugins.Report{Status: plugins.StatusWait, Summary: "Wait for CI", WaitSeconds: 90},
		Text:   "Looking.", Usage: plugins.Usage{Tokens: 175, Cost: 0.25, Context: 9100},
	})
	same(t, "actions", r.lines(plugins.EventAction), []string{
		"Search comma in parser", "Call tracker.close", "Read /repository/x",
	})
	same(t, "denied", r.lines(plugins.EventDenied), []string{"Call tracker.close"})
	same(t, "output", r.lines(plugins.EventOutput), []string{"a.go\nb.go"})
	var tokens []int64
	for _, event := range r.log {
		if event.Kind == plugins.EventUsage {
			tokens = append(tokens, event.Usage.Tokens)
		}
	}
	same(t, "running tokens", tokens, []int64{101, 120, 170, 175})
}

func TestReplayUnaskedResultsOnlyCostMoney(t *testing.T) {
	result, err := newReplay().play(t, fixture(t, "unasked"))
	must(t, err)
	same(t, "result", result, plugins.Result{Usage: plugins.Usage{Cost: 0.75}})
}

func TestReplayLateSteeringStaysInsideTheTurn(t *testing.T) {
	r := newReplay(plugins.Message{ID: "m", Text: "One more thing"})
	result, err := r.play(t, fixture(t, "late-steering"))
	must(t, err)
	same(t, "result", result, plugins.Result{
		Report: &plugins.Report{Status: plugins.StatusContinue}, Usage: plugins.Usage{Tokens: 30, Cost: 3},
	})
	same(t, "acknowledged", r.lines(plugins.EventSteered), []string{"m"})
}

func TestReplayFailureWithdrawsSteering(t *testing.T) {
	r := newReplay(plugins.Message{ID: "m", Text: "One more thing"})
	_, err := r.play(t, []byte(`{"type":"command_lifecycle","command_uuid":"1","state":"started"}
{"type":"assistant","message":{"content":[{"type":"tool_use","id":"t1","name":"Read"}]}}
{"type":"assistant","is_api_error_message":true,"error":"model_not_found"}
{"type":"result","subtype":"success","is_error":true,"result":"No such model"}
{"type":"command_lifecycle","command_uuid":"2","state":"cancelled"}`))
	wantFault(t, err, plugins.FaultSetup, "No such model")
	same(t, "last sent", r.sent[len(r.sent)-1].Request, &question{Subtype: askInterrupt, CancelQueued: true})
	same(t, "acknowledged", r.lines(plugins.EventSteered), nil)
}

func TestReplayInterruptBeforeThePromptStarts(t *testing.T) {
	r := newReplay()
	r.interrupt()
	result, err := r.play(t, []byte(`{"type":"command_lifecycle","command_uuid":"1","state":"cancelled"}`))
	must(t, err)
	same(t, "result", result, plugins.Result{Interrupted: true})
}

func TestHugeLinesAreNotCopied(t *testing.T) {
	huge := strings.Repeat(`\u00e9x\n`, 1<<20)
	line := []byte(
		`{"type":"user","message":{"content":[{"type":"tool_result","content":"` + huge + `"}]},` +
			`"tool_use_result":{"originalFile":"` + huge + `"}}`,
	)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	text := string(parse(line).Message.Content[0].Output)
	runtime.ReadMemStats(&after)
	if copied := after.TotalAlloc - before.TotalAlloc; copied > uint64(len(line)/3) || len(text) < plugins.MaxEventText ||
		!strings.HasPrefix(text, "éx\néx") {
		t.Errorf("allocated %d bytes to keep %d of %d", copied, len(text), len(line))
	}
}

func FuzzStream(f *testing.F) {
	for _, name := range []string{"work", "unasked", "late-steering"} {
		f.Add(fixture(f, name))
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		r := newReplay(plugins.Message{ID: "m", Text: "Hello"})
		for line := range bytes.Lines(stream) {
			r.read(line)
		}
		if result, _ := r.outcome(); result.Usage.Cost < 0 || result.Report != nil && len(r.sent) == 1 && !r.over() {
			t.Errorf("result %+v", result)
		}
		if steered := r.lines(plugins.EventSteered); len(steered) > 1 {
			t.Errorf("acknowledged %q", steered)
		}
		if slices.ContainsFunc(r.log, func(e plugins.Event) bool {
			return e.Kind == plugins.EventAction && strings.Contains(e.Text, "\n")
		}) {
			t.Errorf("an action takes two lines: %+v", r.log)
		}
	})
}
