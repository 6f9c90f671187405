package checkpoint_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	"goal/core/git/gittest"
)

const ignoredFiles = `printf '.env\n*.db*\nlocal/\nnode_modules/\nbulk/\n*.pid\n' >> .gitignore; git commit -qam Ignore
mkdir -p local/deep node_modules bulk; for f in .env my.db my.db-wal local/deep/notes node_modules/x run.pid; do echo mine > $f; done
chmod 640 .env; (cd bulk; touch $(seq 201))
`

func TestIgnoredFilesThatATurnDeletesAreBack(t *testing.T) {
	s := gittest.New(t)
	s.Sh(project + ignoredFiles)
	c := turn(t, s, "git clean -qxfd")
	if want := []string{
		".env",
		"local/deep/notes",
		"my.db",
		"my.db-wal",
	}; !slices.Equal(c.Restored, want) ||
		len(c.Replaced) > 0 {
		t.Errorf("restored %q and replaced %q, want %q", c.Restored, c.Replaced, want)
	}
	s.Want("cat .env local/deep/notes; find .env -perm 640", "mine\nmine\n.env")
	s.Want("git for-each-ref refs/goal; find .git/goal/copies ! -perm 600 ! -perm 700", "")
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

func TestRoutineCopiesArePruned(t *testing.T) {
	s := gittest.New(t)
	s.Sh(project + `echo lost > a`)
	command := must(turn(t, s, "git reset -q --hard").Recovery())(t)
	s.Sh(
		`for n in $(seq 200); do echo "create refs/goal/saved/$n HEAD"; printf 1 > ".git/goal/routine/refs%2Fgoal%2Fsaved%2F$n"; done |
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
