package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

type spawnedKey struct{}

// spawned is a command in the background whose output a script can wait on.
type spawned struct {
	cmd    *exec.Cmd
	output string
	ended  chan struct{}
	err    error
}

// command prepares a program with the script's directory and environment.
func command(ts *testscript.TestScript, args []string) *exec.Cmd {
	// The shell's exec finds the program on the script's PATH and keeps the process id.
	cmd := exec.Command("sh", append([]string{"-c", `exec "$@"`, "sh"}, args...)...)
	// testscript gives no list of its variables.
	ts.Check(ts.Exec("sh", "-c", `env -0 > "$WORK/.environ"`))
	environ := ts.ReadFile(filepath.Join(ts.Getenv("WORK"), ".environ"))
	cmd.Dir, cmd.Env = ts.MkAbs("."), strings.Split(strings.TrimSuffix(environ, "\x00"), "\x00")
	return cmd
}

func background(ts *testscript.TestScript) map[string]*spawned {
	return ts.Value(spawnedKey{}).(map[string]*spawned)
}

func cmdSpawn(ts *testscript.TestScript, _ bool, args []string) {
	s := &spawned{
		cmd:    command(ts, args[1:]),
		output: filepath.Join(ts.Getenv("WORK"), args[0]+".out"),
		ended:  make(chan struct{}),
	}
	output, err := os.Create(s.output)
	ts.Check(err)
	defer output.Close()
	s.cmd.Stdout, s.cmd.Stderr = output, output
	ts.Check(s.cmd.Start())
	go func() {
		s.err = s.cmd.Wait()
		close(s.ended)
	}()
	background(ts)[args[0]] = s
	ts.Setenv(args[0]+"_pid", strconv.Itoa(s.cmd.Process.Pid))
	ts.Defer(func() {
		_ = s.cmd.Process.Kill()
		<-s.ended
		written, _ := os.ReadFile(s.output)
		ts.Logf("[%s]\n%s", args[0], written)
	})
}

func cmdEnded(ts *testscript.TestScript, _ bool, args []string) {
	s := background(ts)[args[0]]
	select {
	case <-s.ended:
	case <-time.After(patience):
		ts.Fatalf("%s has not ended", args[0])
	}
	_, err := ts.Stdout().Write([]byte(ts.ReadFile(s.output)))
	ts.Check(err)
	if code := exitCodeOf(ts, s.err); len(args) > 1 && code != args[1] {
		ts.Fatalf("exit code %s, want %s", code, args[1])
	}
}

func cmdSignal(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("sh", "-c", "kill -"+args[1]+" "+strconv.Itoa(background(ts)[args[0]].cmd.Process.Pid)))
}
