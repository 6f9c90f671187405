package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"goal/core/proc"
	"goal/core/text"
)

const probeTimeout = 30 * time.Second

// Sandbox names the program that confines commands. The zero value confines nothing.
type Sandbox string

// The sandboxes. Codex brings its own wherever it runs, but it is slower to start.
const (
	Bubblewrap   Sandbox = "bwrap"
	CodexSandbox Sandbox = "codex"
)

// Access says of each path whether it may be written, the longest match winning. All else is read-only.
type Access map[string]bool

// FindSandbox returns the first sandbox that is seen to allow one write and stop another.
func FindSandbox(ctx context.Context, scope proc.Scope) (Sandbox, error) {
	var reasons []string
	for _, sandbox := range []Sandbox{Bubblewrap, CodexSandbox} {
		err := sandbox.probe(ctx, scope)
		if err == nil || ctx.Err() != nil {
			return sandbox, ctx.Err()
		}
		reasons = append(reasons, fmt.Sprintf("%s %v", sandbox, err))
	}
	return "", errors.New(strings.Join(reasons, "; "))
}

func (s Sandbox) probe(ctx context.Context, scope proc.Scope) error {
	if _, err := exec.LookPath(string(s)); err != nil {
		return errors.New("is not installed")
	}
	dir, err := os.MkdirTemp("", "goal-probe-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	closed := filepath.Join(dir, "closed")
	if err := os.Mkdir(closed, 0o700); err != nil {
		return err
	}
	outcome, err := scope.Run(ctx, proc.Command{
		Script: "echo x > open && echo x > " + filepath.Join("closed", "file"), Dir: dir, Timeout: probeTimeout,
		Sandbox: s.Line(Access{dir: true, closed: false}),
	})
	_, opened := os.Stat(filepath.Join(dir, "open"))
	_, stopped := os.Stat(filepath.Join(closed, "file"))
	if err == nil && (opened != nil || stopped == nil) {
		return fmt.Errorf("does not work here (%s)", cmp.Or(text.Line(outcome.Output, 200), "it let a write through"))
	}
	return err
}

// Line returns the command line that confines what is appended to it. The network stays open.
func (s Sandbox) Line(access Access) []string {
	// Neither program takes a path that is missing, or that leads through a link.
	found := Access{}
	for path, writable := range access {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			found[resolved] = writable
		}
	}
	paths := slices.Sorted(maps.Keys(found))
	switch s {
	case Bubblewrap:
		// With processes of its own, a command cannot read the runner's environment in /proc.
		line := []string{
			"bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc",
			"--unshare-user", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL", "--die-with-parent",
		}
		for _, path := range paths {
			line = append(line, map[bool]string{true: "--bind", false: "--ro-bind"}[found[path]], path, path)
		}
		return append(line, "--")
	case CodexSandbox:
		var rules []string
		for _, path := range paths {
			rules = append(rules, strconv.Quote(path)+map[bool]string{true: `="write"`, false: `="read"`}[found[path]])
		}
		profile := `permissions.goal-check={extends=":read-only",network={enabled=true},filesystem={%s}}`
		return []string{"codex", "sandbox", "-c", fmt.Sprintf(profile, strings.Join(rules, ",")), "-P", "goal-check", "--"}
	}
	return nil
}

// Caches returns the folders outside a project that builds write to. It makes those that an
// installed tool would make for itself, which the tool cannot do from inside a sandbox.
func Caches() []string {
	home, _ := os.UserHomeDir()   // With no home, only the variables name folders.
	cache, _ := os.UserCacheDir() // Likewise.
	under := func(variable, usual string, rest ...string) string {
		dir, _, _ := strings.Cut(os.Getenv(variable), string(os.PathListSeparator))
		return filepath.Join(cmp.Or(dir, filepath.Join(home, usual)), filepath.Join(rest...))
	}
	cargo := under("CARGO_HOME", ".cargo")
	dirs := []string{os.TempDir(), "/tmp", cache}
	// Only the part of a tool's folder that holds downloads is opened, and not its programs or settings.
	for tool, its := range map[string][]string{
		"go":     {under("GOPATH", "go", "pkg"), os.Getenv("GOMODCACHE"), os.Getenv("GOCACHE")},
		"cargo":  {filepath.Join(cargo, "registry"), filepath.Join(cargo, "git"), os.Getenv("CARGO_TARGET_DIR")},
		"npm":    {under("npm_config_cache", ".npm")},
		"pnpm":   {under("PNPM_HOME", ".local/share/pnpm", "store")},
		"yarn":   {under("YARN_CACHE_FOLDER", ".yarn/berry")},
		"bun":    {under("BUN_INSTALL", ".bun", "install", "cache")},
		"uv":     {os.Getenv("UV_CACHE_DIR")},
		"pip":    {os.Getenv("PIP_CACHE_DIR")},
		"java":   {filepath.Join(home, ".m2", "repository"), filepath.Join(home, ".m2", "wrapper")},
		"dotnet": {under("NUGET_PACKAGES", ".nuget/packages")},
	} {
		if _, err := exec.LookPath(tool); err == nil {
			dirs = append(dirs, its...)
		}
	}
	dirs = slices.DeleteFunc(dirs, func(dir string) bool { return !filepath.IsAbs(dir) || os.MkdirAll(dir, 0o755) != nil })
	// Gradle writes all over its folder.
	return append(dirs, under("GRADLE_USER_HOME", ".gradle"))
}
