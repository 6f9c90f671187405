package claude

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"goal/engines/mockmodel"
	"goal/plugins"
)

type step = mockmodel.Step

var done = step{Report: &plugins.Report{Status: plugins.StatusDone, Summary: "Finish"}}

// rig is the real CLI in a fresh home and repository, against a mock of its own.
type rig struct {
	testing.TB
	log
	engine    *engine
	model     *mockmodel.Server
	home, dir string
	env       []string
	// watch sees each event as it happens.
	watch     func(plugins.Event)
	steer     chan plugins.Message
	interrupt context.CancelFunc
}

func newRig(t testing.TB) *rig {
	t.Helper()
	mockmodel.Need(t, "claude")
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	r := &rig{TB: t, model: mockmodel.Start(), home: t.TempDir(), dir: t.TempDir(), steer: make(chan plugins.Message, 8)}
	t.Cleanup(r.model.Close)
	env, err := r.model.ClaudeEnv(r.home)
	must(t, err)
	r.env = append([]string{"HOME=" + r.home, "PATH=" + os.Getenv("PATH")}, env...)
	git := exec.Command("git", "init", "--quiet", r.dir)
	git.Env = r.env
	must(t, git.Run())
	r.engine = &engine{environ: func() []string { return r.env }}
	t.Cleanup(func() { must(t, r.engine.Close()) })
	return r
}

func (r *rig) tryOpen(session plugins.Session) (plugins.Opened, error) {
	must(r, r.engine.Close())
	session.Dir = r.dir
	return r.engine.Open(r.Context(), session)
}

func (r *rig) open(session plugins.Session) plugins.Opened {
	r.Helper()
	opened, err := r.tryOpen(session)
	must(r, err)
	return opened
}

func (r *rig) tryTurn(prompt string, steps ...step) (plugins.Result, error) {
	r.Helper()
	r.model.Play(steps...)
	r.log = nil
	ctx, cancel := context.WithTimeout(r.Context(), time.Minute)
	defer cancel()
	r.interrupt = cancel
	result, err := r.engine.Turn(ctx, plugins.Turn{Prompt: prompt, Steer: r.steer}, func(event plugins.Event) {
		r.log = append(r.log, event)
		if r.watch != nil {
			r.watch(event)
		}
	})
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		r.Fatalf("the turn did not end: %+v", r.log)
	}
	return result, err
}

func (r *rig) turn(steps ...step) plugins.Result {
	r.Helper()
	result, err := r.tryTurn("Go on.", steps...)
	must(r, err)
	return result
}

func (r *rig) lastRequest() string {
	requests := r.model.Requests()
	return requests[len(requests)-1].Body
}

func (r *rig) write(name, content string) {
	r.Helper()
	path := filepath.Join(r.dir, name)
	must(r, os.MkdirAll(filepath.Dir(path), 0o700))
	must(r, os.WriteFile(path, []byte(content), 0o600))
}

// existing returns those of names that are in the work tree.
func (r *rig) existing(names ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool {
		_, err := os.Stat(filepath.Join(r.dir, name))
		return err != nil
	})
}

func tool(name, input string) step { return step{Tool: name, Input: []byte(input)} }

type log []plugins.Event

func (l log) lines(kind plugins.EventKind) []string {
	var lines []string
	for _, event := range l {
		if event.Kind == kind {
			lines = append(lines, strings.TrimSpace(event.Tool+" "+event.Text))
		}
	}
	return lines
}

func (l log) spent() (usage plugins.Usage) {
	for _, event := range l {
		if event.Kind == plugins.EventUsage {
			usage = event.Usage
		}
	}
	return usage
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[Value any](t testing.TB, what string, got, want Value) {
	t.Helper()
	nearly := cmp.Comparer(func(a, b float64) bool { return max(a-b, b-a) < 1e-9 })
	if diff := cmp.Diff(want, got, nearly); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func wantFault(t testing.TB, err error, kind plugins.FaultKind, says string) (resetAt time.Time) {
	t.Helper()
	var f *plugins.Fault
	if !errors.As(err, &f) || f.Kind != kind || !strings.Contains(f.Message, says) {
		t.Fatalf("got %#v, want a %s fault that says %q", err, kind, says)
	}
	return f.ResetAt
}
