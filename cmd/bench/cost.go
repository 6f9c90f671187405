package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// These give a command's CPU time, its children's included, beside that of plain git on the same input.

// cost is what a command used.
type cost struct {
	cpu  time.Duration
	gits int
}

// cost runs a command that must print want.
func (p *project) cost(want string, args ...string) cost {
	trace := filepath.Join(p.home, "trace")
	write(trace, "")
	cmd := p.command(args...)
	cmd.Env = append(cmd.Environ(), "GIT_TRACE="+trace)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil || !bytes.Contains(out, []byte(want)) {
		log.Fatalf("%s did not print %q: %v\n%s", strings.Join(args, " "), want, err, out)
	}
	return cost{
		cpu:  cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(),
		gits: bytes.Count(must(os.ReadFile(trace)), []byte("trace: built-in: ")),
	}
}

func (c cost) beside(what string, plain cost) string {
	return fmt.Sprintf("%s of CPU and %d git processes; %s of %s", ms(c.cpu), c.gits, ratio(c.cpu, plain.cpu), what)
}

// longReport writes the page of a goal with many turns.
func (b *bench) longReport() string {
	const turns = 3000
	p := b.scriptedGoal()
	p.goalTurns(1)
	// Its last turn is the pattern for the rest.
	message := p.run("git", "log", "-1", "--format=%B", "--grep=^Goal-Turn: 2$")
	var history bytes.Buffer
	for turn := 3; turn <= turns; turn++ {
		message := strings.Replace(message, "Goal-Turn: 2", fmt.Sprint("Goal-Turn: ", turn), 1)
		fmt.Fprintf(&history, "commit refs/heads/main\ncommitter Bench <bench@example.com> %d +0000\ndata %d\n%s",
			time.Now().Unix(), len(message), message)
		if turn == 3 {
			history.WriteString("from refs/heads/main^0\n")
		}
		fmt.Fprintf(&history, "M 100644 inline d0/f%d.txt\ndata <<END\nturn %d\nEND\n", turn%100, turn)
	}
	p.load(&history)
	report := p.cost("turn 1500", "goal", "report", "--output", "-")
	return "3,000 turns: " + report.beside("git log --patch", p.cost("turn 1500", "git", "log", "--patch"))
}

// oneTurn compares a run of one turn with plain git committing the same change.
func (b *bench) oneTurn(prepare func(*project), work, want string) string {
	p, plain := b.project(100, 1), b.project(100, 1)
	prepare(p)
	prepare(plain)
	p.scripted(work)
	p.run("goal", "set", "Keep working", "--check", "true")
	plain.env = append(plain.env, "GOAL_REPORT="+os.DevNull)
	return p.cost(want, "goal", "run", "--turns", "1").beside("the same work, git add and git commit",
		plain.cost("Work", "sh", "-c", work+"\ngit add -A; git commit -m Work"))
}

const claimDone = `echo '{"status":"done"}' > "$GOAL_REPORT"`

// fill writes files of distinct lines into a directory.
func (p *project) fill(dir, suffix string, files int) {
	for file := range files {
		var content strings.Builder
		for line := range 50 {
			fmt.Fprintf(&content, "line %d of file %d\n", line, file)
		}
		write(filepath.Join(p.dir, dir, fmt.Sprint("f", file, suffix)), content.String())
	}
}

// sharedFiles has the agent edit files in which the user has uncommitted work.
func (b *bench) sharedFiles() string {
	return "300 files: " + b.oneTurn(func(p *project) {
		p.fill("src", ".txt", 300)
		p.commit()
		p.run("sh", "-c", `perl -pi -e 's/^line 5 /mine /' src/*`)
	}, `perl -pi -e 's/^line 40 /its /' src/*`, "takes only the agent's lines")
}

// changedTests has a claim follow a turn that edits old tests and adds as many.
func (b *bench) changedTests() string {
	return "1,000 old and 1,000 new: " + b.oneTurn(func(p *project) {
		p.fill("old", "_test.go", 1000)
		p.commit()
	}, `perl -pi -e 's/^line 40 /its /' old/*; cp -R old new; `+claimDone, "also pass without those changes")
}

// screenedSource has a turn add real code, all of which is screened for secrets.
func (b *bench) screenedSource() string {
	root := strings.TrimSpace(string(must(exec.Command("go", "env", "GOROOT").Output())))
	work := fmt.Sprintf("cp -R '%s/src/cmd/compile' .; chmod -R u+w compile", root)
	return "Go's compiler: " + b.oneTurn(func(*project) {}, work, "Committed")
}

// longTaskList compares a turn that ticks a box in a list of nearly the largest size with one in a short list.
func (b *bench) longTaskList() string {
	turn := func(tasks int) time.Duration {
		p := b.project(100, 1)
		var list strings.Builder
		for task := range tasks {
			fmt.Fprintf(&list, "- [ ] Carry out step %d\n", task)
		}
		write(filepath.Join(p.dir, "TASKS.md"), list.String())
		p.scripted(`perl -pi -e '$ticked ||= s/\[ \]/[x]/' TASKS.md`)
		p.run("goal", "set", "--file", "TASKS.md")
		took, _ := p.goalTurns(min(b.turns, 50))
		return median(took)
	}
	short, long := turn(80), turn(8000)
	return fmt.Sprintf("a turn takes %s with 80 tasks, and %s with 8,000: %s", ms(short), ms(long), ratio(long, short))
}

// largeMerge merges a goal's own work tree, which it then removes.
func (b *bench) largeMerge() string {
	p := b.project(15_000, 1)
	p.scripted("touch new; " + claimDone)
	p.run("goal", "set", "Add a file", "--name", "job", "--worktree", "--check", "true")
	p.cost("Done", "goal", "run")
	tree := filepath.Join(p.home, "tree")
	p.run("git", "worktree", "add", "-q", "-b", "plain", tree)
	p.run("git", "-C", tree, "commit", "-q", "--allow-empty", "-m", "Work")
	time.Sleep(1100 * time.Millisecond) // As for a new project, git must stop doubting its index.
	p.run("git", "-C", tree, "status")
	p.run("git", "commit", "-q", "--allow-empty", "-m", "Move on")
	plain := p.cost("Deleted branch", "sh", "-c",
		`git merge --no-edit plain && git worktree remove "$0" && git branch -d plain`, tree)
	return "15,000 files: " + p.cost("Merged", "goal", "merge", "job").beside("git merge and git worktree remove", plain)
}
