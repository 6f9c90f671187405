package check

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// The logs are what each tool printed for a suite with two failures among many passes.
func TestExcerptHoldsEachFailureOnce(t *testing.T) {
	t.Parallel()
	const limit = 3 << 10
	padding := strings.Repeat("starting the database\nwaiting for the database\n", 200)
	for tool, wants := range map[string][]string{
		"go":     {"want 4 got 5", "--- FAIL: TestCase60", "+ pears", "--- FAIL: TestCase90/empty"},
		"pytest": {">       assert total(4) == 4", "where 5 = total(4)", "test_shop.py:187: KeyError"},
		"jest":   {"● case 8.3", "Received: 5", "s08.test.js:11:13", `>  8 |   throw new Error("no pears")`},
		"cargo":  {"panicked at src/lib.rs:126:65", "  left: 5", "\nno pears", "158 passed; 2 failed"},
		"tap":    {"not ok 21 - case 60", "5 !== 4", "error: 'no pears'"},
	} {
		log, err := os.ReadFile("testdata/" + tool + ".log")
		must(t, err)
		for _, output := range []string{string(log), padding + string(log) + padding} {
			got := Excerpt(output, limit)
			if len(got) > limit {
				t.Errorf("%s: the excerpt has %d bytes", tool, len(got))
			}
			for _, want := range wants {
				if n := strings.Count(got, want); n != 1 {
					t.Errorf("%s: %q appears %d times in:\n%s", tool, want, n, got)
				}
			}
		}
	}
}

func TestExcerptExplainsTheFirstOfManyFailures(t *testing.T) {
	t.Parallel()
	var output strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&output, "--- FAIL: TestCase%d (0.00s)\n    x_test.go:9: want %[1]d\n", i)
	}
	if got := Excerpt(output.String(), 2000); len(got) > 2000 || !strings.Contains(got, "want 3\n") {
		t.Errorf("got:\n%s", got)
	}
}

func TestExcerptOfUnknownOutputHasBothEnds(t *testing.T) {
	t.Parallel()
	got := Excerpt("first\n"+strings.Repeat("more\n", 5000)+strings.Repeat("x", 9000)+"\nlast\n", 1000)
	if len(got) > 1000 || !strings.HasPrefix(got, "first\n") || !strings.HasSuffix(got, "…\nlast\n") {
		t.Errorf("got:\n%s", got)
	}
}

func TestSignatureIgnoresTimingAndOrder(t *testing.T) {
	t.Parallel()
	first := Signature("--- FAIL: A (0.01s)\n--- FAIL: B (1.20s)\nwant 4 got 5 at 0xc0001\n")
	if first != Signature("--- FAIL: B (1.31s)\n--- FAIL: A (0.00s)\nwant 4 got 5 at 0xc0f00\n") {
		t.Error("the same failures differ")
	}
	if first == Signature("--- FAIL: A (0.01s)\n--- FAIL: B (1.20s)\nwant 4 got 3 at 0xc0001\n") {
		t.Error("another failure is the same")
	}
}

func TestWhyEndless(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		command, output, want string
		byDesign              bool
	}{
		{"npx jest --watchAll", "", "watch mode", true},
		{"npm test", "Found 0 errors. Watching for file changes.", "watch mode", true},
		{"npx tap", "Ok to proceed? (y) ", "an answer", true},
		{"npm test", "Jest did not exit one second after the test run has completed.", "left a server", false},
		{"npm start", "Listening on port 3000", "server", false},
		{"sleep 60", "", "printed nothing", false},
		{"go test -v", "=== RUN   TestLock", "a test hangs", false},
	} {
		if got := WhyEndless(c.command, c.output); !strings.Contains(got.Cause, c.want) || got.ByDesign != c.byDesign {
			t.Errorf("%s: got %+v", c.command, got)
		}
	}
}
