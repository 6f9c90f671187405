//go:build unix

package plugins_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"goal/plugins"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "serve" {
		plugins.Serve(&puppet{})
		return
	}
	// A program built with -race would otherwise sleep for a second as it exits.
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0")
	m.Run()
}

var (
	fullInfo = plugins.Info{
		Agent: "Puppet", Version: "2", Modes: plugins.Modes(), Capabilities: []plugins.Capability{plugins.CanSteer},
		Attach:   map[plugins.Mode][]string{plugins.ModePlan: {"puppet", "--resume"}},
		Confined: []plugins.Mode{plugins.ModeEdit}, KeyVariables: []string{"PUPPET_KEY"},
	}
	fullSession = plugins.Session{
		Settings: plugins.Settings{Command: "c", Args: []string{"a"}, Options: map[string]string{"k": "v"}},
		Dir:      "/caf\xe9", Name: "n", Conversation: "id", Mode: plugins.ModeAuto, Model: "m",
		Allow: []string{"go test"}, ReadOnly: []string{".goal"}, Prose: true, Wakeups: true, AllowOverage: true,
	}
	fullOpened = plugins.Opened{
		AgentVersion: "2", Model: "m", Billing: "API key", NewerThan: "1", Confined: true, KeyVariables: []string{"KEY"},
	}
	fullEvent = plugins.Event{
		Kind: plugins.EventUsage, Tool: "Run", Text: "t", Usage: plugins.Usage{Tokens: 5, Cost: 0.25, Context: 9},
	}
	fullResult = plugins.Result{
		Report: &plugins.Report{Status: plugins.StatusWait, Summary: "s", Notes: "n", WaitSeconds: 60},
		Text:   "t", Usage: fullEvent.Usage, Interrupted: true,
		Wakeup: &plugins.Wakeup{Delay: time.Minute, Reason: "r", Stop: true},
	}
	fullFault = &plugins.Fault{Kind: plugins.FaultLimit, Message: "wait", ResetAt: time.Unix(2e9, 0)}
)

// puppet is an engine that does what its prompt names.
type puppet struct{}

func (*puppet) Describe(context.Context, plugins.Settings) (plugins.Info, error) {
	return fullInfo, nil
}

func (*puppet) Open(_ context.Context, session plugins.Session) (plugins.Opened, error) {
	if !reflect.DeepEqual(session, fullSession) {
		return plugins.Opened{}, &plugins.Fault{Kind: plugins.FaultSetup, Message: cmp.Diff(fullSession, session)}
	}
	return fullOpened, nil
}

func (*puppet) Close() error { return os.WriteFile("closed", nil, 0o600) }

func (*puppet) Turn(ctx context.Context, turn plugins.Turn, emit func(plugins.Event)) (plugins.Result, error) {
	emit(fullEvent)
	switch turn.Prompt {
	case "succeed":
		return fullResult, nil
	case "fault":
		return plugins.Result{}, fmt.Errorf("wrapped: %w", fullFault)
	case "fail":
		return plugins.Result{}, errors.New("bad \xff luck")
	case "crash":
		fmt.Fprintln(os.Stderr, "last words")
		os.Exit(7)
	case "wait":
		<-ctx.Done()
		return fullResult, nil
	case "hang":
		time.Sleep(time.Hour)
	case "listen":
		message := <-turn.Steer
		return plugins.Result{Text: message.ID + message.Text}, nil
	case "environment":
		return plugins.Result{Text: strings.Join(os.Environ(), "\n")}, nil
	case "flood":
		huge := strings.Repeat("世\xff", 1<<20)
		var emitters sync.WaitGroup
		for range 8 {
			emitters.Go(func() {
				emit(plugins.Event{Kind: plugins.EventText, Text: huge})
				for range 1000 {
					emit(plugins.Event{Kind: plugins.EventAlive})
				}
			})
		}
		emitters.Wait()
		return plugins.Result{Text: huge, Report: &plugins.Report{Summary: huge, Notes: huge}}, nil
	}
	return plugins.Result{Text: fmt.Sprintf("%d %x", turn.Number, sha256.Sum256([]byte(turn.Prompt)))}, nil
}

// connect returns a puppet and its working directory.
func connect(t *testing.T) (*plugins.Client, string) {
	t.Helper()
	cmd := exec.Command(os.Args[0], "serve")
	cmd.Dir, cmd.Env = t.TempDir(), []string{"GORACE=atexit_sleep_ms=0"}
	client, err := plugins.Connect(t.Context(), cmd)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Kill)
	return client, cmd.Dir
}

func ask(t *testing.T, client *plugins.Client, prompt string) (plugins.Result, error) {
	t.Helper()
	return client.Turn(t.Context(), plugins.Turn{Number: 3, Prompt: prompt}, func(plugins.Event) {})
}

func want[T any](t *testing.T, got T, err error, expected T) {
	t.Helper()
	if diff := cmp.Diff(expected, got); err != nil || diff != "" {
		t.Errorf("error %v, difference:\n%s", err, diff)
	}
}

func TestEveryFieldCrosses(t *testing.T) {
	t.Parallel()
	client, _ := connect(t)
	info, err := client.Describe(t.Context(), plugins.Settings{})
	want(t, info, err, fullInfo)
	opened, err := client.Open(t.Context(), fullSession)
	want(t, opened, err, fullOpened)
	var events []plugins.Event
	result, err := client.Turn(t.Context(), plugins.Turn{Prompt: "succeed"}, func(event plugins.Event) {
		events = append(events, event)
	})
	want(t, result, err, fullResult)
	want(t, events, nil, []plugins.Event{fullEvent})

	prompt := strings.Repeat("eight MB", 1<<20)
	result, err = ask(t, client, prompt)
	want(t, result.Text, err, fmt.Sprintf("3 %x", sha256.Sum256([]byte(prompt))))
}

func TestErrorsKeepTheirKind(t *testing.T) {
	t.Parallel()
	client, _ := connect(t)
	_, err := ask(t, client, "fault")
	fault, _ := errors.AsType[*plugins.Fault](err)
	want(t, fault, nil, &plugins.Fault{Kind: fullFault.Kind, Message: "wrapped: wait", ResetAt: fullFault.ResetAt})
	_, err = client.Open(t.Context(), plugins.Session{})
	if fault, ok := errors.AsType[*plugins.Fault](err); !ok || fault.Kind != plugins.FaultSetup ||
		!fault.ResetAt.IsZero() {
		t.Errorf("Open gave %#v", err)
	}
	_, err = ask(t, client, "fail")
	if errors.As(err, &fault) || fmt.Sprint(err) != "bad \uFFFD luck" || !client.Alive() {
		t.Errorf("an ordinary error came as %#v", err)
	}
}

func TestTextIsCappedAndHeartbeatsThinned(t *testing.T) {
	t.Parallel()
	client, _ := connect(t)
	check := func(text string, limit int) {
		if len(text) > limit || len(text) < limit-8 || !utf8.ValidString(text) || !strings.HasSuffix(text, "…") {
			t.Errorf("got %d bytes ending in %q, want valid text cut at %d", len(text), text[max(0, len(text)-9):], limit)
		}
	}
	counts, start := map[plugins.EventKind]int{}, time.Now()
	result, err := client.Turn(t.Context(), plugins.Turn{Prompt: "flood"}, func(event plugins.Event) {
		if counts[event.Kind]++; event.Kind == plugins.EventText {
			check(event.Text, plugins.MaxEventText)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	check(result.Text, plugins.MaxResultText)
	check(result.Report.Notes, plugins.MaxResultText)
	check(result.Report.Summary, plugins.MaxEventText)
	if alive := counts[plugins.EventAlive]; counts[plugins.EventText] != 8 || alive < 1 ||
		alive > 1+int(time.Since(start)/(100*time.Millisecond)) {
		t.Errorf("got %v in %s", counts, time.Since(start))
	}
}

func TestSteering(t *testing.T) {
	t.Parallel()
	client, _ := connect(t)
	steer := make(chan plugins.Message, 1)
	steer <- plugins.Message{ID: "1", Text: " left"}
	close(steer)
	result, err := client.Turn(t.Context(), plugins.Turn{Prompt: "listen", Steer: steer}, func(plugins.Event) {})
	want(t, result.Text, err, "1 left")
}

func TestInterrupt(t *testing.T) {
	t.Parallel()
	for prompt, expected := range map[string]plugins.Result{
		"wait": fullResult, "hang": {Interrupted: true, Usage: fullEvent.Usage},
	} {
		client, _ := connect(t)
		ctx, interrupt := context.WithCancel(t.Context())
		// Messages that the engine never reads must not hold up the interrupt.
		steer := make(chan plugins.Message)
		result, err := client.Turn(ctx, plugins.Turn{Prompt: prompt, Steer: steer}, func(plugins.Event) {
			for range 1000 {
				steer <- plugins.Message{Text: "unread"}
			}
			interrupt()
		})
		want(t, result, err, expected)
		want(t, client.Alive(), nil, prompt == "wait")
	}
}

func TestCrashDuringATurn(t *testing.T) {
	t.Parallel()
	client, _ := connect(t)
	for range 2 {
		_, err := ask(t, client, "crash")
		want(t, fmt.Sprint(err), client.Close(), "the engine exited (exit status 7); it said:\nlast words")
	}
	want(t, client.Alive(), nil, false)
}

func TestKillClosesTheEngine(t *testing.T) {
	t.Parallel()
	client, dir := connect(t)
	client.Kill()
	_, err := os.Stat(filepath.Join(dir, "closed"))
	want(t, client.Alive(), err, false)
}

func TestHandshakeStaysOutOfTheEnvironment(t *testing.T) {
	t.Parallel()
	client, _ := connect(t)
	result, err := ask(t, client, "environment")
	want(t, result.Text, err, "GORACE=atexit_sleep_ms=0")
}

func TestBadStarts(t *testing.T) {
	t.Parallel()
	for script, expected := range map[string]string{
		"echo no libfoo >&2; exit 3":                 "exited at its start (exit status 3); it said:\nno libfoo",
		"echo '1|99|unix|none|grpc'; exec sleep 600": "does not speak version 1 of goal's plugin protocol",
		"echo usage: other; exec sleep 600":          "usage: other",
	} {
		cmd := exec.Command("sh", "-c", script)
		_, err := plugins.Connect(t.Context(), cmd)
		if fault, ok := errors.AsType[*plugins.Fault](err); !ok || !strings.Contains(fault.Message, expected) ||
			cmd.ProcessState == nil {
			t.Errorf("%s: got %v, want %q and the process gone", script, err, expected)
		}
	}
	if _, err := plugins.Connect(t.Context(), exec.Command("/no/such/engine")); !strings.Contains(
		fmt.Sprint(err),
		"/no/such/engine",
	) {
		t.Errorf("a missing program gave %v", err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := plugins.Connect(ctx, exec.Command("sleep", "600")); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a hang gave %v", err)
	}
}

func TestAnyTempDirWorksAndStaysEmpty(t *testing.T) {
	short, err := os.MkdirTemp("/tmp", "goal")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(short)
	long := filepath.Join(t.TempDir(), strings.Repeat("x", 150))
	if err := os.Mkdir(long, 0o700); err != nil {
		t.Fatal(err)
	}
	for _, dir := range []string{short, long} {
		t.Setenv("TMPDIR", dir)
		client, _ := connect(t)
		left, err := os.ReadDir(dir)
		want(t, len(left), err, 0)
		result, err := ask(t, client, "succeed")
		want(t, result, err, fullResult)
	}
}
