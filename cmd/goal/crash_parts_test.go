//go:build linux

package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"goal/core/git/gittest"
)

// Every commit and every move of a branch leaves a mark, so that kills fall all over a part's life on any machine.
const dividedGoal = `git init -q; for p in a b c d; do mkdir -p pkg/$p; echo 1 > pkg/$p/file; done
git add .; git commit -qm Start
goal set 'work on {}' --name job --each 'pkg/*' --check 'test $(ls made-* | wc -l) = 4'; : > ../marks
`

// TestCrashAmongParts kills the runner of a divided goal again and again, until the goal is done.
func TestCrashAmongParts(t *testing.T) {
	t.Parallel()
	for i := range max(1, *crashes/10) {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			random := rand.New(rand.NewPCG(*crashSeed, uint64(i)))
			s := sandboxWithAgent(t, `echo $GOAL_NAME > made-$GOAL_NAME; echo '{"status":"done"}' > "$GOAL_REPORT"`)
			s.Sh(dividedGoal + fmt.Sprintf(markingHook, "reference-transaction"))

			kills := 0
			// A killed merge starts again, so the runs must grow long enough for one, however many marks this git makes.
			marks := func() int { return 1 + random.IntN(40+3*kills) }
			for killAfterMarks(t, s, marks(), time.Duration(random.Int64N(int64(20*time.Millisecond)))) {
				kills++
			}

			if kills == 0 {
				t.Error("the goal was done before any kill")
			}
			s.Want("git status --porcelain; git fsck --no-dangling 2>&1; git ls-files .goal/goals .goal/progress", "")
			s.Want("git worktree list | wc -l; git branch --list 'goal/*'", "1")
			s.Want("cat made-* | xargs", "job--a job--b job--c job--d")
			s.Want("git log --format=%s | grep -o 'finish job.*' | sort | xargs",
				"finish job finish job--a finish job--b finish job--c finish job--d")
			s.Want("git log --first-parent --merges --format=%s | sort | uniq -d", "")
		})
	}
}

// killAfterMarks runs goal, and reports whether it was still running when its moment came.
func killAfterMarks(t *testing.T, s *gittest.Sandbox, marks int, delay time.Duration) (killed bool) {
	t.Helper()
	marks += len(linesOf(s, "marks"))
	var output bytes.Buffer
	runner := s.Command("exec goal run")
	runner.Stdout, runner.Stderr = &output, &output
	if err := runner.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- runner.Wait() }()

	eventually(t, "the moment", func() bool { return len(ended) > 0 || len(linesOf(s, "marks")) >= marks })
	time.Sleep(delay)
	_ = runner.Process.Kill()
	err := <-ended

	t.Logf("after mark %d: %v\n%s", marks, err, &output)
	if runner.ProcessState.ExitCode() > 0 {
		t.Fatal("the run failed")
	}
	return !runner.ProcessState.Exited()
}
