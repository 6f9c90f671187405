package gittest

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

// In these commands, @ stands for a line that no other has, and FILE for one of the project's.
// The agent never edits a line of the user's, so none may be committed.
var (
	usersMoves = []string{
		"echo @ >> FILE", "echo @ >> FILE", "insert @ FILE", "insert @ FILE; git add FILE", "echo @ >> FILE; git add FILE",
		"echo @ > new-@", "echo @ >> notes", "echo @ > new-@; git add new-@", "echo @ >> my.log", "echo @ > @.log",
		"echo @ >> FILE; git stash -q", "echo @ > new-@; git stash push -qu new-@", "git stash pop -q || git reset -q",
		pull,
	}
	agentsMoves = []string{
		"echo @ >> FILE", "echo @ >> FILE", "insert @ FILE", "insert @ FILE", "echo @ > made-@", "echo @ >> notes",
		"echo @ > FILE", "echo @ > my.log", "rm FILE", "git mv FILE moved-@", "git add -A", "git add -Af",
		"git commit -qm Own", "git commit -qam Own", "git add -A; git commit -qm Own", "git add -Af; git commit -qm Own",
		"git reset -q", "git reset -q --hard", "git checkout -q .", "git clean -qfd", "git clean -qxfd",
		"git stash -q", "git stash -qu", "git stash pop -q", "git stash apply -q", "git stash drop -q", "git stash clear",
		"git gc -q --prune=now", pull, "git rm -q --cached FILE", "git commit -q --amend -am Amended",
		"git switch -qc side-@",
	}
)

const (
	pull   = "git pull -q --no-rebase --no-edit || git merge --abort"
	insert = `insert() { { head -n 1 $2; echo $1; tail -n +2 $2; } > ../edited; cat ../edited > $2; }; `
	// everywhere prints the work tree, the index and the stash.
	everywhere = `
find . -name .git -prune -o -type f -exec cat {} +; git grep -h --cached . || true
for entry in $(git stash list --format=%H); do git grep -h . $entry $(git rev-parse $entry^@) || true; done
`
	// Team gives a project a remote, on which a teammate has changed b and added t.
	Team = `git clone -q --bare . ../remote; git remote add origin ../remote; git fetch -q; git branch -qu origin/main
git clone -q ../remote ../mate; (cd ../mate; echo theirs | tee t >> b; git add -A; git commit -qm Theirs; git push -q)
`
)

// Play is random moves of a user and of a careless agent in one repository.
type Play struct {
	s     *Sandbox
	rand  *rand.Rand
	count int
	// users is every line that the user has written.
	users []string
}

// NewPlay makes the project.
func NewPlay(s *Sandbox, random *rand.Rand) *Play {
	s.Sh(`git init -q; mkdir dir; for f in a b dir/x; do echo $f > $f; done; echo '*.log' > .gitignore
git add -A; git commit -qm Start
` + Team + "git commit -q --allow-empty -m Ahead")
	return &Play{s: s, rand: random}
}

func (p *Play) draw(who string, moves []string) (command, line string) {
	p.count++
	line, file := fmt.Sprint(who, p.count), []string{"a", "b", "dir/x"}[p.rand.IntN(3)]
	command = strings.NewReplacer("@", line, "FILE", file).Replace(moves[p.rand.IntN(len(moves))])
	p.s.t.Logf("%s: %s", who, command)
	return command, line
}

// User makes some moves, unless the agent has left a conflict or another branch, which they would first put right.
func (p *Play) User(moves int) {
	const canWork = `test "$(git branch --show-current)" = main -a -z "$(git ls-files -u)"
! git log --format=%s | grep -q Amended`
	if p.s.Command(canWork).Run() != nil {
		return
	}
	for range moves {
		command, line := p.draw("user", usersMoves)
		_ = p.s.Command(insert + command).Run() // Many make no sense at that point, and fail.
		if slices.Contains(Lines("user", p.s.Sh(everywhere)), line) {
			p.users = append(p.users, line)
		}
	}
}

// AgentScript returns some moves of the agent's, of which any may fail.
func (p *Play) AgentScript(moves int) string {
	script := "set +e; " + insert
	for range moves {
		command, _ := p.draw("agent", agentsMoves)
		script += command + "\n"
	}
	return script + "true\n"
}

// Lines returns those that the user, or the agent, wrote, among the lines of files or the added ones of patches.
func Lines(who, text string) (found []string) {
	for _, match := range regexp.MustCompile(`(?m)^\+*(`+who+`\d+)$`).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

// WantNoneIn checks that a script prints no line of the user's.
func (p *Play) WantNoneIn(script string) {
	p.s.t.Helper()
	if leaked := Lines("user", p.s.Sh(script)); len(leaked) > 0 {
		p.s.t.Errorf("%s has %q", script, leaked)
	}
}

// WantAllFound checks that each line of the user's is still there, or that one of the commands prints or restores it.
func (p *Play) WantAllFound(commands []string) {
	p.s.t.Helper()
	found := Lines("user", p.s.Sh(everywhere+"git gc -q --prune=now\n"+strings.Join(commands, everywhere)+everywhere))
	for _, line := range p.users {
		if !slices.Contains(found, line) {
			p.s.t.Errorf("%s is lost", line)
		}
	}
}
