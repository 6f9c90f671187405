package integrate

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"goal/core/git"
)

// TestReadyInTime compares making a work tree ready with `git worktree add` and
// `cp -a`, for 10,000 files and a node_modules of 30,000. It takes the best of five.
func TestReadyInTime(t *testing.T) {
	if os.Getenv("GOAL_BENCH") == "" {
		t.Skip("set GOAL_BENCH=1: it writes 440,000 files")
	}
	c := newCheckout(t, "put .gitignore 'node_modules\n.env'; put .worktreeinclude .env; put .env 1")
	for dir, count := range map[string]int{"src": 10_000, "node_modules": 30_000} {
		for i := range count {
			file := filepath.Join(mkdir(t, c.Main.Abs(fmt.Sprintf("%s/%d/%d", dir, i/100, i/10%10))), fmt.Sprint(i))
			c.check(os.WriteFile(file, []byte(strings.Repeat(file+"\n", 30)), 0o600))
		}
	}
	c.sh("git add -A; git -c gc.auto=0 commit -qm Files")
	timed := func(work func()) time.Duration {
		c.sh("sync")
		start := time.Now()
		work()
		return time.Since(start)
	}
	plain, ours := time.Hour, time.Hour
	for i := range 5 {
		name := fmt.Sprint("t", i)
		byHand := fmt.Sprintf("git worktree add -q ../%s; cp -a node_modules ../%[1]s", name)
		plain = min(plain, timed(func() { c.sh(byHand) }))
		ours = min(ours, timed(func() {
			dir, err := c.create(name)
			c.check(err)
			tree, err := git.Open(dir)
			c.check(err)
			c.check(Furnishing{Main: c.Main, Tree: tree, Dependencies: true}.Run(t.Context()))
		}))
	}
	t.Logf("goal %v, git and cp %v: %.2f times", ours, plain, ours.Seconds()/plain.Seconds())
	if ours > plain*3/2 {
		t.Error("that is over 1.5 times")
	}
}
