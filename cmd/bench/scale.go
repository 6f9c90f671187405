package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"goal/core/event"
)

// commands times what people type most, in a small repository and in a large one with a long history.
func (b *bench) commands() string {
	small, large := b.project(100, 1), b.project(b.large, 100_000)
	for _, p := range []*project{small, large} {
		p.scripted(workCommand)
		p.run("goal", "set", "Keep working")
		p.goalTurns(25)
	}
	lines := []string{"small | large"}
	for _, command := range []string{
		"goal --version", "goal status", "goal list", "goal log -n 20", "goal pause", "git commit -q --allow-empty -m Empty",
	} {
		took := map[*project][]time.Duration{}
		for range 10 * b.rounds {
			for _, p := range []*project{small, large} {
				took[p] = append(took[p], timed(func() { p.run(strings.Fields(command)...) }))
				if command == "goal pause" {
					p.run("goal", "resume")
				}
			}
		}
		lines = append(lines, fmt.Sprintf("  %-38s %s | %s", command, ms(median(took[small])), ms(median(took[large]))))
	}
	return strings.Join(lines, "\n")
}

// reaction times a watching runner from a saved file to its first word about it.
func (b *bench) reaction() string {
	p := b.project(100, 1)
	p.scripted("true")
	var (
		took  []time.Duration
		saved time.Time
		name  string
	)
	save := func() {
		name = fmt.Sprint("goal-", len(took))
		saved = time.Now()
		write(filepath.Join(p.dir, ".goal", "goals", name+".toml"), "objective = \"Wait\"\npaused = true\n")
	}
	save()
	p.follow(func(pid int, e event.Event) {
		if e.Name != name {
			return
		}
		if took = append(took, time.Since(saved)); len(took) > 10*b.rounds {
			check(must(os.FindProcess(pid)).Signal(os.Interrupt))
			return
		}
		time.Sleep(100 * time.Millisecond) // The runner goes back to sleep.
		save()
	}, "--watch")
	return ms(median(took[1:]))
}

func (b *bench) scriptedGoal() *project {
	p := b.project(100, 1)
	p.scripted(workCommand)
	p.run("goal", "set", "--turns", "100000", "Keep working")
	return p
}

func (b *bench) manyTurns() string {
	took, peak := b.scriptedGoal().goalTurns(1000)
	return fmt.Sprintf("turns 1 to 100: %s, 901 to 1,000: %s; runner %s",
		ms(median(took[:100])), ms(median(took[900:])), peak)
}

func (b *bench) manyGoals() string {
	return b.crowded("1,000 goal files", func(p *project) {
		for i := range 1000 {
			write(
				filepath.Join(p.dir, ".goal", "goals", fmt.Sprintf("other-%d.toml", i)),
				fmt.Sprintf("objective = \"Task %d\"\n", i),
			)
		}
	})
}

func (b *bench) manyIgnored() string {
	return b.crowded("100,000 ignored files", func(p *project) {
		write(filepath.Join(p.dir, ".gitignore"), "build/\n")
		for i := range 100_000 {
			write(filepath.Join(p.dir, "build", fmt.Sprint(i/100), fmt.Sprint(i)), "")
		}
	})
}

// manyUntracked times a whole run, which begins by saving the user's files.
func (b *bench) manyUntracked() string {
	p := b.scriptedGoal()
	for i := range b.large {
		write(filepath.Join(p.dir, "data", fmt.Sprint(i/100), fmt.Sprint(i)), fmt.Sprintln("file number", i))
	}
	time.Sleep(2 * time.Second) // Newer files are read again, since their times prove nothing.
	var took []time.Duration
	var peak string
	whole := timed(func() { took, peak = p.goalTurns(9) })
	return fmt.Sprintf("ten turns take %s, and each after the first %s; runner %s", ms(whole), ms(median(took)), peak)
}

// crowded compares a turn in a plain repository with one in a crowded one.
func (b *bench) crowded(with string, fill func(*project)) string {
	plain, full := b.scriptedGoal(), b.scriptedGoal()
	fill(full)
	full.commit()
	took, peak := map[*project][]time.Duration{}, ""
	for range b.rounds {
		for _, p := range []*project{plain, full} {
			var round []time.Duration
			round, peak = p.goalTurns(10 * b.turns)
			took[p] = append(took[p], round...)
		}
	}
	return fmt.Sprintf("a turn takes %s, and %s with %s; runner %s",
		ms(median(took[plain])), ms(median(took[full])), with, peak)
}
