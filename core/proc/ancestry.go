package proc

import (
	"os"
	"slices"
)

// DescendsFrom reports whether a process started this one, directly or through others.
func DescendsFrom(pid int) (bool, error) {
	table, err := processes()
	parents := map[int]int{}
	for _, p := range table {
		parents[p.pid] = p.parent
	}
	var passed []int
	for id := os.Getppid(); !slices.Contains(passed, id); id = parents[id] {
		passed = append(passed, id)
	}
	return slices.Contains(passed, pid), err
}
