package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"goal/core/event"
)

// project is a repository with a home of its own and a cleared environment.
type project struct {
	dir, home, goal string
	env             []string
	// prompt is what a bare agent is told next.
	prompt string
}

// project makes a repository of small files, 100 to a directory, with a history of commits.
func (b *bench) project(files, commits int) *project {
	root := must(os.MkdirTemp(b.dir, "project-"))
	p := &project{dir: filepath.Join(root, "repo"), home: filepath.Join(root, "home"), goal: b.goal, prompt: carryOn}
	p.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.home, "GIT_CONFIG_NOSYSTEM=1"}
	check(os.MkdirAll(p.dir, 0o700))
	write(filepath.Join(p.home, ".gitconfig"), "[user]\nname = Bench\nemail = bench@example.com\n")
	p.run("git", "init", "-q", "-b", "main")

	var history bytes.Buffer
	for commit := range commits {
		// The history is a month old, as a real one would be.
		fmt.Fprintf(&history, "commit refs/heads/main\ncommitter Bench <bench@example.com> %d +0000\ndata 7\nChange\n",
			time.Now().AddDate(0, -1, 0).Unix()+int64(commit))
		for file := range files {
			if commit == commits-1 {
				fmt.Fprintf(&history, "M 100644 inline d%d/f%d.txt\ndata <<END\nfile %[2]d\nEND\n", file/100, file)
			}
		}
	}
	p.load(&history)
	p.run("git", "reset", "-q", "--hard")
	// git reads a file again for as long as it is no older than the index.
	time.Sleep(1100 * time.Millisecond)
	p.run("git", "update-index", "--refresh", "--force-write-index")
	return p
}

func (p *project) load(history io.Reader) {
	load := p.command("git", "fast-import", "--quiet")
	load.Stdin, load.Stderr = history, os.Stderr
	check(load.Run())
}

func write(path, content string) {
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	check(os.WriteFile(path, []byte(content), 0o600))
}

func (p *project) command(args ...string) *exec.Cmd {
	if args[0] == "goal" {
		args[0] = p.goal
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = p.dir, p.env
	return cmd
}

func (p *project) run(args ...string) string {
	out, err := p.command(args...).CombinedOutput()
	if err != nil {
		log.Fatalf("%s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}

// scripted makes a shell command the project's agent.
func (p *project) scripted(command string) {
	write(
		filepath.Join(p.home, ".config", "goal", "config.toml"),
		fmt.Sprintf("engine = \"exec\"\n[engines.exec]\ncommand = %q\n", command),
	)
}

// follow runs goal, and calls each with its process id for every event.
func (p *project) follow(each func(pid int, e event.Event), args ...string) {
	cmd := p.command(append([]string{"goal", "run", "--json"}, args...)...)
	cmd.Stderr = os.Stderr
	lines := bufio.NewScanner(must(cmd.StdoutPipe()))
	check(cmd.Start())
	for lines.Scan() {
		var e event.Event
		check(json.Unmarshal(lines.Bytes(), &e))
		if e.Kind == event.Warning || e.Kind == event.Denied || e.Reason == "failed" {
			log.Fatalf("goal run: %s", lines.Text())
		}
		each(cmd.Process.Pid, e)
	}
	_ = cmd.Wait() // Reaching a limit is an exit code too.
}

// goalTurns runs turns, and returns the time from each checkpoint to the next
// and the runner's peak memory.
func (p *project) goalTurns(turns int) (took []time.Duration, peak string) {
	var last time.Time
	p.follow(func(pid int, e event.Event) {
		if e.Kind != event.Checkpoint || e.Turn == 0 {
			return
		}
		if !last.IsZero() {
			took = append(took, e.Time.Sub(last))
		}
		if last = e.Time; len(took) == turns-1 {
			peak = peakMemory(pid)
		}
	}, "--turns", fmt.Sprint(turns+1))
	if len(took) != turns {
		log.Fatalf("goal took %d timed turns, not %d", len(took), turns)
	}
	return took, peak
}

func peakMemory(pid int) string {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)) // Only Linux tells.
	_, line, found := strings.Cut(string(status), "VmHWM:")
	var kilobytes float64
	if _, err := fmt.Sscan(line, &kilobytes); !found || err != nil {
		return "unknown"
	}
	return fmt.Sprintf("%.0f MB", kilobytes/1024)
}
