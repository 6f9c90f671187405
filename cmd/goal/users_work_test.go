//go:build linux

package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"goal/core/git/gittest"
)

var seeds = flag.Int("seeds", 4, "how many random runs TestUsersWorkSurvives plays")

// TestUsersWorkSurvives plays a user against a careless agent, and may kill the runner. It
// looks for the user's lines only where they were, and where the output says that they are.
func TestUsersWorkSurvives(t *testing.T) {
	t.Parallel()
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := sandboxWithAgent(t, `sh "$WORK/turn-$GOAL_TURN" > /dev/null 2>&1; true`)
			random := rand.New(rand.NewPCG(uint64(seed), 1))
			play := gittest.NewPlay(s, random)
			s.Sh("goal set work --turns 2")
			play.User(1 + random.IntN(4))
			killed := random.IntN(3) == 0
			for turn := 1; turn <= 2; turn++ {
				script := play.AgentScript(1 + random.IntN(4))
				if killed && turn == 1 {
					script += "echo > ../waits; sleep 600\n"
				}
				if err := os.WriteFile(filepath.Join(s.Work, fmt.Sprint("turn-", turn)), []byte(script), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			if killed {
				killInTurn(t, s)
				play.User(random.IntN(3))
			}
			s.Sh("goal run --push >> ../output 2>&1 || test $? -le 4")
			output := s.Sh("cat ../output")
			t.Log(output)

			play.WantNoneIn("git -C ../remote log -p -m --branches")
			if !strings.Contains(output, "no checkpoint was made") {
				play.WantNoneIn("git log -p -m")
			}
			play.WantAllFound(waysBack(output))
		})
	}
}

// killInTurn kills a runner once its agent waits, and leaves it looking long dead.
func killInTurn(t *testing.T, s *gittest.Sandbox) {
	t.Helper()
	runner := s.Command("exec goal run > ../output 2>&1")
	if err := runner.Start(); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the agent", func() bool { return len(linesOf(s, "waits")) > 0 })
	_, _ = runner.Process.Kill(), runner.Wait() // It was killed, which is all that they can say.
	eventually(t, "the processes of a killed runner to end", func() bool { return len(processesOf(s)) == 0 })
	const dying, tick = 3 * time.Second, 20 * time.Millisecond
	if err := os.Chtimes(filepath.Join(s.Dir, ".git/goal/flight.json"), time.Time{}, time.Now().Add(-dying)); err != nil {
		t.Fatal(err)
	}
	time.Sleep(tick)
}

// waysBack returns the commands that a run printed, and one to read each ref that it named.
func waysBack(output string) []string {
	refs := regexp.MustCompile(`refs/goal/\w+/\w+`).FindAllString(output, -1)
	for i, ref := range refs {
		refs[i] = "git log -p -m " + ref
	}
	commands := regexp.MustCompile(`(?m)^ +((git restore|cp|mkdir) .*?)( &&)?$`).FindAllStringSubmatch(output, -1)
	for _, command := range commands {
		refs = append(refs, command[1])
	}
	return slices.Compact(refs)
}
