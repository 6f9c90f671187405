package integrate

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"goal/core/git"
	"goal/core/git/gittest"
)

// checkout is a repository whose work trees go to $WORK/data, and a shell in it.
type checkout struct {
	trees
	t    *testing.T
	work string
}

func newCheckout(t *testing.T, script string) checkout {
	t.Helper()
	gittest.Isolate()
	work, err := filepath.EvalSymlinks(t.TempDir())
	c := checkout{t: t, work: work}
	c.check(err)
	t.Setenv("WORK", work)
	t.Setenv("XDG_DATA_HOME", filepath.Join(work, "data"))
	c.Main, err = git.Init(mkdir(t, filepath.Join(work, "repo")))
	c.check(err)
	c.sh(`git config user.name Test; git config user.email test@example.com; echo a > a; git add a; git commit -qm Start
put() { mkdir -p "$(dirname "$1")"; printf '%b\n' "$2" > "$1"; }; commit() { git add -A; git commit -qm More; }
` + script)
	return c
}

func mkdir(t *testing.T, dir string) string {
	t.Helper()
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	return dir
}

func (c checkout) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

// sh runs a script in which $TREE is where the goal g gets its work tree.
func (c checkout) sh(script string) string {
	c.t.Helper()
	cmd := exec.Command("sh", "-ec", "TREE=$WORK/data/goal/worktrees/repo/g\n"+script)
	cmd.Dir = c.Main.Root
	out, err := cmd.CombinedOutput()
	if err != nil {
		c.t.Fatalf("%s\n%v\n%s", script, err, out)
	}
	return strings.ReplaceAll(strings.TrimSpace(string(out)), c.work, "")
}

func (c checkout) want(script, want string) {
	c.t.Helper()
	if got := c.sh(script); got != want {
		c.t.Errorf("%s\ngot:\n%s\nwant:\n%s", script, got, want)
	}
}

func (c checkout) tree() *git.Repo {
	c.t.Helper()
	dir, err := c.create("g")
	c.check(err)
	tree, err := git.Open(dir)
	c.check(err)
	return tree
}

const noTrace = "git worktree list | wc -l | tr -d ' '; git branch --list 'goal/*'; ls -A .git/goal/worktrees"

func TestAWorkTreeLiesOutsideAndKnowsItsOrigin(t *testing.T) {
	c := newCheckout(t, "put $TREE/theirs kept")
	tree := c.tree()
	if want := c.work + "/data/goal/worktrees/repo/g.2"; c.dir("g") != want || tree.Root != want {
		t.Errorf("got %s, want %s", c.dir("g"), want)
	}
	if got := originOf(tree); got != (treeOrigin{Name: "g", Main: c.Main.Root}) || originOf(c.Main) != (treeOrigin{}) {
		t.Errorf("origin: got %v", got)
	}
	c.want("cat $TREE/theirs; git status --porcelain --ignored", "kept")

	c.sh("cp -R . ../copy")
	copied, err := git.Open(c.work + "/copy")
	c.check(err)
	if dir := (trees{copied}).dir("g"); dir != "" {
		t.Errorf("a copy of the repository takes %s for its own", dir)
	}
}

func TestAWorkTreeInsideTheCheckoutStaysInUse(t *testing.T) {
	c := newCheckout(t, "put .goal/worktrees/.gitignore '*'; git worktree add -q -b goal/g .goal/worktrees/g")
	tree := c.tree()
	if tree.Root != c.Main.Abs(".goal/worktrees/g") || originOf(tree).Name != "g" ||
		!slices.Equal(c.names(), []string{"g"}) {
		t.Errorf("got %s, %v and %v", tree.Root, originOf(tree), c.names())
	}
	_, err := c.remove("g", nil, time.Now())
	c.check(err)
	c.want(noTrace, "1")
}

func TestMakingIsMendedFromAnyPoint(t *testing.T) {
	for name, left := range map[string]string{
		"an empty directory": "mkdir -p $TREE",
		"a locked branch":    "mkdir -p $TREE .git/refs/heads/goal; : > .git/refs/heads/goal/g.lock",
		"half the files":     "git worktree add -q --lock -b goal/g $TREE; rm $TREE/a; : > .git/worktrees/g/index.lock",
		"no link yet":        "git worktree add -q --lock -b goal/g $TREE; rm $TREE/a $TREE/.git .git/worktrees/g/HEAD",
	} {
		t.Run(name, func(t *testing.T) {
			c := newCheckout(t, "mkdir -p .git/goal/worktrees; "+left)
			c.check(c.save("g", treeEntry{Dir: c.work + "/data/goal/worktrees/repo/g", Stage: treeMaking}))
			if c.dir("g") != "" {
				t.Error("it counts as made")
			}
			c.tree()
			c.want("ls .git/worktrees; cd $TREE; git status --porcelain --branch; cat a", "g\n## goal/g\na")
		})
	}
}

func TestRemovingIsMendedFromAnyPoint(t *testing.T) {
	const doom = "D=$(dirname $TREE)/.g.removing; mv $TREE $D; "
	const kept = doom + "mkdir $WORK/kept; mv $D/out $WORK/kept; "
	for name, left := range map[string]string{
		"nothing done":     "",
		"moved aside":      doom,
		"forgotten by git": kept + "rm -r .git/worktrees/g",
		"half deleted":     kept + "rm -r .git/worktrees/g $D/.git; git branch -qD goal/g",
	} {
		t.Run(name, func(t *testing.T) {
			c := newCheckout(t, "put .gitignore out; commit")
			tree := c.tree()
			c.check(c.save("g", treeEntry{
				Dir: tree.Root, Stage: treeRemoving, Tip: tree.Resolve("HEAD"),
				Keep: [][]byte{[]byte("out")}, KeptIn: c.work + "/kept",
			}))
			c.sh("echo result > $TREE/out; " + left)
			c.check(c.mendAll())
			c.want(noTrace+"; ls -A $(dirname $TREE); cat $WORK/kept/out", "1\nresult")
		})
	}
}

func TestWorkIsNeverRemoved(t *testing.T) {
	for name, work := range map[string]string{
		"uncommitted":  "echo 1 > new",
		"locked":       "git worktree lock .",
		"a repository": "git clone -q $WORK/repo sub; git add sub 2> /dev/null; git commit -qm Sub",
	} {
		t.Run(name, func(t *testing.T) {
			c := newCheckout(t, "")
			tree := c.tree()
			c.check(c.save("g", treeEntry{Dir: tree.Root, Stage: treeRemoving, Tip: tree.Resolve("HEAD")}))
			c.sh("cd $TREE; " + work)
			c.check(c.mendAll())
			if _, err := c.remove("g", nil, time.Now()); err == nil || c.dir("g") == "" {
				t.Errorf("got %v, and the work tree is in %q", err, c.dir("g"))
			}
		})
	}
}

func TestOnlyWhatCanBeMadeAgainIsDeletedAfterAWeek(t *testing.T) {
	c := newCheckout(t, "put .gitignore 'results/\\ndist/'; commit")
	c.tree()
	c.sh("cd $TREE; mkdir -p results/build dist; touch results/rows results/build/x results/x.o dist/x")
	for _, now := range []time.Time{time.Now(), time.Now().Add(keptFor + time.Hour)} {
		_, err := c.remove("g", nil, now)
		c.check(err)
		c.tree()
	}
	c.want("cd $TREE/../.ignored/*; find . | sort", ".\n./results\n./results/rows")
}
