package proc

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"goal/plugins"
)

const (
	defaultLimit = 8 << 10
	// pipeGrace is how long a process beyond the guard's reach may hold the output open.
	pipeGrace = time.Second
)

// Command is a user's shell command: a check, a metric or a hook.
type Command struct {
	Script string
	Dir    string
	// Env is added to the runner's environment and the scope's.
	Env []string
	// Sandbox, if set, is the command line that the shell's own is appended to.
	Sandbox []string
	// Withhold names the variables that the command does not get.
	Withhold []string
	Stdin    io.Reader
	// Timeout is zero for none.
	Timeout time.Duration
	// Limit is the most bytes of output to keep, 8 KiB by default.
	Limit int
	// Copy, if set, is written the whole output.
	Copy io.Writer
	// StdoutOnly keeps stderr out of Output and Digest.
	StdoutOnly bool
}

// Outcome is how a command ended.
type Outcome struct {
	// ExitCode is 128 plus the signal's number for a command that was killed.
	// It is never 0 after a timeout.
	ExitCode int
	TimedOut bool
	// Output is valid UTF-8: the head and the tail, and how much lay between.
	Output string
	// Stderr is set only with StdoutOnly, and is cut as Output is.
	Stderr string
	// Digest is the SHA-256 of the whole output, in hex.
	Digest   string
	Duration time.Duration
}

// Run runs a command under a guard. When it returns, nothing that the command
// started is alive. A command that fails or times out is no error; when ctx
// ends, Run kills it and returns ctx's error.
func (s Scope) Run(ctx context.Context, command Command) (Outcome, error) {
	limited := ctx
	if command.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = WithTimeout(ctx, command.Timeout)
		defer cancel()
	}
	line := slices.Concat(command.Sandbox, shellLine(command.Script))
	shell := exec.Command(line[0], line[1:]...)
	shell.Dir = command.Dir
	guarded, err := s.Guard(limited, shell)
	if err != nil {
		return Outcome{}, fmt.Errorf("run %.80q: %w", command.Script, err)
	}

	limit := cmp.Or(max(command.Limit, 0), defaultLimit)
	output, stderr, digest := &excerpt{limit: limit}, &excerpt{limit: limit}, sha256.New()
	cmd := guarded.Cmd
	cmd.Env = append(Without(cmd.Env, command.Withhold), command.Env...)
	cmd.Stdin, cmd.WaitDelay = command.Stdin, pipeGrace
	cmd.Stdout = io.MultiWriter(output, digest, cmp.Or(command.Copy, io.Discard))
	cmd.Stderr = cmd.Stdout
	if command.StdoutOnly {
		cmd.Stderr = stderr
	}
	start := time.Now()
	runErr := cmd.Run()
	duration, expired := time.Since(start), limited.Err() != nil
	endErr := guarded.End()
	switch {
	case ctx.Err() != nil:
		return Outcome{}, ctx.Err()
	case endErr != nil:
		return Outcome{}, fmt.Errorf("clear up after %.80q: %w", command.Script, endErr)
	case cmd.ProcessState == nil && !expired:
		return Outcome{}, fmt.Errorf("run %.80q in %q: %w", command.Script, command.Dir, runErr)
	}
	code := cmd.ProcessState.ExitCode()
	return Outcome{
		ExitCode: code,
		TimedOut: expired && code != 0,
		Output:   output.String(),
		Stderr:   stderr.String(),
		Digest:   hex.EncodeToString(digest.Sum(nil)),
		Duration: duration,
	}, nil
}

// shellLine prefers bash, since commands are written and tried in a shell that has `source` and `[[`.
func shellLine(script string) []string {
	if _, err := exec.LookPath("bash"); err != nil || runtime.GOOS == "windows" {
		return plugins.Shell(script)
	}
	// Under ssh, bash would read the user's .bashrc even for -c.
	return []string{"bash", "--norc", "-c", script}
}

// Without removes the named variables from an environment.
func Without(environ, names []string) []string {
	return slices.DeleteFunc(environ, func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(names, name)
	})
}
