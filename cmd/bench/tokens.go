package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"goal/core/event"
	"goal/engines/mockmodel"
	"goal/plugins"
)

const (
	tokenTurns = 40
	// A turn reads this many files, of this size. A conversation that reads again takes as many, twice as large.
	readsPerTurn, readSize = 4, 9 << 10
	objectiveSize          = 8 << 10
	// What a token costs, against the list price of input.
	cachedPrice, freshPrice = 0.1, 1.25
)

// reading is a job of turns that read files.
type reading struct {
	// underGoal has turns end in a report, and the mock give their true size. A bare agent, not told it, never compacts.
	underGoal bool
	// again has each conversation begin by reading files that the work rests on.
	again bool
}

func prose(size int) string {
	const line = "The quick brown fox jumps over the lazy dog, and then lies down.\n"
	return strings.Repeat(line, size/len(line)+1)[:size]
}

func (r reading) steps() (steps []mockmodel.Step) {
	for range tokenTurns {
		for i := range readsPerTurn {
			if command := fmt.Sprintf("cat again%d.txt", i); r.again {
				steps = append(steps, mockmodel.Step{Run: command, Unless: command})
			}
		}
		for range readsPerTurn - 1 {
			steps = append(steps, mockmodel.Step{Run: "cat read.txt"})
		}
		end := mockmodel.Step{Say: "Did a step."}
		if r.underGoal {
			end = mockmodel.Step{
				Report: &plugins.Report{Status: plugins.StatusContinue, Summary: "Do a step", Notes: prose(1 << 10)},
			}
		}
		steps = append(steps, mockmodel.Step{Run: "cat read.txt; " + workCommand}, end)
	}
	for i := range steps {
		steps[i].Sized = r.underGoal
	}
	return steps
}

// billed plays a job, and returns the price of its input in tokens.
func (b *bench) billed(a agent, r reading, play func(*project)) (price float64) {
	p := b.project(100, 1)
	p.prompt = prose(objectiveSize)
	write(filepath.Join(p.dir, "read.txt"), prose(readSize))
	for i := range readsPerTurn {
		write(filepath.Join(p.dir, fmt.Sprintf("again%d.txt", i)), prose(2*readSize))
	}
	p.commit()
	server := p.mock(a, r.steps())
	defer server.Close()
	play(p)
	if ran := strings.Count(p.run("cat", "work.txt"), "\n"); ran != tokenTurns {
		check(fmt.Errorf("%d turns ran in %s, not %d", ran, p.dir, tokenTurns))
	}
	cache := mockmodel.Cache{}
	for _, request := range server.Requests() {
		if !request.Side {
			cached, fresh := cache.Read([]byte(request.Body))
			price += cachedPrice*float64(cached) + freshPrice*float64(fresh)
		}
	}
	return price
}

// tokens are the benchmarks of the input that an agent is billed for. Each is to be set against the first.
func (b *bench) tokens(a agent) (all []benchmark) {
	unbroken := func(p *project) {
		turn, stop := a.warm(p)
		for range tokenTurns {
			turn()
			p.prompt = carryOn
		}
		stop()
	}
	everyTurn := func(p *project) {
		for range tokenTurns {
			a.cold(p)
		}
	}
	goal := func(p *project) {
		p.run("goal", "set", "--engine", a.name, "--permission", a.mode, p.prompt)
		p.follow(func(int, event.Event) {}, "--turns", fmt.Sprint(tokenTurns))
	}
	var base float64
	add := func(name string, r reading, play func(*project)) {
		all = append(all, benchmark{"tokens/" + a.name + "/" + name, func() string {
			price := b.billed(a, r, play)
			if name == "unbroken" {
				base = price
			}
			if base == 0 {
				return fmt.Sprintf("%.0f tokens", price)
			}
			return fmt.Sprintf("%.0f tokens, %.2fx", price, price/base)
		}})
	}
	add("unbroken", reading{}, unbroken)
	add("goal", reading{underGoal: true}, goal)
	add("goal-again", reading{underGoal: true, again: true}, goal)
	add("fresh", reading{}, everyTurn)
	add("fresh-again", reading{again: true}, everyTurn)
	return all
}
