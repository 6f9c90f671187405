//go:build linux

package agent_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"goal/core/agent"
	"goal/core/proc"
	"goal/plugins"
)

func TestMain(m *testing.M) {
	switch {
	case len(os.Args) > 1 && os.Args[1] == proc.GuardCommand:
		os.Exit(proc.Guard(os.Args[2:]))
	case len(os.Args) > 1 && os.Args[1] == agent.ServeCommand,
		strings.HasPrefix(filepath.Base(os.Args[0]), "goal-engine-"):
		plugins.Serve(&litterer{})
	default:
		m.Run()
	}
}

// litterer keeps a warm agent and leaves an orphan in every turn.
type litterer struct {
	plugins.Engine
	agent *exec.Cmd
}

func (l *litterer) Close() error { return os.WriteFile("closed", nil, 0o600) }

// Turn emits the pids of the engine, the agent and the orphan.
func (l *litterer) Turn(_ context.Context, turn plugins.Turn, emit func(plugins.Event)) (plugins.Result, error) {
	l.agent = exec.Command("sleep", "600")
	if err := l.agent.Start(); err != nil {
		return plugins.Result{}, err
	}
	orphan, err := exec.Command("sh", "-c", `trap '' TERM; env -i setsid sleep 600 >&- 2>&- & printf $!`).Output()
	emit(plugins.Event{Text: strconv.Itoa(os.Getpid()) + " " + strconv.Itoa(l.agent.Process.Pid) + " " + string(orphan)})
	if turn.Prompt == "hang" {
		_ = l.agent.Wait()
	}
	return plugins.Result{}, err
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newCatalog(t testing.TB) agent.Catalog {
	t.Helper()
	// A program built with -race would otherwise sleep for a second as it exits.
	scope := proc.Scope{Marker: rand.Text(), Env: []string{"GORACE=atexit_sleep_ms=0"}}
	return agent.Catalog{Builtin: []string{"litter"}, Root: t.TempDir(), Scope: scope}
}

// family is a started engine and the processes of its turn.
type family struct {
	*agent.Process
	root                  string
	plugin, agent, orphan int
}

// litter runs a turn, calling during once its processes exist.
func litter(ctx context.Context, t *testing.T, prompt string, during func(family)) (family, error) {
	t.Helper()
	catalog := newCatalog(t)
	process, err := catalog.Start(ctx, "litter")
	must(t, err)
	t.Cleanup(process.Stop)
	f := family{Process: process, root: catalog.Root}
	_, err = process.Turn(ctx, plugins.Turn{Prompt: prompt}, func(event plugins.Event) {
		_, err := fmt.Sscan(event.Text, &f.plugin, &f.agent, &f.orphan)
		must(t, err)
		during(f)
	})
	return f, err
}

func (f family) wantAlive(t *testing.T, plugin, agent, orphan bool) {
	t.Helper()
	got := []bool{proc.Alive(f.plugin), proc.Alive(f.agent), proc.Alive(f.orphan)}
	if want := []bool{plugin, agent, orphan}; !slices.Equal(got, want) || f.Alive() != plugin {
		t.Errorf("plugin, agent and orphan alive = %v, want %v; Alive() = %v", got, want, f.Alive())
	}
}

func TestSweepThenStop(t *testing.T) {
	t.Parallel()
	f, err := litter(t.Context(), t, "", func(family) {})
	must(t, err)
	f.wantAlive(t, true, true, true)
	f.Sweep()
	f.wantAlive(t, true, true, false)
	f.Stop()
	f.wantAlive(t, false, false, false)
	_, err = os.Stat(filepath.Join(f.root, "closed"))
	must(t, err)
}

func TestKilledPluginLeavesNothing(t *testing.T) {
	t.Parallel()
	f, err := litter(t.Context(), t, "hang", func(f family) { must(t, proc.Kill(f.plugin)) })
	if !strings.Contains(fmt.Sprint(err), "the engine exited") {
		t.Errorf("got %v", err)
	}
	f.Sweep()
	f.wantAlive(t, false, false, false)
}

func TestIgnoredInterruptLeavesNothing(t *testing.T) {
	t.Parallel()
	ctx, interrupt := context.WithCancel(t.Context())
	f, err := litter(ctx, t, "hang", func(family) { interrupt() })
	must(t, err)
	f.wantAlive(t, false, false, false)
}

func TestStopEndsAFrozenPlugin(t *testing.T) {
	t.Parallel()
	f, err := litter(t.Context(), t, "", func(family) {})
	must(t, errors.Join(err, syscall.Kill(f.plugin, syscall.SIGSTOP)))
	f.Stop()
	f.wantAlive(t, false, false, false)
}

func TestEnginesComeFromPathButNeverFromTheRepository(t *testing.T) {
	catalog, outside, here := newCatalog(t), t.TempDir(), t.TempDir()
	inside, disguised := filepath.Join(catalog.Root, "bin"), filepath.Join(t.TempDir(), "bin")
	must(t, errors.Join(
		os.Mkdir(inside, 0o700),
		os.Symlink(inside, disguised),
		os.Symlink(os.Args[0], filepath.Join(outside, "goal-engine-good")),
		os.Symlink(os.Args[0], filepath.Join(outside, "goal-engine-litter")),
		os.WriteFile(filepath.Join(outside, "goal-engine-text"), nil, 0o600),
		os.WriteFile(filepath.Join(inside, "goal-engine-inside"), nil, 0o700),
		os.Symlink(os.Args[0], filepath.Join(inside, "goal-engine-good")),
		os.Symlink(os.Args[0], filepath.Join(inside, "goal-engine-outward")),
		os.Symlink(filepath.Join(inside, "goal-engine-inside"), filepath.Join(outside, "goal-engine-inward")),
		os.Symlink(os.Args[0], filepath.Join(here, "goal-engine-relative")),
	))
	t.Chdir(here)
	t.Setenv("PATH", strings.Join([]string{".", "", inside, disguised, outside, outside}, ":"))

	if got := catalog.Names(); !slices.Equal(got, []string{"litter", "good"}) {
		t.Errorf("Names() = %q", got)
	}
	for _, name := range []string{"inside", "outward", "inward", "relative", "text", "x/../goal-engine-good", ""} {
		_, err := catalog.Start(t.Context(), name)
		if fault, ok := errors.AsType[*plugins.Fault](err); !ok || fault.Kind != plugins.FaultSetup ||
			!strings.Contains(fault.Message, "litter, good") {
			t.Errorf("Start(%q) gave %v", name, err)
		}
	}
	process, err := catalog.Start(t.Context(), "good")
	must(t, err)
	defer process.Stop()
	must(t, process.Close())
}

func BenchmarkStartAndStop(b *testing.B) {
	for catalog := newCatalog(b); b.Loop(); {
		process, err := catalog.Start(b.Context(), "litter")
		must(b, err)
		process.Stop()
	}
}

func BenchmarkSweepWithNoOrphan(b *testing.B) {
	process, err := newCatalog(b).Start(b.Context(), "litter")
	must(b, err)
	defer process.Stop()
	for b.Loop() {
		process.Sweep()
	}
}
