// Package demo makes the scratch repository of goal demo.
package demo

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"goal/core/config"
	"goal/core/control"
	"goal/core/git"
	"goal/core/workspace"
)

// The demo's goal.
const (
	Objective = "Make slug.sh turn any title into a URL slug"
	Check     = "sh test.sh"
)

const tests = `expect() {
	got=$(sh slug.sh "$1")
	[ "$got" = "$2" ] || { echo "slug '$1': got '$got', want '$2'"; failed=1; }
}
expect "Hello" "hello"
expect "Hello World" "hello-world"
expect "What's new, 2.0?" "what-s-new-2-0"
exit "${failed:-0}"
`

// Repository makes a project whose check fails. It sets this process up to leave
// the user's own git and goal settings, such as hooks and notices, out of it.
func Repository(session string, clock workspace.Clock) (*workspace.Workspace, error) {
	dir, err := os.MkdirTemp("", "goal-demo-")
	if err != nil {
		return nil, err
	}
	if err := errors.Join(
		isolate(dir),
		os.WriteFile(filepath.Join(dir, "slug.sh"), []byte("echo \"$1\"\n"), 0o600), os.WriteFile(filepath.Join(dir, "test.sh"), []byte(tests), 0o600),
	); err != nil {
		return nil, err
	}
	repo, err := git.Init(dir)
	if err != nil {
		return nil, err
	}
	if err := repo.Commit(context.Background(), git.Draft{Message: "Add slug.sh and its failing tests", Paths: []string{"slug.sh", "test.sh"}}); err != nil {
		return nil, err
	}
	return workspace.Open(dir, session, clock)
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

// Goal is the demo's goal, worked by an engine.
func Goal(engine string) control.NewGoal {
	return control.NewGoal{Name: "slug", Changes: []workspace.Change{
		workspace.SetKey(config.KeyObjective, config.Text(Objective)),
		workspace.SetKey(config.KeyCheck, config.Text(Check)),
		workspace.SetKey(config.KeyTurns, config.Int(5)),
		workspace.SetKey(config.KeyEngine, config.Text(engine)),
		workspace.SetKey(config.KeyJudge, config.Bool(true)),
	}}
}
