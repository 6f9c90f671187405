package runner

import "slices"

// mergeQueue is the order in which finished goals merge. It does nothing itself.
type mergeQueue struct {
	// waiting is the goals that are done, in the order in which they finished.
	waiting []string
	// resolving is the conflicts that agents have been handed, and queued those that wait for them.
	resolving, queued map[string][]string
}

func newMergeQueue() mergeQueue {
	return mergeQueue{resolving: map[string][]string{}, queued: map[string][]string{}}
}

// add notes a goal that is done, and reports whether that is news. One that has resolved a conflict goes first.
func (q *mergeQueue) add(name string) bool {
	if slices.Contains(q.waiting, name) {
		return false
	}
	if _, resolved := q.resolving[name]; resolved {
		q.waiting = slices.Insert(q.waiting, 0, name)
	} else {
		q.waiting = append(q.waiting, name)
	}
	return true
}

// forget drops a goal that is merged, or that cannot go on.
func (q *mergeQueue) forget(name string) {
	q.waiting = slices.DeleteFunc(q.waiting, func(other string) bool { return other == name })
	delete(q.resolving, name)
	delete(q.queued, name)
}

func (q *mergeQueue) handBack(name string, conflicts []string) {
	q.forget(name)
	q.resolving[name] = conflicts
}

// queue notes a goal's conflicts, and reports whether they must wait.
func (q *mergeQueue) queue(name string, conflicts []string) bool {
	q.queued[name] = conflicts
	return q.heldUp(name)
}

// heldUp reports whether another goal's agent is resolving any of the same files.
func (q *mergeQueue) heldUp(name string) bool {
	for other, files := range q.resolving {
		shared := func(file string) bool { return slices.Contains(files, file) }
		if other != name && slices.ContainsFunc(q.queued[name], shared) {
			return true
		}
	}
	return false
}
