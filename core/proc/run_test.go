//go:build unix

package proc_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"goal/core/proc"
)

func TestRunPassesInputAndOutput(t *testing.T) {
	t.Parallel()
	scope, dir := newScope(t), t.TempDir()
	scope.Env = []string{"A=scope", "B=scope"}
	outcome, err := scope.Run(t.Context(), proc.Command{
		Script: `cat; echo " $A $B" >&2; touch here; exit 3`,
		Dir:    dir, Env: []string{"B=command"}, Stdin: strings.NewReader("input"),
	})
	_, statErr := os.Stat(dir + "/here")
	must(t, errors.Join(err, statErr))
	const want = "input scope command\n"
	if outcome.Output != want || outcome.ExitCode != 3 || outcome.TimedOut ||
		outcome.Digest != fmt.Sprintf("%x", sha256.Sum256([]byte(want))) {
		t.Errorf("got %+v", outcome)
	}
}

func TestRunKeepsStderrApart(t *testing.T) {
	t.Parallel()
	noisy := run(t, proc.Command{Script: "echo 42; echo noise >&2", StdoutOnly: true})
	if noisy.Output != "42\n" || noisy.Stderr != "noise\n" ||
		noisy.Digest != run(t, proc.Command{Script: "echo 42"}).Digest {
		t.Errorf("got %+v", noisy)
	}
}

func TestRunWithholdsVariables(t *testing.T) {
	t.Parallel()
	scope := newScope(t)
	scope.Env = []string{"KEY=secret", "KEY_FILE=kept"}
	outcome, err := scope.Run(t.Context(), proc.Command{
		Script: `echo "${KEY-unset} $KEY_FILE $INSIDE"`, Withhold: []string{"KEY"}, Sandbox: []string{"env", "INSIDE=yes"},
	})
	must(t, err)
	if outcome.Output != "unset kept yes\n" {
		t.Errorf("got %q", outcome.Output)
	}
}

func TestRunStatuses(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]int{
		"true": 0, "no-such-command": 127, "kill -9 $$": 137, "kill 0": 143,
		// The guard's pipes must not reach the command.
		"! (echo >&3 || echo >&4)": 0,
	} {
		if got := run(t, proc.Command{Script: script}); got.ExitCode != want {
			t.Errorf("%s: got %+v, want status %d", script, got, want)
		}
	}
	if got := run(t, proc.Command{Script: "sleep 600", Timeout: 50 * time.Millisecond}); !got.TimedOut ||
		got.ExitCode == 0 {
		t.Errorf("a timeout gave %+v", got)
	}
	if _, err := newScope(t).Run(t.Context(), proc.Command{Script: "true", Dir: "/no/such/dir"}); err == nil {
		t.Error("a missing directory gave no error")
	}
}

func TestRunCutsOutputWithinTheLimit(t *testing.T) {
	t.Parallel()
	text := strings.Repeat("é\xff世", 40)
	for _, limit := range []int{1, 20, 50, 51, 52, len(text) - 1, len(text)} {
		got := run(t, proc.Command{Script: "cat", Stdin: strings.NewReader(text), Limit: limit}).Output
		if len(got) > limit || !utf8.ValidString(got) ||
			strings.Contains(got, "left out") != (limit >= 50 && limit < len(text)) {
			t.Errorf("limit %d gave %q", limit, got)
		}
	}
}

// It is not parallel, because it measures the whole process's allocations.
func TestRunNeedsLittleMemory(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got := run(t, proc.Command{Script: "echo first; head -c 100000000 /dev/zero; echo last"}).Output
	runtime.ReadMemStats(&after)
	if !strings.HasPrefix(got, "first\n") || !strings.HasSuffix(got, "last\n") ||
		!strings.Contains(got, "[... 99991855 bytes left out ...]") {
		t.Errorf("got %q", strings.ReplaceAll(got, "\x00", ""))
	}
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 2<<20 {
		t.Errorf("allocated %d bytes", allocated)
	}
}
