// Bench measures what goal adds to a turn, the model requests that it causes,
// and its commands. It drives the real agent CLIs against an instant mock model,
// and takes every ratio within one run. docs/performance.md has the method.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// bench is one run of the benchmarks.
type bench struct {
	dir, goal     string
	rounds, turns int
	large         int
	wanted        *regexp.Regexp
}

func main() {
	log.SetFlags(0)
	var b bench
	only := flag.String("only", "", "run only the benchmarks whose names match this `regexp`")
	flag.IntVar(&b.rounds, "rounds", 3, "how many times the contenders take turns")
	flag.IntVar(&b.turns, "turns", 10, "timed turns in each round")
	flag.IntVar(&b.large, "files", 50_000, "files in the large repository")
	flag.Parse()

	b.dir = must(os.MkdirTemp("", "goal-bench-"))
	b.goal = filepath.Join(b.dir, "goal")
	build := exec.Command("go", "build", "-o", b.goal, "./cmd/goal")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	check(build.Run())

	// Every contender, and every agent, finds git on this PATH. Not every version has a monitor.
	fmt.Print(string(must(exec.Command("git", "version").Output())))
	b.wanted = regexp.MustCompile(*only)
	for _, benchmark := range b.all() {
		if b.wanted.MatchString(benchmark.name) {
			fmt.Printf("%-28s %s\n", benchmark.name, benchmark.run())
		}
	}
	check(os.RemoveAll(b.dir))
}

type benchmark struct {
	name string
	run  func() string
}

// all begins at once with what mostly sleeps, which would otherwise take a third of the run.
func (b *bench) all() (all []benchmark) {
	slowCheck := sync.OnceValue(b.slowCheck)
	if b.wanted.MatchString("checks") {
		go slowCheck()
	}
	for _, agent := range []agent{claude("auto", "auto"), claude("edit", "acceptEdits"), codex()} {
		for _, files := range []int{100, b.large} {
			all = append(all, benchmark{
				fmt.Sprintf("turn/%s/%s/%d", agent.name, agent.mode, files),
				func() string { return b.turn(agent, files) },
			})
		}
	}
	var oneAtATime sync.WaitGroup
	defer oneAtATime.Wait() // Nothing busy may slow these, which would flatter the rest.
	for _, a := range []agent{{name: "exec", mode: "auto"}, claude("edit", "acceptEdits"), codex()} {
		name := "parts/" + a.name
		one := sync.OnceValues(func() (time.Duration, int) { return b.parts(a, partsTimed, 1, partTime) })
		if b.wanted.MatchString(name) {
			oneAtATime.Go(func() { one() })
		}
		all = append(all, benchmark{name, func() string { return b.sideBySide(a, one) }})
	}
	all = slices.Concat(all, b.tokens(claude("edit", "acceptEdits")), b.tokens(codex()))
	return append(
		all,
		benchmark{"scale/parts", b.manyParts},
		benchmark{"checks", slowCheck},
		benchmark{"requests", b.requests},
		benchmark{"commands", b.commands},
		benchmark{"reaction", b.reaction},
		benchmark{"scale/repositories", b.everywhere},
		benchmark{"scale/turns", b.manyTurns},
		benchmark{"scale/goals", b.manyGoals},
		benchmark{"scale/ignored", b.manyIgnored},
		benchmark{"scale/untracked", b.manyUntracked},
		benchmark{"scale/tasks", b.longTaskList},
		benchmark{"cost/report", b.longReport},
		benchmark{"cost/merge", b.largeMerge},
		benchmark{"cost/shared", b.sharedFiles},
		benchmark{"cost/tests", b.changedTests},
		benchmark{"cost/secrets", b.screenedSource},
	)
}

// A benchmark that cannot run has no figure to give, so any failure ends the run.
func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func median(samples []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(samples))[len(samples)/2]
}

func ms(d time.Duration) string {
	return strings.TrimSuffix(fmt.Sprintf("%.1f", d.Seconds()*1000), ".0") + " ms"
}

func ratio(a, b time.Duration) string { return fmt.Sprintf("%.2fx", float64(a)/float64(b)) }

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}
