package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// everywhere times list --all over repositories that each have a goal and an outcome, some of them deleted.
func (b *bench) everywhere() string {
	const repositories, deleted = 50, 10
	p := b.project(100, 1)
	p.scripted(workCommand)
	var clone string
	for i := range repositories {
		clone = filepath.Join(p.home, fmt.Sprint("clone-", i))
		p.run("git", "clone", "-q", ".", clone)
		p.run("goal", "-C", clone, "set", "Give up")
		p.run("goal", "-C", clone, "clear")
		p.run("goal", "-C", clone, "set", "Keep working")
		if i < deleted {
			check(os.RemoveAll(clone))
		}
	}
	const left = repositories - deleted
	if listed := strings.Count(p.run("goal", "list", "--all"), "keep-working"); listed != left {
		log.Fatalf("list --all showed %d goals, not %d", listed, left)
	}
	var all, one []time.Duration
	for range 10 * b.rounds {
		all = append(all, timed(func() { p.run("goal", "list", "--all") }))
		one = append(one, timed(func() { p.run("goal", "-C", clone, "status") }))
	}
	return fmt.Sprintf("%d repositories, %d deleted: %s, or %s for each that is left; status takes %s",
		repositories, deleted, ms(median(all)), ms(median(all)/left), ms(median(one)))
}
