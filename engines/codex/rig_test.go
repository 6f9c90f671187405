package codex_test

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

	"goal/engines/codex"
	"goal/engines/mockmodel"
	"goal/plugins"
)

type step = mockmodel.Step

var done = step{Report: &plugins.Report{Status: plugins.StatusDone, Summary: "Finish"}}

// rig is the real Codex with a cleared environment, its own home and a mock model.
type rig struct {
	testing.TB
	mock    *mockmodel.Server
	engine  plugins.Engine
	session plugins.Session
	home    string
	// events are those of the last turn, and watch sees each as it comes.
	events []plugins.Event
	watch  func(plugins.Event)
	steer  chan plugins.Message
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	return newSerialRig(t)
}

func newSerialRig(t testing.TB) *rig {
	mockmodel.Need(t, "codex")
	r := &rig{TB: t, mock: mockmodel.Start(), engine: codex.New(), home: t.TempDir(), steer: make(chan plugins.Message, 4)}
	t.Cleanup(r.mock.Close)
	env, err := r.mock.CodexEnv(r.home)
	r.ok(err)
	r.session = plugins.Session{Dir: t.TempDir(), Settings: plugins.Settings{
		Command: "env",
		Args:    slices.Concat([]string{"-i", "PATH=" + os.Getenv("PATH"), "HOME=" + r.home}, env, []string{"codex"}),
	}}
	r.ok(exec.Command("git", "init", "--quiet", r.session.Dir).Run())
	t.Cleanup(func() { r.ok(r.engine.Close()) })
	return r
}

func (r *rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) path(name string) string { return filepath.Join(r.session.Dir, name) }

func (r *rig) write(path, content string) {
	r.Helper()
	r.ok(os.MkdirAll(filepath.Dir(path), 0o700))
	r.ok(os.WriteFile(path, []byte(content), 0o700))
}

func (r *rig) read(path string) string {
	r.Helper()
	content, err := os.ReadFile(path)
	r.ok(err)
	return string(content)
}

func (r *rig) configPath() string { return filepath.Join(r.home, ".codex", "config.toml") }

// configure adds to the user's configuration.
func (r *rig) configure(settings string) {
	r.write(r.configPath(), r.read(r.configPath())+settings+"\n")
}

// outside names a file that the sandbox forbids, although tests live in the temporary directory.
func (r *rig) outside(name string) string {
	if !strings.Contains(r.read(r.configPath()), "exclude_slash_tmp") {
		r.configure("sandbox_workspace_write.exclude_slash_tmp = true")
	}
	return filepath.Join(r.home, name)
}

func (r *rig) tryOpen(mode plugins.Mode) (plugins.Opened, error) {
	r.ok(r.engine.Close())
	r.session.Mode = mode
	return r.engine.Open(r.Context(), r.session)
}

// open resumes the conversation, once there is one.
func (r *rig) open(mode plugins.Mode) plugins.Opened {
	r.Helper()
	opened, err := r.tryOpen(mode)
	r.ok(err)
	return opened
}

func (r *rig) tryTurn(ctx context.Context, prompt string, steps ...step) (plugins.Result, error) {
	r.mock.Play(steps...)
	r.events = nil
	return r.engine.Turn(ctx, plugins.Turn{Prompt: prompt, Steer: r.steer}, func(event plugins.Event) {
		r.events = append(r.events, event)
		if event.Kind == plugins.EventConversation {
			r.session.Conversation = event.Text
		}
		if r.watch != nil {
			r.watch(event)
		}
	})
}

func (r *rig) turn(steps ...step) plugins.Result {
	r.Helper()
	result, err := r.tryTurn(r.Context(), "Work.", steps...)
	r.ok(err)
	return result
}

func (r *rig) lastRequest() string {
	requests := r.mock.Requests()
	return requests[len(requests)-1].Body
}

func (r *rig) wantEvents(kind plugins.EventKind, want ...string) {
	r.Helper()
	var got []string
	for _, event := range r.events {
		if event.Kind == kind {
			got = append(got, strings.TrimSpace(event.Tool+" "+event.Text))
		}
	}
	if !slices.Equal(got, want) {
		r.Errorf("%s events are %q, want %q", kind, got, want)
	}
}

// wantFiles checks everything at the top of the work tree, empty directories too.
func (r *rig) wantFiles(want ...string) {
	r.Helper()
	entries, err := os.ReadDir(r.session.Dir)
	r.ok(err)
	var got []string
	for _, entry := range entries {
		if entry.Name() != ".git" {
			got = append(got, entry.Name())
		}
	}
	if !slices.Equal(got, want) {
		r.Errorf("the work tree holds %q, want %q\nevents: %v", got, want, r.events)
	}
}

func (r *rig) wantExists(path string, want bool) {
	r.Helper()
	if _, err := os.Stat(path); (err == nil) != want {
		r.Errorf("%s exists: %t, want %t\nevents: %v", path, err == nil, want, r.events)
	}
}

func wantFault(t testing.TB, err error, kind plugins.FaultKind, words string) (resetAt time.Time) {
	t.Helper()
	fault, ok := errors.AsType[*plugins.Fault](err)
	if !ok || fault.Kind != kind || !strings.Contains(fault.Message, words) {
		t.Fatalf("got %#v, want a %s fault that says %q", err, kind, words)
	}
	return fault.ResetAt
}
