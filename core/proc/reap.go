package proc

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"
)

const (
	// gitPause lets most git commands end by themselves: a signal that comes just
	// as git takes a lock leaves that behind. gitGrace is how long it then has to remove its locks.
	gitPause, gitGrace = 250 * time.Millisecond, time.Second
	// guardGrace is how long a guard with nothing left to guard has to exit.
	guardGrace = 200 * time.Millisecond
	// endTimeout is when to give up on a process that is stuck in the kernel.
	endTimeout = 5 * time.Second
)

// process is a live process, as the system lists it.
type process struct {
	identity
	parent int
	name   string
	// session is set only on macOS.
	session int
	stopped bool
}

// identity tells a process from a later one with the same pid.
type identity struct {
	pid   int
	birth int64
}

// order is what a process can be told, in terms that every system has.
type order int

const (
	freeze order = iota
	thaw
	terminate
	kill
)

// Reap ends every process that carries marker, with its descendants, and
// returns when they have gone. It spares the caller and the caller's ancestors.
func Reap(marker string) error {
	if marker == "" {
		return nil
	}
	return reap(markOf(marker))
}

// Outlived reports whether any process that [Reap] would end is there.
func Outlived(marker string) bool {
	table, _ := processes() // Reap reports a failure to list them.
	return len(families(table, func(p process) bool { return carries(p.pid, markOf(marker)) })) > 0
}

func reap(mark string) error {
	return end(func(p process) bool { return carries(p.pid, mark) })
}

// end kills the processes that doomed picks, and their descendants, until none is left.
func end(doomed func(process) bool) error {
	hunt := hunt{seen: map[identity]time.Time{}, asked: map[identity]bool{}, immune: map[identity]error{}}
	for start := time.Now(); ; time.Sleep(time.Millisecond) {
		table, err := processes()
		if err != nil {
			return fmt.Errorf("list processes: %w", err)
		}
		// A process stays doomed after it loses the parent that it was found by.
		targets := families(table, func(p process) bool { return !hunt.seen[p.identity].IsZero() || doomed(p) })
		targets = slices.DeleteFunc(targets, func(p process) bool { return hunt.immune[p.identity] != nil })
		if len(targets) == 0 {
			return hunt.escapes()
		}
		if time.Since(start) > endTimeout {
			return fmt.Errorf("process %d (%q) does not die; end it before going on", targets[0].pid, targets[0].name)
		}
		hunt.strike(targets)
	}
}

// families returns the processes that root picks and all their descendants,
// leaving out the caller and its ancestors.
func families(table []process, root func(process) bool) []process {
	parents, children := map[int]int{}, map[int][]process{}
	for _, p := range table {
		parents[p.pid] = p.parent
		children[p.parent] = append(children[p.parent], p)
	}
	settled := map[int]bool{}
	for pid := os.Getpid(); !settled[pid]; pid = parents[pid] {
		settled[pid] = true
	}
	var found []process
	var take func(process)
	take = func(p process) {
		settled[p.pid] = true
		found = append(found, p)
		for _, child := range children[p.pid] {
			// Windows keeps a dead parent's pid, which a younger process may have taken.
			if !settled[child.pid] && child.birth >= p.birth {
				take(child)
			}
		}
	}
	for _, p := range table {
		if !settled[p.pid] && root(p) {
			take(p)
		}
	}
	return found
}

// hunt is what end remembers from one look at the system to the next.
type hunt struct {
	seen map[identity]time.Time
	// asked holds the git processes that have been told to end.
	asked map[identity]bool
	// immune holds the processes of other users, such as those started by sudo.
	immune map[identity]error
	// lastWard is when a target other than a guard was last seen.
	lastWard time.Time
}

func (h *hunt) strike(targets []process) {
	var guards []process
	for _, p := range targets {
		if isGuard(p.pid) {
			guards = append(guards, p)
			continue
		}
		h.lastWard = time.Now()
		switch since, known := h.seen[p.identity]; {
		case !known && p.name == "git":
			h.seen[p.identity] = time.Now()
		case !known:
			// Frozen, it cannot start a child that the next look would miss.
			h.tell(p, freeze)
		case p.name != "git" || h.asked[p.identity] && time.Since(since) > gitGrace:
			h.tell(p, kill)
		case !h.asked[p.identity] && time.Since(since) > gitPause:
			// This also thaws one that became git between a look and its freezing.
			h.asked[p.identity] = true
			h.tell(p, terminate)
		}
	}
	// A guard goes last, since it is what keeps unmarked descendants in reach.
	for _, p := range guards {
		if since, known := h.seen[p.identity]; !known {
			h.tell(p, terminate)
		} else if min(time.Since(since), time.Since(h.lastWard)) > guardGrace {
			h.tell(p, kill)
		}
	}
}

func (h *hunt) tell(p process, what order) {
	if _, known := h.seen[p.identity]; !known {
		h.seen[p.identity] = time.Now()
	}
	if err := send(p.pid, what); errors.Is(err, os.ErrPermission) {
		h.immune[p.identity] = fmt.Errorf("end process %d (%q): %w", p.pid, p.name, err)
	}
}

// escapes names the immune processes that are still there.
func (h *hunt) escapes() error {
	var all error
	for id, err := range h.immune {
		if Alive(id.pid) {
			all = errors.Join(all, err)
		}
	}
	return all
}
