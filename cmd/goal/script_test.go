package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"goal/cmd/cli"
	"goal/engines/mockmodel"
)

// The test binary stands in for goal. It differs only in its clock.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"goal": func() { os.Exit(cli.Main(os.Args, fileClock(os.Getenv(clockVariable)))) },
		"tool": toolMain,
	})
}

// TestScripts runs each directory of testdata/script, whose README lists the commands.
func TestScripts(t *testing.T) {
	dirs, err := filepath.Glob("../../testdata/script/*")
	if err != nil {
		t.Fatal(err)
	}
	for _, dir := range dirs {
		if filepath.Ext(dir) != "" {
			continue
		}
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Parallel()
			testscript.Run(t, testscript.Params{Dir: dir, Setup: setup, Cmds: commands, Condition: condition})
		})
	}
}

var commands = map[string]func(*testscript.TestScript, bool, []string){
	"repo": cmdRepo, "agent": cmdAgent, "exits": cmdExits, "spawn": cmdSpawn, "ended": cmdEnded, "signal": cmdSignal,
	"await": cmdAwait, "until": cmdUntil, "clock": cmdClock, "model": cmdModel, "requests": cmdRequests,
	"recipe": cmdRecipe, "landed": cmdLanded, "press": cmdPress,
}

// patience is how long a script waits for something that should come at once.
const patience = time.Minute

func setup(env *testscript.Env) error {
	project, err := filepath.Abs("../..")
	if err != nil {
		return err
	}
	env.Setenv("MARKETPLACE", project)
	home := filepath.Join(env.WorkDir, "home")
	env.Setenv("HOME", home)
	env.Setenv("XDG_CONFIG_HOME", filepath.Join(home, ".config"))
	env.Setenv("TREES", filepath.Join(home, ".local", "share", "goal", "worktrees", "repo"))
	env.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	env.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(env.WorkDir))
	env.Setenv("GOAL_SESSION", "alice")
	env.Setenv("TZ", "UTC")
	// Otherwise every process that is built with -race sleeps for a second at its exit.
	env.Setenv("GORACE", "atexit_sleep_ms=0")
	env.Setenv(clockVariable, filepath.Join(env.WorkDir, ".clock"))
	env.Values[spawnedKey{}] = map[string]*spawned{}
	env.Values[modelsKey{}] = map[string]*mockmodel.Server{}
	if err := os.MkdirAll(filepath.Join(home, ".config", "goal"), 0o700); err != nil {
		return err
	}
	// macOS keeps personal settings there, whatever XDG_CONFIG_HOME says.
	if runtime.GOOS != "windows" {
		support := filepath.Join(home, "Library", "Application Support")
		if err := errors.Join(os.Mkdir(filepath.Dir(support), 0o700), os.Symlink("../.config", support)); err != nil {
			return err
		}
	}
	const gitconfig = "[user]\nname = Test User\nemail = user@example.com\n[init]\ndefaultBranch = main\n"
	return os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(gitconfig), 0o600)
}

// condition adds [has:PROGRAM], which unlike [exec:PROGRAM] may not be false in CI,
// and [git:2.45] for a least version, likewise.
func condition(name string) (bool, error) {
	kind, want, _ := strings.Cut(name, ":")
	var holds bool
	switch kind {
	case "has":
		_, err := exec.LookPath(want)
		holds = err == nil
	case "git":
		out, err := exec.Command("git", "version").Output()
		if err != nil {
			return false, err
		}
		minor := func(version string) int {
			n, _ := strconv.Atoi(strings.Split(version, ".")[1])
			return n
		}
		holds = minor(string(out)) >= minor(want)
	default:
		return false, errors.New("unknown condition")
	}
	if !holds && os.Getenv("GOAL_TEST_AGENTS") == "required" {
		return false, errors.New("it is required here")
	}
	return holds, nil
}

func cmdRepo(ts *testscript.TestScript, _ bool, args []string) {
	dir := filepath.Join(ts.Getenv("WORK"), "repo")
	ts.Check(os.MkdirAll(dir, 0o700))
	ts.Check(ts.Chdir(dir))
	ts.Check(ts.Exec("git", append([]string{"init", "-q"}, args...)...))
	ts.Check(ts.Exec("git", "add", "-A"))
	ts.Check(ts.Exec("git", "commit", "-q", "--allow-empty", "-m", "Start"))
}

// agentPrelude numbers the calls, keeps each prompt, and defines report.
const agentPrelude = `echo "$GOAL_NAME $GOAL_TURN" >> "$WORK/calls"
tee "$WORK/prompt-$GOAL_NAME" > "$WORK/prompt-$GOAL_TURN"
report() {
	printf '{"status":"%s","summary":"%s","notes":"%s","wait_seconds":%s}' "$1" "$2" "$3" "${4:-null}" > "$GOAL_REPORT"
}
`

func cmdAgent(ts *testscript.TestScript, _ bool, args []string) {
	config := "engine = \"exec\"\n[engines.exec]\n"
	for i, key := range []string{"command", "plan_command"}[:len(args)] {
		script := filepath.Join(ts.Getenv("WORK"), "."+key+".sh")
		prelude := agentPrelude
		if key == "plan_command" {
			prelude = strings.NewReplacer("/calls", "/read-only-calls", "/prompt-", "/read-only-prompt-").Replace(prelude)
		}
		ts.Check(os.WriteFile(script, []byte(prelude+ts.ReadFile(filepath.Join(ts.Getenv("WORK"), args[i]))), 0o600))
		config += key + " = " + strconv.Quote(". "+script) + "\n"
	}
	ts.Check(os.WriteFile(filepath.Join(ts.Getenv("XDG_CONFIG_HOME"), "goal", "config.toml"), []byte(config), 0o600))
}

// cmdRecipe runs the commands that the manual has under a heading of its recipes.
func cmdRecipe(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("sh", "-ec", recipe(ts, args[0])))
}

// recipe returns the first block of code under a heading.
func recipe(ts *testscript.TestScript, heading string) string {
	page := ts.ReadFile(filepath.Join(ts.Getenv("MARKETPLACE"), "docs", "recipes.md"))
	block := regexp.MustCompile("(?s)## " + heading + "\n[^#]*?```\\w+\n(.*?)\n```").FindStringSubmatch(page)
	if block == nil {
		ts.Fatalf("there is no recipe %q", heading)
	}
	return block[1]
}

func exitCodeOf(ts *testscript.TestScript, err error) string {
	if exit := new(exec.ExitError); errors.As(err, &exit) {
		return strconv.Itoa(exit.ExitCode())
	}
	ts.Check(err)
	return "0"
}

func cmdExits(ts *testscript.TestScript, _ bool, args []string) {
	if code := exitCodeOf(ts, ts.Exec(args[1], args[2:]...)); code != args[0] {
		ts.Fatalf("exit code %s, want %s", code, args[0])
	}
}

func poll(ts *testscript.TestScript, what string, done func() bool) {
	for deadline := time.Now().Add(patience); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("gave up waiting for %s", what)
		}
	}
}

func cmdAwait(ts *testscript.TestScript, _ bool, args []string) {
	file, pattern := ts.MkAbs(args[len(args)-1]), regexp.MustCompile("(?m)"+strings.Join(args[:len(args)-1], ""))
	poll(ts, strings.Join(args, " in "), func() bool {
		content, err := os.ReadFile(file)
		return err == nil && pattern.Match(content)
	})
}

func cmdLanded(ts *testscript.TestScript, _ bool, _ []string) {
	poll(ts, "the turn to land", func() bool {
		_, err := os.Stat(ts.MkAbs(".git/goal/flight.json"))
		return err != nil
	})
}

func cmdUntil(ts *testscript.TestScript, _ bool, args []string) {
	var out []byte
	defer func() { ts.Logf("%s", out) }()
	poll(ts, strings.Join(args, " "), func() bool {
		out, _ = command(ts, args[1:]).CombinedOutput()
		return regexp.MustCompile("(?m)" + args[0]).Match(out)
	})
}

// cmdPress repeats a key, since an agent's screen drops those that come just after it has changed.
func cmdPress(ts *testscript.TestScript, _ bool, args []string) {
	const between = 500 * time.Millisecond
	key, wanted := args[0], regexp.MustCompile("(?m)"+args[1])
	var screen []byte
	var pressed time.Time
	defer func() { ts.Logf("%s", screen) }()
	poll(ts, args[1]+" after "+key, func() bool {
		if time.Since(pressed) > between {
			ts.Check(ts.Exec("tmux", "send", key))
			pressed = time.Now()
		}
		screen, _ = command(ts, []string{"tmux", "capture-pane", "-p"}).Output()
		return wanted.Match(screen)
	})
}
