package app

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"goal/core/config"
	"goal/core/git"
	"goal/core/workspace"
)

// The demo's goal.
const (
	DemoObjective = "Make slug.sh turn any title into a URL slug"
	DemoCheck     = "sh test.sh"
)

const demoTests = `expect() {
	got=$(sh slug.sh "$1")
	[ "$got" = "$2" ] || { echo "slug '$1': got '$got', want '$2'"; failed=1; }
}
expect "Hello" "hello"
expect "Hello World" "hello-world"
expect "What's new, 2.0?" "what-s-new-2-0"
exit "${failed:-0}"
`

// Demo makes a project whose check fails. It sets this process up to leave
// the user's own git and goal settings, such as hooks and notices, out of it.
func Demo(caller Caller) (App, error) {
	dir, err := os.MkdirTemp("", "goal-demo-")
	if err != nil {
		return App{}, err
	}
	if err := errors.Join(
		isolate(dir),
		os.WriteFile(filepath.Join(dir, "slug.sh"), []byte("echo \"$1\"\n"), 0o600), os.WriteFile(filepath.Join(dir, "test.sh"), []byte(demoTests), 0o600),
	); err != nil {
		return App{}, err
	}
	repo, err := git.Init(dir)
	if err != nil {
		return App{}, err
	}
	if err := repo.Commit(context.Background(), git.Draft{Message: "Add slug.sh and its failing tests", Paths: []string{"slug.sh", "test.sh"}}); err != nil {
		return App{}, err
	}
	return Open(dir, caller)
}

// isolate drops what the environment says about git, goal and CI, and has git and
// goal look for personal settings in a directory that has none.
func isolate(dir string) (err error) {
	steering := regexp.MustCompile(`^(CI$|(CI|GIT|GITHUB|GITLAB|GOAL)_)`)
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); steering.MatchString(name) && name != "GIT_EXEC_PATH" {
			err = errors.Join(err, os.Unsetenv(name))
		}
	}
	if name, ok := map[string]string{"darwin": "HOME", "windows": "AppData"}[runtime.GOOS]; ok {
		err = errors.Join(err, os.Setenv(name, dir))
	}
	return errors.Join(err, os.Setenv("XDG_CONFIG_HOME", dir), os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull), os.Setenv("GIT_CONFIG_NOSYSTEM", "1"))
}

// DemoGoal is the demo's goal, worked by an engine.
func DemoGoal(engine string) NewGoal {
	return NewGoal{Name: "slug", Changes: []workspace.Change{
		workspace.SetKey(config.KeyObjective, config.Text(DemoObjective)),
		workspace.SetKey(config.KeyCheck, config.Text(DemoCheck)),
		workspace.SetKey(config.KeyTurns, config.Int(5)),
		workspace.SetKey(config.KeyEngine, config.Text(engine)),
		workspace.SetKey(config.KeyJudge, config.Bool(true)),
	}}
}

// Oneline is the checkout's history as git log --oneline prints it.
func (a App) Oneline() (string, error) { return a.ws.Repo.Log("--oneline", "--no-decorate") }
