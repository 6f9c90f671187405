package checkpoint_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"goal/core/checkpoint"
	"goal/core/git"
	"goal/core/git/gittest"
)

var seeds = flag.Int("seeds", 12, "how many random turns TestTheUsersWorkStaysTheirs plays")

// In these commands, @ stands for a line that no other has, and FILE for one of the project's.
var (
	usersMoves = []string{
		"echo @ >> FILE", "echo @ >> FILE", "insert @ FILE", "insert @ FILE; git add FILE", "echo @ >> FILE; git add FILE",
		"echo @ > new-@", "echo @ >> notes", "echo @ > new-@; git add new-@", "echo @ >> my.log", "echo @ > @.log",
		"echo @ >> FILE; git stash -q", "echo @ > new-@; git stash push -qu new-@", "git stash pop -q || git reset -q",
		"git pull -q --no-rebase --no-edit || git merge --abort",
	}
	agentsMoves = []string{
		"echo @ >> FILE", "echo @ >> FILE", "insert @ FILE", "insert @ FILE", "echo @ > made-@", "echo @ >> notes", "echo @ > FILE",
		"echo @ > my.log", "rm FILE", "git mv FILE moved-@", "git add -A", "git add -Af", "git commit -qm Own", "git commit -qam Own",
		"git add -A; git commit -qm Own", "git add -Af; git commit -qm Own", "git reset -q", "git reset -q --hard", "git checkout -q .",
		"git clean -qfd", "git clean -qxfd", "git stash -q", "git stash -qu", "git stash pop -q", "git stash apply -q",
		"git stash drop -q", "git stash clear", "git gc -q --prune=now", "git pull -q --no-rebase --no-edit || git merge --abort",
		"git rm -q --cached FILE", "git commit -q --amend -am Amended", "git switch -qc side-@",
	}
	usersLine  = regexp.MustCompile(`(?m)^\+*(user\d+)$`)
	agentsLine = regexp.MustCompile(`(?m)^(agent\d+)$`)
)

// play is one random turn.
type play struct {
	*gittest.Sandbox
	t     *testing.T
	rand  *rand.Rand
	count int
	// users is every line that the user has written.
	users []string
}

const (
	insert = `insert() { { head -n 1 $2; echo $1; tail -n +2 $2; } > ../edited; cat ../edited > $2; }; `
	// everywhere prints the work tree, the index and the stash.
	everywhere = `find . -name .git -prune -o -type f -exec cat {} +; git grep -h --cached . || true
for entry in $(git stash list --format=%H); do git grep -h . $entry $(git rev-parse $entry^@) || true; done`
)

func (p *play) move(who string, moves []string) {
	p.count++
	line, file := fmt.Sprint(who, p.count), []string{"a", "b", "dir/x"}[p.rand.IntN(3)]
	command := strings.NewReplacer("@", line, "FILE", file).Replace(moves[p.rand.IntN(len(moves))])
	p.t.Logf("%s: %s", who, command)
	_ = p.Command(insert + command).Run() // Many make no sense at that point, and fail.
	if who == "user" && slices.Contains(lines(usersLine, p.Sh(everywhere)), line) {
		p.users = append(p.users, line)
	}
}

func lines(pattern *regexp.Regexp, text string) (found []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

// The agent never edits a line of the user's, so none may reach the remote.
func TestTheUsersWorkStaysTheirs(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			p := &play{Sandbox: gittest.New(t), t: t, rand: rand.New(rand.NewPCG(uint64(seed), 0))}
			p.Sh(project + team + "git commit -q --allow-empty -m Set")
			for range 1 + p.rand.IntN(4) {
				p.move("user", usersMoves)
			}
			repo := must(git.Open(p.Dir))(t)
			baseline, err := checkpoint.Take(repo, nil)
			if err != nil {
				t.Fatal(err)
			}
			p.check(repo, p.turn(repo, baseline))
		})
	}
}

// turn lets the two take turns, as the watch would see them, and may end in a crash.
func (p *play) turn(repo *git.Repo, baseline *checkpoint.Baseline) *checkpoint.Baseline {
	look := func(users bool) {
		if err := baseline.Look(repo, users); err != nil {
			p.t.Fatal(err)
		}
	}
	// After a conflict or on another branch, the user has first to put that right.
	canWork := func() bool {
		return p.Command(`test "$(git branch --show-current)" = main -a -z "$(git ls-files -u)"; git log --format=%s | grep -q Set`).Run() == nil
	}
	for range 1 + p.rand.IntN(6) {
		p.move("agent", agentsMoves)
		if p.rand.IntN(4) == 0 && canWork() {
			look(false)
			p.move("user", usersMoves)
			look(true)
		}
	}
	if p.rand.IntN(3) > 0 || !canWork() {
		return baseline
	}
	p.t.Log("killed")
	look(false)
	end := crash()
	for range p.rand.IntN(3) {
		p.move("user", usersMoves)
	}
	return stored(p.t, must(stored(p.t, baseline).Until(repo, end))(p.t))
}

func (p *play) check(repo *git.Repo, baseline *checkpoint.Baseline) {
	t := p.t
	c := must(baseline.Scan(repo, screen))(t)
	// named is all that the user is told where to find.
	var named []string
	show := func(ref string) { named = append(named, "git log -p -m "+ref) }
	for _, replaced := range c.Replaced {
		named = append(named, "cat "+replaced.Copy)
	}
	for _, ref := range c.Unstashed {
		show(ref)
	}
	if c.Derailed != "" {
		for _, ref := range append(must(c.Rescue())(t), baseline.Refs()...) {
			show(ref)
		}
	} else {
		if len(c.Overlap) > 0 {
			show(must(c.SaveOverlap())(t))
		}
		if _, ref, err := c.SaveWiped(); err != nil {
			t.Fatal(err)
		} else if ref != "" {
			show(ref)
		}
		named = append(named, must(c.Recovery())(t))
		must(c.Commit(t.Context(), request))(t)
		p.checkCommits(c)
	}
	found := lines(usersLine, p.Sh(everywhere+"\ngit gc -q --prune=now\n"+strings.Join(named, "\n")+"\n"+everywhere))
	for _, line := range p.users {
		if !slices.Contains(found, line) {
			t.Errorf("%s is lost", line)
		}
	}
}

func (p *play) checkCommits(c *checkpoint.Changes) {
	pushed := p.Sh("git push -q origin HEAD:refs/heads/turn; git -C ../remote log -p -m turn")
	if leaked := lines(usersLine, pushed); len(leaked) > 0 {
		p.t.Errorf("%q reached the remote", leaked)
	}
	if len(c.LeftOut)+len(c.Conceded) > 0 {
		return
	}
	committed := lines(agentsLine, p.Sh("git grep -h . HEAD"))
	for _, line := range lines(agentsLine, p.Sh("git grep -h --untracked . -- ':!*.log'")) {
		if !slices.Contains(committed, line) {
			p.t.Errorf("%s is in no commit", line)
		}
	}
}
