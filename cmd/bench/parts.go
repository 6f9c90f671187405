package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"goal/engines/mockmodel"
	"goal/plugins"
)

const (
	partsTimed = 12
	partTime   = 5 * time.Second
)

// sideBySide times a goal of independent parts, from its set until all are merged and it is done.
// oneAtATime gives the result of [bench.parts] for one job.
func (b *bench) sideBySide(a agent, oneAtATime func() (time.Duration, int)) string {
	one, memory := oneAtATime()
	figures := []string{fmt.Sprintf("--jobs 1: %.1f s, %d MB", one.Seconds(), memory>>10)}
	for _, jobs := range []int{4, partsTimed} {
		took, memory := b.parts(a, partsTimed, jobs, partTime)
		figures = append(figures,
			fmt.Sprintf("--jobs %d: %.1f s (%s), %d MB", jobs, took.Seconds(), ratio(one, took), memory>>10))
	}
	return strings.Join(figures, "; ")
}

func (b *bench) manyParts() string {
	each := func(parts int) time.Duration {
		took, _ := b.parts(agent{name: "exec", mode: "auto"}, parts, 4, 0)
		return took / time.Duration(parts)
	}
	few, many := each(20), each(200)
	return fmt.Sprintf("a part of 20 takes %s, and of 200 %s: %s", ms(few), ms(many), ratio(many, few))
}

// parts runs a goal whose agent takes some time over each part. It returns how long
// that took, and the most memory that all its processes held together, in kilobytes.
func (b *bench) parts(a agent, parts, jobs int, work time.Duration) (time.Duration, int) {
	p := b.project(100, 1)
	var steps []mockmodel.Step
	for i := range parts {
		path := fmt.Sprintf("pkg/p%03d", i)
		write(filepath.Join(p.dir, path, "old"), path)
		steps = append(steps,
			mockmodel.Step{For: "Migrate " + path, Run: "touch " + path + "/new", DelayMillis: int(work.Milliseconds())},
			mockmodel.Step{For: "Migrate " + path, Report: &plugins.Report{Status: plugins.StatusDone, Summary: "Migrate"}},
		)
	}
	p.commit()
	if a.env == nil {
		p.scripted(
			fmt.Sprintf(`sleep %g; touch "pkg/${GOAL_NAME#*--}/new"; echo '{"status":"done"}' > "$GOAL_REPORT"`, work.Seconds()),
		)
	} else {
		defer p.mock(a, steps).Close()
	}

	ended, peak := make(chan struct{}), make(chan int)
	go func() { peak <- p.peakOfAll(ended) }()
	took := timed(func() {
		p.run("goal", "set", "Migrate {}", "--name", "job", "--each", "pkg/*", "--check", "test -f {}/new",
			"--engine", a.name, "--permission", a.mode, "--judge", "false")
		p.run("goal", "run", "--jobs", fmt.Sprint(jobs))
	})
	close(ended)
	if merged := strings.Count(p.run("git", "ls-files", "pkg/*/new"), "\n"); merged != parts {
		check(fmt.Errorf("%d of %d parts were merged in %s", merged, parts, p.dir))
	}
	return took, <-peak
}

// peakOfAll samples, until ended, the proportional memory of every process that has the project's home.
func (p *project) peakOfAll(ended <-chan struct{}) (peak int) {
	for {
		select {
		case <-ended:
			return peak
		case <-time.After(2 * time.Second):
		}
		total := 0
		processes, _ := filepath.Glob("/proc/[0-9]*") // Only Linux tells, and a process may end at any moment.
		for _, process := range processes {
			if environ, _ := os.ReadFile(process + "/environ"); bytes.Contains(environ, []byte("HOME="+p.home+"\x00")) {
				total += kilobytes(process+"/smaps_rollup", "Pss:")
			}
		}
		peak = max(peak, total)
	}
}

func kilobytes(file, label string) (n int) {
	content, _ := os.ReadFile(file)
	_, line, _ := strings.Cut(string(content), label)
	_, _ = fmt.Sscan(line, &n) // With no such line it stays zero.
	return n
}
