package git

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"goal/core/git/gittest"
)

func TestMain(m *testing.M) {
	gittest.Isolate()
	os.Exit(m.Run())
}

// history has a merge, an executable, a link and a directory. Each commit is a minute after the last.
const history = `n=10
commit() {
	n=$((n+1)); git add -A
	GIT_AUTHOR_DATE="2020-01-01T00:$n:00+02:00" GIT_COMMITTER_DATE="2021-01-01T00:$n:00Z" git commit -qm "$1"
}
echo 1 > 'a é'; commit first
git switch -qc side; mkdir dir; echo 2 > dir/b; commit "$(printf 'side\n\nBody.\n\nGoal: x')"
git switch -q main; echo 3 > run; chmod +x run; ln -s run link; commit third
git merge -q --no-commit side 2>/dev/null; commit merge
`

// Whichever reader a repository gets, and the binary one always, must agree with git's own commands.
func TestReaders(t *testing.T) {
	const plain = "git init -q\n" + history
	for name, tc := range map[string]struct {
		needs, setup string
		library      bool
	}{
		"loose":           {setup: plain, library: true},
		"packed":          {setup: plain + "git gc -q", library: true},
		"unborn":          {setup: "git init -q", library: true},
		"detached":        {setup: plain + "git switch -q --detach HEAD^2", library: true},
		"slash in branch": {setup: plain + "git switch -qc goal/x; git tag goal/x", library: true},
		"shallow": {
			setup:   "git init -q ../origin; cd ../origin\n" + history + `git clone -q --depth 2 "file://$PWD" ../repo`,
			library: true,
		},
		"linked": {
			setup: "git init -q ../origin; cd ../origin\n" + history + "git worktree add -q ../repo side", library: true,
		},
		"borrowed": {setup: "git init -q ../origin; cd ../origin\n" + history + "git clone -q --shared . ../repo"},
		"sparse":   {setup: plain + "git sparse-checkout set other"},
		"sha256":   {setup: "git init -q --object-format=sha256\n" + history},
		"reftable": {needs: gittest.Reftable, setup: "git init -q --ref-format=reftable\n" + history},
	} {
		t.Run(name, func(t *testing.T) {
			s := gittest.New(t)
			s.Needs(tc.needs)
			s.Sh(tc.setup)
			repo, err := Open(s.Dir)
			if err != nil {
				t.Fatal(err)
			}
			if _, library := repo.reader().(libraryReader); library != tc.library {
				t.Errorf("read with go-git: %v, want %v", library, tc.library)
			}
			checkReader(t, s, repo.reader())
			want, _ := binaryReader{repo}.head()
			if got, err := repo.Head(); got != want || err != nil {
				t.Errorf("HEAD is %v, want %v: %v", got, want, err)
			}
			if tc.library {
				checkReader(t, s, binaryReader{repo})
			}
		})
	}
}

func checkReader(t *testing.T, s *gittest.Sandbox, r reader) {
	t.Helper()
	head, err := r.head()
	if want := (Head{s.Sh("git rev-parse -q --verify HEAD || :"), s.Sh("git branch --show-current")}); err != nil ||
		head != want {
		t.Fatalf("%T: head is %v, %v; want %v", r, head, err, want)
	}
	if head.Commit == "" {
		return
	}
	var log strings.Builder
	err = r.walk(head.Commit, func(c Commit) bool {
		fmt.Fprintf(&log, "%s [%s] %d %d %s\n",
			c.ID, strings.Join(c.Parents, " "), c.Time.Unix(), c.Authored.Unix(), c.Message)
		return true
	})
	s.Want("git log --format='%H [%P] %ct %at %B' HEAD", strings.TrimSpace(log.String()))
	visits := 0
	if stopped := r.walk(head.Commit, func(Commit) bool { visits++; return false }); err != nil || stopped != nil ||
		visits != 1 {
		t.Errorf("%T: walk: %v; a walk stopped at once: %v, %d visits", r, err, stopped, visits)
	}
	want := map[string]Blob{}
	for line := range strings.Lines(s.Sh("git -c core.quotePath=false ls-tree HEAD")) {
		meta, name, _ := strings.Cut(strings.TrimSpace(line), "\t")
		want[name] = Blob{strings.Fields(meta)[0], strings.Fields(meta)[2]}
	}
	if top, err := r.top(head.Commit); err != nil || !reflect.DeepEqual(top, want) {
		t.Errorf("%T: top is %v, %v; want %v", r, top, err, want)
	}
	if r.walk(strings.Repeat("1", len(head.Commit)), func(Commit) bool { return true }) == nil {
		t.Errorf("%T: walked from a commit that does not exist", r)
	}
}
