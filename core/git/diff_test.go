package git

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goal/core/git/gittest"
)

// counted opens a repository whose git processes are counted.
func counted(t *testing.T, setup string) (repo *Repo, processes *int) {
	t.Helper()
	s := gittest.New(t)
	s.Sh("git init -q; commit() { git add -A; git commit -qm x --allow-empty; git tag $1; }\n" + setup)
	repo, err := Open(s.Dir)
	if err != nil {
		t.Fatal(err)
	}
	processes = new(int)
	repo.Prepare = func(*exec.Cmd) { *processes++ }
	return repo, processes
}

func TestDiffHeads(t *testing.T) {
	repo, processes := counted(t, `seq 20 > a; commit root; commit empty; mkdir own; echo 1 > own/x; commit own
git mv a b; commit moved; printf %02000d 1 > long; commit long; git rev-parse HEAD > id; rm b; commit id`)
	ids, err := repo.ResolveEach([]string{"root", "root~1", "empty", "own", "moved", "long", "id"})
	if err != nil || ids["root~1"] != "" || ids["own"] != repo.Resolve("own") {
		t.Fatal(ids, err)
	}
	var spans []Range
	for _, names := range []string{
		"..own", "root..empty", "empty..own", "own..moved", "moved..long", "long..id", "long..id",
	} {
		from, to, _ := strings.Cut(names, "..")
		spans = append(spans, Range{From: ids[from], To: ids[to], Except: "own"})
	}
	spans[6].Partial = true
	const limit = 1000
	var want []DiffHead
	for _, span := range spans {
		var diff strings.Builder
		if err := repo.Diff(t.Context(), &diff, span); err != nil {
			t.Fatal(err)
		}
		want = append(want, DiffHead{Text: diff.String()[:min(diff.Len(), limit)], Cut: diff.Len() > limit})
	}

	*processes = 0
	got, err := repo.DiffHeads(spans, limit, 1<<20)
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
	if *processes != 5 {
		t.Errorf("%d processes, want two from the start, one up to the cut, and one for each kind after it", *processes)
	}
	if got, err := repo.DiffHeads(spans, limit, limit); !slices.Equal(got, want[:5]) || err != nil {
		t.Errorf("with little room: %v, %v", got, err)
	}
}

func TestChangesIn(t *testing.T) {
	repo, _ := counted(t, `echo 1 > a; commit 1; echo 2 > b; commit 2; commit 3; rm a; commit 4; echo 5 > b; commit 5`)
	var spans []Range
	var want []Change
	for _, names := range []string{"..2", "2..3", "3..4", "1..5"} {
		from, to, _ := strings.Cut(names, "..")
		span := Range{From: repo.Resolve(from), To: repo.Resolve(to)}
		changes, err := repo.Changes(span.From, span.To)
		if err != nil {
			t.Fatal(err)
		}
		spans, want = append(spans, span), append(want, changes...)
	}
	if got, err := repo.ChangesIn(spans); !slices.Equal(got, want) || len(got) != 5 || err != nil {
		t.Errorf("got %v, want %v: %v", got, want, err)
	}
}

func TestLacks(t *testing.T) {
	repo, _ := counted(t, `echo 'one-two' > 'a*'; printf 'three\0' > ab; git config color.grep always; commit first`)
	texts := []string{"one", "one-two", "three", "four", "a*"}
	for _, tc := range []struct {
		commit      string
		paths, want []string
	}{
		{"first", nil, texts[3:]},
		{"first", []string{"a*", "gone"}, texts[2:]},
		{"", nil, texts},
	} {
		if got := repo.Lacks(tc.commit, texts, tc.paths); !slices.Equal(got, tc.want) {
			t.Errorf("%q in %q lacks %q, want %q", tc.commit, tc.paths, got, tc.want)
		}
	}
}
