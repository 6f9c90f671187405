//go:build linux

package main

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"goal/core/git/gittest"
)

var (
	soakOperations = flag.Int("soak", 30, "how many operations TestSoak makes")
	soakClones     = flag.Int("soak-clones", 3, "how many clones TestSoak has")
	soakSeed       = flag.Uint64("soak-seed", 1, "what TestSoak derives its operations from")
)

// soakAgent logs each turn under its goal's id. Every turn of a goal rewrites one
// file, so that the work of a killed worker conflicts with that of the next.
const soakAgent = `id=$(sed -n 's/^id = "\(.*\)"/\1/p' ".goal/progress/$GOAL_NAME.toml")
echo "$GOAL_NAME $id $GOAL_TURN" >> "$WORK/calls"
[ -e ".goal/loops/$GOAL_NAME.toml" ] || echo $GOAL_TURN > "$id.txt"
if [ -e "$PWD.hang" ]; then echo >> "$PWD.hung"; sleep 600; fi
status=continue; [ $GOAL_TURN -lt 4 ] || status=done
echo "{\"status\":\"$status\",\"notes\":\"$PWD $GOAL_TURN\"}" > "$GOAL_REPORT"
`

// soak is some clones of one remote, which people and workers use at random.
type soak struct {
	t       *testing.T
	sandbox *gittest.Sandbox
	random  *rand.Rand
	clock   fileClock
	clones  []*clone
	// named counts the names that have been given out, and counts the operations by kind.
	named  int
	counts map[string]int
	// diary is what has happened, for a failure to show.
	diary []string
}

type clone struct {
	name, dir string
	// running is the run that goes on while others act, if there is one.
	running *exec.Cmd
	output  bytes.Buffer
}

// TestSoak ends with every clone able to go on, and no turn or tick run twice.
func TestSoak(t *testing.T) {
	s := &soak{
		t: t, sandbox: sandboxWithAgent(t, soakAgent),
		random: rand.New(rand.NewPCG(*soakSeed, 0)), counts: map[string]int{},
	}
	s.clock = fileClock(filepath.Join(s.sandbox.Work, "clock"))
	s.sandbox.Env = append(s.sandbox.Env, clockVariable+"="+string(s.clock), "GOAL_SESSION=alice")
	s.sandbox.Sh(`git init -q; git commit -q --allow-empty -m Start; goal set first --name g0; : > ../calls
git config --global gc.auto 0; git clone -q --bare . ../origin`)
	for i := range *soakClones {
		c := &clone{name: fmt.Sprint("clone", i)}
		c.dir = filepath.Join(s.sandbox.Work, c.name)
		s.sandbox.Sh(fmt.Sprintf("cd ..; git clone -q origin %s", c.name))
		s.clones = append(s.clones, c)
	}
	t.Cleanup(s.killAll)

	operations := []struct {
		name   string
		weight int
		do     func(*clone)
	}{
		{"run", 4, s.run}, {"run beside", 2, s.start}, {"kill in a turn", 1, s.killInTurn}, {"kill", 1, s.kill},
		{"pull", 4, s.pull}, {"say", 3, s.say}, {"command", 3, s.command}, {"set", 2, s.set}, {"wait", 1, s.wait},
	}
	var deck []int
	for i, operation := range operations {
		deck = append(deck, slices.Repeat([]int{i}, operation.weight)...)
	}
	for i := range *soakOperations {
		if i%250 == 249 {
			t.Logf("%d operations", i+1)
		}
		operation, c := operations[pick(s, deck...)], pick(s, s.clones...)
		s.await(c)
		s.counts[operation.name]++
		operation.do(c)
	}
	s.finish()
}

func pick[T any](s *soak, among ...T) T { return among[s.random.IntN(len(among))] }

func (s *soak) fail(c *clone, why string) {
	s.t.Helper()
	s.sh(c, "git status --short; git log --format='%h %p %s' -12")
	own := slices.DeleteFunc(slices.Clone(s.diary), func(entry string) bool { return !strings.HasPrefix(entry, c.name) })
	s.t.Fatalf("seed %d, after %v: %s: %s\n%s", *soakSeed, s.counts, c.name, why,
		strings.Join(own[max(0, len(own)-8):], "\n"))
}

func (s *soak) prepare(c *clone, script string) *exec.Cmd {
	cmd := s.sandbox.Command(script)
	c.output.Reset()
	cmd.Dir, cmd.Stdout, cmd.Stderr = c.dir, &c.output, &c.output
	return cmd
}

// ended notes how a command ended, and returns its exit code.
func (s *soak) ended(c *clone, cmd *exec.Cmd) int {
	code := cmd.ProcessState.ExitCode()
	s.diary = append(s.diary, fmt.Sprintf("%s: %s → %d\n%s", c.name, cmd.Args[2], code, &c.output))
	return code
}

func (s *soak) sh(c *clone, script string) int {
	cmd := s.prepare(c, script)
	_ = cmd.Run() // The exit code tells.
	return s.ended(c, cmd)
}

func (s *soak) start(c *clone) {
	c.running = s.prepare(c, fmt.Sprint("exec goal run --push --turns ", 1+s.random.IntN(3)))
	if err := c.running.Start(); err != nil {
		s.t.Fatal(err)
	}
}

// stuck matches what a run says when it needs a person, which nothing here should call for.
var stuck = regexp.MustCompile(`(?i)conflict|in progress|Blocked|Held|nothing more is pushed: `)

// await lets a clone's run end, and fails unless it ended as a healthy one may.
func (s *soak) await(c *clone) {
	if c.running == nil {
		return
	}
	_ = c.running.Wait() // The exit code tells.
	code := s.ended(c, c.running)
	c.running = nil
	if code == 1 || code == 2 || stuck.Match(c.output.Bytes()) {
		s.fail(c, "the run is stuck")
	}
}

func (s *soak) run(c *clone) {
	s.start(c)
	s.await(c)
}

func (s *soak) kill(c *clone) {
	s.start(c)
	time.Sleep(time.Duration(s.random.IntN(500)) * time.Millisecond)
	s.end(c)
}

func (s *soak) killInTurn(c *clone) {
	s.sh(c, `touch "$PWD.hang"`)
	s.start(c)
	eventually(s.t, "a turn or the end of the run", func() bool {
		_, err := os.Stat(c.dir + ".hung")
		return err == nil || !belongsTo(s.sandbox, c.running.Process.Pid) && isZombie(c.running.Process.Pid)
	})
	s.end(c)
	s.sh(c, `rm -f "$PWD.hang" "$PWD.hung"`)
}

func isZombie(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return bytes.Contains(stat, []byte(") Z "))
}

// end kills a clone's run, and waits for what it had started to die with it.
func (s *soak) end(c *clone) {
	_ = c.running.Process.Kill() // It may have ended.
	s.await(c)
	eventually(s.t, "the processes of a killed run to end", func() bool {
		links, _ := filepath.Glob("/proc/[0-9]*/cwd")
		return !slices.ContainsFunc(links, func(link string) bool {
			dir, _ := os.Readlink(link)
			return dir == c.dir
		})
	})
}

func (s *soak) killAll() {
	for _, c := range s.clones {
		if c.running != nil {
			_ = c.running.Process.Kill()
			_ = c.running.Wait()
		}
	}
}

// pull is a person's plain git pull and push. They give up where code may conflict, and leave the rest to a run.
func (s *soak) pull(c *clone) {
	const giveUp = "git rebase --abort || git merge --abort"
	s.sh(c, "test ! -e .git/MERGE_HEAD || goal list") // A run may have been killed in its merge.
	onlySaid := s.sh(c, "git log --no-merges --format=%s origin/main.. | grep -qv 'note what the user said'") != 0
	if s.sh(c, "git pull -q --no-edit "+pick(s, "--rebase", "--no-rebase")) == 0 {
		s.sh(c, "git push -q")
		return
	}
	s.sh(c, "git diff --name-only --diff-filter=U")
	switch conflicts := strings.Fields(c.output.String()); {
	case len(conflicts) == 0:
		// git would not touch the uncommitted work of a killed turn.
	case onlySaid:
		s.fail(c, "what a person said conflicts")
	case s.sh(c, "git log --full-history --no-merges origin/main..main -- . ':!.goal' | grep -q .") == 0:
		s.sh(c, giveUp)
	default:
		s.counts["(pulls that a run settled)"]++
		s.run(c)
	}
}

// names lists a clone's goals or loops.
func (c *clone) names(kind string) (names []string) {
	files, _ := filepath.Glob(filepath.Join(c.dir, ".goal", kind, "*.toml"))
	for _, file := range files {
		names = append(names, strings.TrimSuffix(filepath.Base(file), ".toml"))
	}
	return names
}

// order gives a command, which may find that its goal is not as it expects.
func (s *soak) order(c *clone, command string) {
	if s.sh(c, "goal "+command) == 1 {
		s.fail(c, "the command failed")
	}
}

func (s *soak) say(c *clone) {
	name := pick(s, append(c.names("goals"), "g0")...)
	s.order(c, fmt.Sprintf("say --no-run --name %s word-%d", name, s.counts["say"]))
}

func (s *soak) command(c *clone) {
	name := pick(s, append(c.names("goals"), "g0")...)
	switch command := pick(s, "pause", "resume", "resume", "resume", "clear", "edit"); command {
	case "edit":
		s.order(c, fmt.Sprintf("set --update --name %s --notes note-%d", name, s.counts["command"]))
	default:
		s.order(c, command+" "+name)
	}
}

// set adds a goal or a loop, often under a name that another clone has used, or is about to.
func (s *soak) set(c *clone) {
	if len(c.names("goals")) >= 5 {
		s.command(c)
		return
	}
	s.named += s.random.IntN(2)
	if len(c.names("loops")) == 0 && s.random.IntN(2) == 0 {
		s.order(c, fmt.Sprintf("loop 10m look --name l%d --no-run", s.named))
		return
	}
	s.order(c, fmt.Sprintf("set job-%d --name g%d", s.counts["set"], s.named))
}

// wait lets every lease run out, and every loop come due.
func (s *soak) wait(*clone) {
	setting := s.clock.read()
	setting.offset += 11 * time.Minute
	if err := s.clock.write(setting); err != nil {
		s.t.Fatal(err)
	}
}

// finish has every clone catch up, work on a goal of its own to its end, and agree with the rest.
func (s *soak) finish() {
	for _, c := range s.clones {
		s.await(c)
	}
	for _, c := range s.clones {
		s.wait(c)
		s.run(c)
		script := fmt.Sprintf("goal set last --name last-%s; goal run --push last-%[1]s", c.name)
		if s.sh(c, script) != 0 || s.sh(c, `test -z "$(git status --porcelain; git rev-list origin/main..)"`) != 0 {
			s.fail(c, "it cannot go on")
		}
	}
	s.sandbox.Want("sort ../calls | uniq -d", "")
	s.sandbox.Want("git -C ../origin log --format=%h -G'^(<<<<<<<|>>>>>>>)' main", "")
	s.sandbox.Want(`git pull -q ../origin main; for file in $(git ls-files .goal/progress .goal/said); do
name=$(echo $file | cut -d/ -f3 | cut -d. -f1); ls .goal/*s/$name.toml | grep -qv progress || echo $file; done`, "")
	s.t.Logf("%v; %d turns and ticks", s.counts, len(linesOf(s.sandbox, "calls")))
}
