package proc

import "sync"

// lineage knows a guard's descendants by their sessions, for macOS, which gives
// orphans to launchd and hides the environment of its own programs. A session
// has the id of the process that began it, and only that one's descendants are in it.
type lineage struct {
	mu sync.Mutex
	// founders are the descendants that may have begun a session, with their births.
	founders map[int]int64
}

// update returns the processes in table that are in the guard's session or in
// one that a descendant began, and their own descendants.
func (l *lineage) update(table []process, guard int) []process {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, p := range table {
		if birth, known := l.founders[p.pid]; known && birth != p.birth {
			delete(l.founders, p.pid) // A stranger has its id now.
		}
	}
	found := families(table, func(p process) bool {
		_, known := l.founders[p.session]
		return known || p.session == guard
	})
	founders := map[int]int64{}
	for _, p := range found {
		if birth, known := l.founders[p.session]; known {
			founders[p.session] = birth
		}
		founders[p.pid] = p.birth
	}
	l.founders = founders
	return found
}

// began reports whether a descendant began a session.
func (l *lineage) began(session int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, known := l.founders[session]
	return known
}
