package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/armon/circbuf"
	"github.com/sethvargo/go-retry"
)

const (
	// These come to five seconds, which covers an editor's or a shell prompt's use of the index.
	lockTries        = 25
	firstLockPause   = 5 * time.Millisecond
	longestLockPause = 250 * time.Millisecond

	outputKept = 8 << 10
)

// Error is a git command that failed.
type Error struct {
	Command  string
	ExitCode int
	// Output is the end of what git, or a hook, wrote to standard error.
	Output string
}

func (e *Error) Error() string {
	if e.isLockHeld() {
		// git's own advice takes seven lines.
		held, _, _ := strings.Cut(e.Output, "\n")
		return fmt.Sprintf("git %s: %s Let the other git command end or, if there is none, delete that file", e.Command, held)
	}
	return fmt.Sprintf("git %s: %s", e.Command, e.Output)
}

func (e *Error) isLockHeld() bool {
	return strings.Contains(e.Output, ".lock': File exists")
}

// saidNo reports exit status 1, which is an answer where any other is a failure.
func saidNo(err error) bool {
	failure, failed := errors.AsType[*Error](err)
	return failed && failure.ExitCode == 1
}

// command is one run of the git binary.
type command struct {
	repo *Repo
	args []string
	env  []string
	// stdin is asked for at each try.
	stdin func() io.Reader
}

func (r *Repo) git(args ...string) *command { return &command{repo: r, args: args} }

func (c *command) with(env ...string) *command {
	c.env = append(c.env, env...)
	return c
}

// on makes the command use another index file, unless index is empty.
func (c *command) on(index string) *command {
	if index == "" {
		return c
	}
	// Split, it would leave its shared half behind in the git directory.
	c.args = append([]string{"-c", "core.splitIndex=false"}, c.args...)
	return c.with("GIT_INDEX_FILE=" + index)
}

func (c *command) reading(input []byte) *command {
	c.stdin = func() io.Reader { return bytes.NewReader(input) }
	return c
}

// over limits the command to exactly these paths, however many and however odd.
func (c *command) over(paths []string) *command {
	c.args = append(c.args, "--pathspec-from-file=-", "--pathspec-file-nul")
	return c.literally().reading(joinZ(paths))
}

// literally has the command take no path for a pattern.
func (c *command) literally() *command { return c.with("GIT_LITERAL_PATHSPECS=1") }

func (c *command) run() error { return c.stream(context.Background(), nil) }

// answer is the yes or no of a command that gives it as its exit status.
func (c *command) answer() (bool, error) {
	err := c.run()
	if saidNo(err) {
		return false, nil
	}
	return err == nil, err
}

func (c *command) text() (string, error) {
	out, err := c.output(context.Background())
	return strings.TrimSuffix(out, "\n"), err
}

// records returns the output of a command run with -z.
func (c *command) records() ([]string, error) {
	out, err := c.output(context.Background())
	if out == "" {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00"), err
}

func (c *command) output(ctx context.Context) (string, error) {
	var out strings.Builder
	err := c.stream(ctx, &out)
	return out.String(), err
}

// pipe starts the command, and returns its output, which ends in its error. Closing that ends the command.
func (c *command) pipe() io.ReadCloser {
	output, stdout := io.Pipe()
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		stdout.CloseWithError(c.stream(ctx, stdout))
	}()
	return running{output, cancel, ended}
}

// running is the output of a command that may not have ended.
type running struct {
	*io.PipeReader
	cancel func()
	ended  <-chan struct{}
}

func (r running) Close() error {
	r.cancel()
	err := r.PipeReader.Close()
	<-r.ended
	return err
}

// stream runs the command, and again for as long as another git holds a lock that it needs.
func (c *command) stream(ctx context.Context, stdout io.Writer) error {
	pauses := retry.WithMaxRetries(lockTries,
		retry.WithCappedDuration(longestLockPause, retry.NewExponential(firstLockPause)))
	return retry.Do(context.WithoutCancel(ctx), pauses, func(context.Context) error {
		err := c.once(ctx, stdout)
		if failure, failed := errors.AsType[*Error](err); failed && failure.isLockHeld() {
			c.repo.dropAbandonedLock(failure)
			return retry.RetryableError(err)
		}
		return err
	})
}

func (c *command) once(ctx context.Context, stdout io.Writer) error {
	stderr, err := circbuf.NewBuffer(outputKept)
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, "git", c.args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = c.repo.Root, stdout, stderr
	// Some of git's messages are matched, so they must not be translated.
	cmd.Env = append(append(os.Environ(), "LANGUAGE=en"), c.env...)
	if c.stdin != nil {
		cmd.Stdin = c.stdin()
	}
	// On SIGTERM git removes its lock files.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = time.Second
	if c.repo.Prepare != nil {
		c.repo.Prepare(cmd)
	}
	var exit *exec.ExitError
	switch err := cmd.Run(); {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("git %s: %w", c.verb(), context.Cause(ctx))
	case errors.As(err, &exit):
		return &Error{Command: c.verb(), ExitCode: exit.ExitCode(), Output: strings.TrimSpace(stderr.String())}
	default:
		return fmt.Errorf("git %s: %w", c.verb(), err)
	}
}

// Commits reports whether a git process is one that runs the hooks of a commit.
func Commits(cmd *exec.Cmd) bool { return verbOf(cmd.Args[1:]) == "commit" }

// Records reports whether a git process is one that takes a lock, but changes nothing outside the git directory.
func Records(cmd *exec.Cmd) bool {
	verbs := []string{"add", "branch", "commit", "config", "status", "update-index", "update-ref"}
	return slices.Contains(verbs, verbOf(cmd.Args[1:]))
}

func (c *command) verb() string { return verbOf(c.args) }

func verbOf(args []string) string {
	for args[0] == "-c" {
		args = args[2:]
	}
	return args[0]
}

func joinZ(records []string) []byte { return []byte(strings.Join(records, "\x00") + "\x00") }
