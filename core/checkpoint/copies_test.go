package checkpoint_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"goal/core/checkpoint"
	"goal/core/git/gittest"
)

const ignoredFiles = `printf '.env\n*.db*\nlocal/\nnode_modules/\nbulk/\n*.pid\n' >> .gitignore; git commit -qam Ignore
mkdir -p local/deep node_modules bulk
for f in .env my.db my.db-wal local/deep/notes node_modules/x run.pid; do echo mine > $f; done
chmod 640 .env; (cd bulk; touch $(seq 201))
`

func TestIgnoredFilesThatATurnDeletesAreBack(t *testing.T) {
	s := gittest.New(t)
	s.Sh(project + ignoredFiles)
	c := turn(t, s, "git clean -qxfd")
	few := slices.DeleteFunc(c.Restored, func(file string) bool { return strings.HasPrefix(file, "bulk/") })
	want := []string{".env", "local/deep/notes", "my.db", "my.db-wal"}
	if !slices.Equal(few, want) || len(c.Replaced) > 0 {
		t.Errorf("restored %q and replaced %q, want %q", few, c.Replaced, want)
	}
	s.Want("cat .env local/deep/notes; find .env -perm 640; ls bulk | grep -c .", "mine\nmine\n.env\n201")
	s.Want("git for-each-ref refs/goal; find .git/goal/copies .git/goal/links -prune ! -perm 700", "")
	s.Want("find .git/goal/copies ! -perm 600 ! -perm 700", "")
}

func TestFilesPastTheBoundsOnCopiesOutlastATurn(t *testing.T) {
	const (
		user = ignoredFiles + `touch $(seq -f %g.log 201); mkdir bulk/deep; echo mine > bulk/deep/x
for f in big.db untracked; do echo mine > $f; dd if=/dev/null of=$f bs=1048576 seek=51 2>&1; done`
		state = "ls *.log bulk | grep -c .; head -qc5 bulk/deep/x big.db untracked"
	)
	for name, tc := range map[string]struct {
		agent           string
		restored, named int
	}{
		"untouched":       {},
		"cleaned":         {"git clean -qxfd", 201 + 202 + 1 + 4, 1},
		"replaced":        {"for f in big.db bulk/deep/x; do echo 1 > new; mv new $f; done", 0, 2},
		"a folder in use": {"rm -r bulk/1 bulk/deep", 0, 2},
		"moved":           {"mv big.db moved.db", 0, 1},
	} {
		t.Run(name, func(t *testing.T) {
			s := gittest.New(t)
			s.Sh(project + user)
			want := s.Sh(state)
			repo, baseline := take(t, s)
			s.Sh(tc.agent)
			restored := must(baseline.Scan(repo, screen, nil))(t).Restored
			c := must(baseline.Scan(repo, screen, nil))(t)
			if len(restored) != tc.restored || len(c.Replaced) != tc.named || len(c.Paths)+len(c.LeftOut) > 0 {
				t.Errorf("restored %d, named %q, took %q, left out %q", len(restored), c.Replaced, c.Paths, c.LeftOut)
			}
			if err := checkpoint.DropLinks(repo); err != nil {
				t.Fatal(err)
			}
			for _, replaced := range c.Replaced {
				s.Sh(replaced.Command(repo))
			}
			s.Want(state, want)
			s.Want("find 1.log big.db -links +1", "")
		})
	}
}

func TestOnlyTheUsersFilesAreLinked(t *testing.T) {
	s := gittest.New(t)
	s.Sh(project + ignoredFiles)
	repo, baseline := take(t, s)
	baseline.At = baseline.At.Add(-time.Minute) // A file's time may lag behind the clock.
	s.Sh("mkdir bulk/new; touch bulk/made bulk/new/made")
	must(baseline.Scan(repo, screen, nil))(t)
	if err := checkpoint.DropLinks(repo); err != nil {
		t.Fatal(err)
	}
	s.Sh("rm bulk/1; touch bulk/mine")
	turn(t, s, "rm -r bulk")
	s.Want("ls bulk | grep -cx '[0-9]*'; ls bulk | grep '[a-z]'", "200\nmine")
}

func TestLinkedFilesStayTheUsersWhenTheirFolderShrinks(t *testing.T) {
	s := gittest.New(t)
	s.Sh(project + ignoredFiles)
	repo, baseline := take(t, s)
	baseline.At = baseline.At.Add(-time.Minute) // The links are then newer than the turn, by any clock.
	s.Sh("rm bulk/1 bulk/2; echo 1 > new; mv new bulk/3")
	must(baseline.Scan(repo, screen, nil))(t)
	if c := turn(t, s, ": > .git/info/exclude; : > .gitignore"); !slices.Equal(c.Paths, []string{".gitignore"}) {
		t.Errorf("the checkpoint takes %d files", len(c.Paths))
	}
}

func TestAnOverwrittenIgnoredFileIsNamedWithItsCopy(t *testing.T) {
	s := gittest.New(t)
	s.Sh(project + ignoredFiles)
	c := turn(t, s, "echo other > .env; touch my.db; echo more >> local/deep/notes; rm my.db-wal; echo 1 > made.log")
	if len(c.Replaced) != 1 || c.Replaced[0].Path != ".env" || len(c.Restored) > 0 {
		t.Fatalf("replaced %q, restored %q", c.Replaced, c.Restored)
	}
	s.Want("cat .env "+c.Replaced[0].Copy, "other\nmine")
	if c = turn(t, s, "rm made.log"); len(c.Restored) > 0 {
		t.Errorf("what a turn had made itself is back: %q", c.Restored)
	}
}

func TestALargeFileThatIsWipedOutIsNamedWithItsCopy(t *testing.T) {
	s := gittest.New(t)
	s.Sh(project + "yes mine | head -c 3000000 | tee ../large > a")
	c := turn(t, s, "git reset -q --hard")
	if len(c.Replaced) != 1 || len(c.Unrecoverable()) > 0 {
		t.Fatalf("replaced %q, unrecoverable %q", c.Replaced, c.Unrecoverable())
	}
	s.Sh("cmp ../large " + c.Replaced[0].Copy)
}

func TestWorkThatNoRefCanHoldIsNamedWithItsCopy(t *testing.T) {
	const inner = "git init -q sub; (cd sub; echo old > f; git add f; git commit -qm Start); "
	for name, tc := range map[string]struct{ user, agent, file string }{
		"behind a filter": {
			"echo 'a filter=strip' > .git/info/attributes; git config filter.strip.clean 'grep -v mine'; echo 1 >> a",
			"git reset -q --hard", "a",
		},
		"in a submodule":        {inner + "git add sub 2>&1; git commit -qm Sub", "git -C sub reset -q --hard", "sub/f"},
		"in another repository": {inner + ":", "git -C sub reset -q --hard", "sub/f"},
	} {
		t.Run(name, func(t *testing.T) {
			s := gittest.New(t)
			s.Sh(project + tc.user + "; echo mine >> " + tc.file)
			want := s.Sh("cat " + tc.file)
			c := turn(t, s, tc.agent)
			if len(c.Replaced) != 1 {
				t.Fatalf("replaced %q", c.Replaced)
			}
			s.Want("cat "+c.Replaced[0].Copy, want)
		})
	}
}

func TestRoutineCopiesArePruned(t *testing.T) {
	s := gittest.New(t)
	s.Sh(project + `echo lost > a`)
	command := must(turn(t, s, "git reset -q --hard").Recovery())(t)
	s.Sh(
		`for n in $(seq 200); do echo "create refs/goal/saved/$n HEAD"
printf 1 > ".git/goal/routine/refs%2Fgoal%2Fsaved%2F$n"; done |
		git update-ref --stdin`,
	)
	for n := range 5 {
		s.Sh(fmt.Sprintf("echo %d > data; dd if=/dev/null of=data bs=1048576 seek=40 2>&1", n))
		take(t, s)
	}
	if size := must(strconv.Atoi(s.Sh("find .git -type f -exec cat {} + | wc -c")))(t) >> 20; size != 120 {
		t.Errorf("the git directory holds %d MB, want the copy in use and two more", size)
	}
	s.Want("git for-each-ref refs/goal/saved | wc -l", "100")
	s.Want(command+"; cat a", "lost")
}
