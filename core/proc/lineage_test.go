package proc

import (
	"slices"
	"testing"
)

func TestLineageKnowsOrphansByTheirSession(t *testing.T) {
	t.Parallel()
	// The ids are beyond any system's, so that none is the test's own.
	const guard, agent, shell, job, stranger = 1<<30 + 0, 1<<30 + 1, 1<<30 + 2, 1<<30 + 3, 1<<30 + 4
	entry := func(pid, parent, session int, birth int64) process {
		return process{identity: identity{pid, birth}, parent: parent, session: session}
	}
	always := []process{entry(agent, guard, guard, 1), entry(stranger, 1, stranger, 1)}
	var known lineage
	for _, look := range []struct {
		when  string
		table []process
		want  []int
	}{
		{"a shell is yet to begin its session", []process{entry(shell, agent, guard, 2)}, []int{agent, shell}},
		{"it has gone and left a job", []process{entry(job, 1, shell, 3)}, []int{agent, job}},
		{"the job stays", []process{entry(job, 1, shell, 3)}, []int{agent, job}},
		{"a stranger has the shell's id", []process{entry(shell, 1, shell, 4), entry(job, 1, shell, 5)}, []int{agent}},
		{"that one left a job", []process{entry(job, 1, shell, 5)}, []int{agent}},
	} {
		var got []int
		for _, p := range known.update(slices.Concat(always, look.table), guard) {
			got = append(got, p.pid)
		}
		if !slices.Equal(got, look.want) || known.began(shell) != (len(got) > 1) {
			t.Errorf("when %s: got %v, want %v", look.when, got, look.want)
		}
	}
}
