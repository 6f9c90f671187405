package check

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

type logsIn string

func (dir logsIn) CheckLogDir() string { return string(dir) }
func (logsIn) PruneCheckLogs()         {}

func TestLogIsWholeAndRedacted(t *testing.T) {
	t.Parallel()
	redact := strings.NewReplacer("hunter2hunter2", "[key]").Replace
	noise := strings.Repeat("connecting with hunter2hunter2\n", 100_000)
	output := noise + "x_test.go:9: want 4 got 5\n--- FAIL: TestMiddle\n" + noise + "last"
	w := &logWriter{site: Site{Redact: redact, Logs: logsIn(t.TempDir())}, sieve: newSieve()}
	for piece := range slices.Chunk([]byte(output), 4099) {
		_, err := w.Write(piece)
		must(t, err)
	}
	excerpt, log := w.finish("0123456789abcdef")
	whole, err := os.ReadFile(log)
	must(t, err)
	if string(whole) != redact(output) {
		t.Errorf("the log has %d bytes of %d", len(whole), len(redact(output)))
	}
	want := fmt.Sprintf("%sx_test.go:9: want 4 got 5\n--- FAIL: TestMiddle\n", leftOut(100_000))
	if !strings.HasPrefix(excerpt, want) || !strings.HasSuffix(excerpt, "[key]\nlast\n") {
		t.Errorf("got:\n%s", excerpt)
	}
}

func TestEveryKindOfFailureIsFoundInLongOutput(t *testing.T) {
	t.Parallel()
	noise := strings.Repeat("working\n", 2*endLines)
	for _, failure := range []string{
		"___ test_a ___", "● case", "---- a stdout ----", "not ok 1", "error[E01]: no", "panic: no", "--- FAIL: A",
		"ERROR a", "E   assert", "✕ a", "✗ a", "✖ a", "× a", "thread 'a' panicked", "Bail out!", "#   Failed test 1",
		"fatal: no", "Traceback (most", "WARNING: DATA RACE", "KeyError", "a.Exception", "a.go:1:2: no", "a.ts - error",
	} {
		if got := Excerpt(noise+failure+"\n"+noise, 500); !strings.Contains(got, failure) {
			t.Errorf("%q is not in:\n%s", failure, got)
		}
	}
}

func TestExcerptHasTheEndWhereverABlockEnds(t *testing.T) {
	t.Parallel()
	block := strings.Repeat("working\n", blockSize/4)
	for _, writes := range [][]string{{block, block + "total\nlast\n"}, {block, block + "total\n", "last\n"}} {
		w := &logWriter{site: Site{Redact: strings.Clone}, sieve: newSieve()}
		for _, piece := range writes {
			_, err := w.Write([]byte(piece))
			must(t, err)
		}
		if excerpt, _ := w.finish(""); !strings.HasSuffix(excerpt, "total\nlast\n") {
			t.Errorf("the excerpt ends in %q", excerpt[len(excerpt)-40:])
		}
	}
}
