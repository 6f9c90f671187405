//go:build unix

package exec_test

import (
	"context"
	"errors"
	"os"
	osexec "os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"goal/engines/exec"
	"goal/plugins"
	"goal/plugins/conformance"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "serve" {
		plugins.Serve(exec.New())
		return
	}
	m.Run()
}

func TestConformance(t *testing.T) {
	t.Parallel()
	agent := conformance.NewShellAgent(t, `cat > "$GOAL_REPORT"`)
	command := "sh '" + agent.Path + "'"
	conformance.Run(t, conformance.Subject{
		Command:     func(*testing.T) *osexec.Cmd { return osexec.Command(os.Args[0], "serve") },
		Settings:    plugins.Settings{Command: command, Options: map[string]string{"plan_command": command}},
		Script:      agent.Script,
		Heard:       agent.Heard,
		PlanOnTrust: true,
	})
}

type played struct {
	plugins.Result
	err   error
	dir   string
	texts map[plugins.EventKind][]string
}

// play runs one turn of script, and interrupts it if it prints "interrupt me".
func play(t *testing.T, script string) played {
	t.Helper()
	p := played{dir: t.TempDir(), texts: map[plugins.EventKind][]string{}}
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	engine := exec.New()
	session := plugins.Session{
		Settings: plugins.Settings{Command: script},
		Dir:      p.dir,
		Name:     "tidy",
		Mode:     plugins.ModeAuto,
		Model:    "small",
	}
	if _, err := engine.Open(ctx, session); err != nil {
		t.Fatal(err)
	}
	var mu sync.Mutex
	p.Result, p.err = engine.Turn(
		ctx,
		plugins.Turn{Number: 7, Prompt: strings.Repeat("unread ", 1<<16)},
		func(event plugins.Event) {
			mu.Lock()
			defer mu.Unlock()
			p.texts[event.Kind] = append(p.texts[event.Kind], event.Text)
			if event.Text == "interrupt me" {
				interrupt()
			}
		},
	)
	return p
}

func kindOf(err error) plugins.FaultKind {
	if fault, ok := errors.AsType[*plugins.Fault](err); ok {
		return fault.Kind
	}
	return ""
}

func TestEnvironmentAndOutput(t *testing.T) {
	t.Parallel()
	p := play(t, `echo "$GOAL_NAME $GOAL_TURN $GOAL_MODE $GOAL_MODEL"; echo progress >&2; printf %s "$GOAL_REPORT"`)
	variables, reportPath, _ := strings.Cut(p.Text, "\n")
	if p.err != nil || p.Report != nil || variables != "tidy 7 auto small" {
		t.Fatalf("got %+v", p)
	}
	if _, err := os.Stat(filepath.Dir(reportPath)); err == nil || strings.HasPrefix(reportPath, p.dir) {
		t.Errorf("the report's directory %q stays or is in the work tree", reportPath)
	}
	if got, want := slices.Sorted(slices.Values(p.texts[plugins.EventText])), []string{
		reportPath,
		"progress",
		variables,
	}; !slices.Equal(got, want) {
		t.Errorf("events = %q, want %q", got, want)
	}
}

func TestReports(t *testing.T) {
	t.Parallel()
	if p := play(t, `echo '{"status":"done"}' > "$GOAL_REPORT"`); p.Report == nil ||
		p.Report.Status != plugins.StatusDone {
		t.Errorf("a bare status gave %+v", p)
	}
	for _, script := range []string{
		"echo done >", `echo '{"status":"finished"}' >`, "mkfifo", "head -c 2000000 /dev/zero >",
	} {
		if p := play(t, script+` "$GOAL_REPORT"`); p.err == nil || !strings.Contains(p.err.Error(), "GOAL_REPORT") {
			t.Errorf("%s: got %+v, want a failure", script, p)
		}
	}
}

func TestExitStatuses(t *testing.T) {
	t.Parallel()
	for status, kind := range map[string]plugins.FaultKind{
		"3": "", "75": plugins.FaultLimit, "126": plugins.FaultSetup, "127": plugins.FaultSetup,
	} {
		err := play(t, "echo oh dear >&2; exit "+status).err
		if err == nil || kindOf(err) != kind || !strings.Contains(err.Error(), "status "+status) ||
			!strings.Contains(err.Error(), "oh dear") {
			t.Errorf("exit %s gave %v (kind %q), want kind %q with the status and output", status, err, kindOf(err), kind)
		}
	}
}

func TestSettings(t *testing.T) {
	t.Parallel()
	for _, settings := range []plugins.Settings{
		{},
		{Command: "true", Args: []string{"-v"}},
		{Command: "true", Options: map[string]string{"plan_comand": "true"}},
	} {
		if _, err := exec.New().Describe(t.Context(), settings); kindOf(err) != plugins.FaultSetup {
			t.Errorf("%+v gave %v, want FaultSetup", settings, err)
		}
	}
}

func TestPlanModeNeedsItsOwnCommand(t *testing.T) {
	t.Parallel()
	engine, session := exec.New(), plugins.Session{
		Settings: plugins.Settings{Command: "echo work"},
		Mode:     plugins.ModePlan,
	}
	info, _ := engine.Describe(t.Context(), session.Settings)
	if _, err := engine.Open(t.Context(), session); kindOf(err) != plugins.FaultMode ||
		slices.Contains(info.Modes, plugins.ModePlan) {
		t.Errorf("without plan_command: modes %q, Open gave %v", info.Modes, err)
	}
	session.Settings.Options = map[string]string{"plan_command": "echo look"}
	info, _ = engine.Describe(t.Context(), session.Settings)
	_, openErr := engine.Open(t.Context(), session)
	result, err := engine.Turn(t.Context(), plugins.Turn{}, func(plugins.Event) {})
	if err := errors.Join(openErr, err); err != nil || result.Text != "look" ||
		!slices.Contains(info.Modes, plugins.ModePlan) {
		t.Errorf("with plan_command: modes %q, result %+v, error %v", info.Modes, result, err)
	}
}

// It is not parallel, because it measures the whole process's allocations.
func TestHugeLineNeedsLittleMemory(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	p := play(t, `head -c 100000000 /dev/zero; printf '\nthe end\n'`)
	runtime.ReadMemStats(&after)
	if lines := p.texts[plugins.EventText]; p.err != nil || len(lines) != 2 || !strings.HasSuffix(p.Text, "the end") ||
		len(p.Text) > plugins.MaxResultText {
		t.Errorf("got %d lines, %d bytes of text and error %v", len(lines), len(p.Text), p.err)
	}
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 20<<20 {
		t.Errorf("allocated %d bytes", allocated)
	}
}

func TestBackgroundProcessDoesNotHoldTheTurn(t *testing.T) {
	t.Parallel()
	// Job control puts the child in another process group, beyond the engine's reach.
	p := play(t, `bash -c 'set -m; sleep 600 & echo $!'`)
	pid, err := strconv.Atoi(p.Text)
	if err != nil {
		t.Fatalf("got %+v", p)
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Errorf("the child did not outlast the turn: %v", err)
	}
}

func TestInterruptEndsTheProcessGroup(t *testing.T) {
	t.Parallel()
	fifo := filepath.Join(t.TempDir(), "held")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	released := make(chan error)
	go func() {
		_, err := os.ReadFile(fifo)
		released <- err
	}()
	p := play(t, `trap '' TERM; exec 3> '`+fifo+`'; sleep 600 & echo interrupt me; wait`)
	if err := errors.Join(p.err, <-released); err != nil || !p.Interrupted {
		t.Errorf("got %+v, error %v", p, err)
	}
}
