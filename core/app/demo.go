package app

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"goal/core/config"
	"goal/core/git"
	"goal/core/workspace"
)

// Scene is a project whose checks fail, and the goal that the scripted agent meets in it.
type Scene struct {
	Name, Objective, Each string
	Checks                []string
	Turns                 int
	// Try is the commands that are worth typing afterwards.
	Try string

	files map[string]string
}

// SlugScene is one goal, whose first claim is false.
func SlugScene() Scene {
	return Scene{
		Name: "slug", Objective: "Make slug.sh turn any title into a URL slug", Checks: []string{"sh test.sh"}, Turns: 5,
		Try:   "`goal show 2` or `goal report`",
		files: map[string]string{"slug.sh": "echo \"$1\"\n", "test.sh": slugTests},
	}
}

const slugTests = `expect() {
	got=$(sh slug.sh "$1")
	[ "$got" = "$2" ] || { echo "slug '$1': got '$got', want '$2'"; failed=1; }
}
expect "Hello" "hello"
expect "Hello World" "hello-world"
expect "What's new, 2.0?" "what-s-new-2-0"
exit "${failed:-0}"
`

// PartsScene is a goal with four parts.
func PartsScene() Scene {
	scene := Scene{
		Name: "tools", Objective: "Write {}", Each: "tools/*",
		Checks: []string{"sh test.sh {}", "sh test.sh tools/*"}, Turns: 10,
		Try:   "`goal log` or `goal report`",
		files: map[string]string{"test.sh": toolTests},
	}
	for _, tool := range []string{"count", "first", "last", "shout"} {
		scene.files["tools/"+tool+".sh"] = "echo TODO\n"
	}
	return scene
}

const toolTests = `for tool; do
	case $tool in
	*count*) want=3 ;;
	*first*) want=one ;;
	*last*) want=three ;;
	*shout*) want="ONE TWO THREE" ;;
	esac
	got=$(sh "$tool" "one two three")
	[ "$got" = "$want" ] || { echo "$tool: got '$got', want '$want'"; exit 1; }
done
`

// Demo makes a scene's project. It sets this process up to leave
// the user's own git and goal settings, such as hooks and notices, out of it.
func Demo(caller Caller, scene Scene) (App, error) {
	dir, err := os.MkdirTemp("", "goal-demo-")
	if err != nil {
		return App{}, err
	}
	err = isolate(dir)
	if scene.Each != "" {
		trees, making := os.MkdirTemp("", "goal-trees-")
		err = errors.Join(err, making, os.Setenv("XDG_DATA_HOME", trees))
	}
	for name, content := range scene.files {
		file := filepath.Join(dir, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(content), 0o600))
	}
	if err != nil {
		return App{}, err
	}
	repo, err := git.Init(dir)
	if err != nil {
		return App{}, err
	}
	first := git.Draft{Message: "Add the project and its failing tests", Paths: slices.Sorted(maps.Keys(scene.files))}
	if err := repo.Commit(context.Background(), first); err != nil {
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
	return errors.Join(
		err,
		os.Setenv("XDG_CONFIG_HOME", dir),
		os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull),
		os.Setenv("GIT_CONFIG_NOSYSTEM", "1"),
	)
}

// Goal is the scene's goal, worked by an engine.
func (s Scene) Goal(engine string) NewGoal {
	changes := []workspace.Change{
		workspace.SetKey(config.KeyObjective, config.Text(s.Objective)),
		workspace.SetKey(config.KeyCheck, config.List(s.Checks)),
		workspace.SetKey(config.KeyTurns, config.Int(int64(s.Turns))),
		workspace.SetKey(config.KeyEngine, config.Text(engine)),
		workspace.SetKey(config.KeyJudge, config.Bool(s.Each == "")),
	}
	if s.Each != "" {
		changes = append(changes, workspace.SetKey(config.KeyEach, config.Text(s.Each)))
	}
	return NewGoal{Name: s.Name, Changes: changes}
}

// Oneline is the checkout's history as git log --oneline prints it.
func (a App) Oneline() (string, error) { return a.ws.Repo.Oneline() }
