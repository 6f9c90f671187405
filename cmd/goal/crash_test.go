//go:build linux

package main

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"goal/core/git/gittest"
)

var (
	crashes   = flag.Int("crashes", 4, "how many processes TestCrash kills")
	crashSeed = flag.Uint64("crash-seed", 1, "what TestCrash derives its moments from")
)

// crashAgent holds a lock that a stubborn grandchild inherits, so that an agent
// which cannot get it has overlapped something of an earlier turn.
const crashAgent = `exec 9> "$WORK/lock"; flock -n 9 || echo $GOAL_TURN >> "$WORK/overlaps"
echo $GOAL_TURN $$ $PPID >> "$WORK/calls"
env -i WORK="$WORK" setsid sh -c 'trap "" TERM HUP; while :; do sleep 1; done' < /dev/null > /dev/null 2>&1 &
echo $GOAL_TURN > turn-$GOAL_TURN; echo turn-$GOAL_TURN >> "$WORK/edits"
case $GOAL_TURN in
1) setsid -w git add -A;;
2) setsid -w sh -c 'git add turn-2; git commit -qm Own turn-2';;
esac
sleep 0.03; echo >> "$WORK/marks"
if [ $GOAL_TURN -ge "$(cat "$WORK/done-at")" ]; then echo '{"status":"done"}' > "$GOAL_REPORT"; fi
`

const (
	crashTurns = 3
	// The agent's end, the check and the commit each leave a mark. Counting moments
	// from those spreads them over a whole turn, however slow the machine is.
	marksPerTurn = 3
	crashGoal    = `: | tee ../calls ../edits > ../marks; goal set work --check 'echo >> "$WORK/marks"' --turns `
	markingHook  = `printf '#!/bin/sh\necho >> "$WORK/marks"\n' > .git/hooks/%[1]s; chmod +x .git/hooks/%[1]s`
	userAtWork   = `git init -q; echo 1 > a; git add a; git commit -qm Start
echo 2 >> a; git add a; echo 3 >> a; echo 4 > b
`
	// userState is the same before and after a run only if the run has committed all of its own, and none of the user's.
	userState = "git status --porcelain=v2 -uall; cat a b"
)

// TestCrash kills the runner, the plugin or the agent at a seeded moment, and runs again at once.
func TestCrash(t *testing.T) {
	t.Parallel()
	for i := range *crashes {
		victim := []string{"runner", "plugin", "runner", "agent"}[i%4]
		t.Run(fmt.Sprint(i, "-", victim), func(t *testing.T) {
			random := rand.New(rand.NewPCG(*crashSeed, uint64(i)))
			s := sandboxWithAgent(t, crashAgent)
			s.Sh(userAtWork + fmt.Sprintf(markingHook, []string{"pre-commit", "post-commit"}[random.IntN(2)]))
			s.Sh(fmt.Sprintf("echo %d > ../done-at; %s %d", crashTurns+random.IntN(2), crashGoal, crashTurns))
			before := s.Sh(userState)
			// A moment that comes after its victim has gone is drawn again.
			for !crashOnce(t, s, victim, random) {
				s.Sh(fmt.Sprintf("git rm -qf turn-*; git commit -qm Again 'turn-*'; %s %d --replace", crashGoal, crashTurns))
			}
			if victim == "runner" && random.IntN(4) == 0 {
				eventually(t, "the processes of a killed runner to end", func() bool { return len(processesOf(s)) == 0 })
			}
			s.Sh("goal run || test $? = 3")

			if left := processesOf(s); len(left) > 0 {
				t.Errorf("processes left: %v", left)
			}
			s.Want("cat ../overlaps 2> /dev/null || :; git fsck --no-dangling 2>&1", "")
			s.Want(userState, before)
			s.Want("git log --format=%s -- a b", "Start")
			s.Want(`for f in $(cat ../edits); do test "turn-$(git show HEAD:$f)" = $f || echo lost $f; done`, "")
			s.Want(
				`cut -d' ' -f1 ../calls | sort | uniq -d; `+
					`git log --format='%(trailers:key=Goal-Id,key=Goal-Step,key=Goal-Turn,separator=%x20)' | `+
					`grep -E 'turn|done' | sort | uniq -d`,
				"",
			)
			if calls := linesOf(s, "calls"); len(calls) > crashTurns {
				t.Errorf("%d calls with a limit of %d", len(calls), crashTurns)
			}
		})
	}
}

// crashOnce runs goal, and reports whether the victim was there to be killed.
func crashOnce(t *testing.T, s *gittest.Sandbox, victim string, random *rand.Rand) (killed bool) {
	t.Helper()
	var output bytes.Buffer
	runner := s.Command("exec goal run")
	runner.Stdout, runner.Stderr = &output, &output
	if err := runner.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- runner.Wait() }()
	file, count, within := "calls", 1+random.IntN(crashTurns), 40*time.Millisecond
	if victim == "runner" && random.IntN(4) > 0 {
		file, count = "marks", 1+random.IntN(marksPerTurn*crashTurns+2)
	}
	eventually(t, "the moment", func() bool { return len(ended) > 0 || len(linesOf(s, file)) >= count })
	delay := time.Duration(random.Int64N(int64(within)))
	time.Sleep(delay)
	pid := runner.Process.Pid
	if calls := linesOf(s, "calls"); victim != "runner" && len(calls) > 0 {
		pid, _ = strconv.Atoi(strings.Fields(calls[len(calls)-1])[map[string]int{"agent": 1, "plugin": 2}[victim]])
	}
	killed = belongsTo(s, pid) && syscall.Kill(pid, syscall.SIGKILL) == nil
	err := <-ended
	t.Logf("%v after line %d of %s, killed: %v; %v\n%s", delay, count, file, killed, err, &output)
	if code := runner.ProcessState.ExitCode(); code > 0 && code != 3 {
		t.Fatal("the run failed")
	}
	return killed
}

func linesOf(s *gittest.Sandbox, file string) []string {
	content, _ := os.ReadFile(filepath.Join(s.Work, file))
	return slices.Collect(strings.Lines(string(content)))
}

func belongsTo(s *gittest.Sandbox, pid int) bool {
	environ, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	return slices.Contains(strings.Split(string(environ), "\x00"), "WORK="+s.Work)
}

func processesOf(s *gittest.Sandbox) (commands []string) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && belongsTo(s, pid) {
			command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
			commands = append(commands, string(command))
		}
	}
	return commands
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func TestTenRunnersGiveOneOwner(t *testing.T) {
	s := sandboxWithAgent(t, `echo 1 >> "$WORK/calls"; until [ "$(grep -c . "$WORK/exits")" -ge 9 ]; do sleep 0.05; done`)
	s.Sh(userAtWork + `goal set work --turns 1; : > ../exits
for i in $(seq 10); do (set +e; timeout 60 goal run; echo $? >> ../exits) & done; wait`)
	s.Want("sort ../exits | xargs; cat ../calls", "3 5 5 5 5 5 5 5 5 5\n1")
}

// The agent fills the disk, all but a few blocks, so that a different write fails each time.
func TestFullDiskLosesNothing(t *testing.T) {
	for _, blocks := range []int{0, 3} {
		t.Run(strconv.Itoa(blocks), func(t *testing.T) {
			s := sandboxWithAgent(t, fmt.Sprintf(`echo $GOAL_TURN >> "$WORK/calls"; echo $GOAL_TURN > turn-$GOAL_TURN
if [ $GOAL_TURN = 1 ]; then cat /dev/zero > ../filler; truncate -s -%d ../filler; fi; exit 0`, blocks*os.Getpagesize()))
			const mount = "mount -t tmpfs -o size=4m tmpfs \"$PWD\""
			if err := s.Command("unshare -Urm " + mount).Run(); err != nil {
				t.Skipf("no mount namespace can be made: %v", err)
			}
			s.Env = append(s.Env, "SCRIPT="+mount+`; cd "$PWD"; mkdir project; cd project
`+userAtWork+`goal set work --turns 2 >&2; (`+userState+`) > "$WORK/before"
goal run --turns 1 > "$WORK/full" 2>&1 || echo $?
rm ../filler; goal run >&2 || echo $?
(`+userState+`) | diff "$WORK/before" -; git fsck --no-dangling 2>&1
grep -qi 'no space left' "$WORK/full" || cat "$WORK/full"
git show HEAD:turn-1 HEAD:turn-2 | xargs; git log --format='%(trailers:key=Goal-Turn,valueonly)' | xargs
xargs < "$WORK/calls"`)
			s.Want(`unshare -Urm sh -ec "$SCRIPT"`, "1\n3\n1 2\n2 1\n1 2")
		})
	}
}
