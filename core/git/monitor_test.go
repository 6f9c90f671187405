//go:build unix

package git_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/go-git/go-git/v5/plumbing/format/index"

	"goal/core/git"
	"goal/core/git/gittest"
)

// large makes a repository with an index of many entries, of which few are on disk, in a folder with an odd name.
func large(t *testing.T) (*gittest.Sandbox, *git.Repo) {
	t.Helper()
	s := gittest.New(t)
	s.Needs(gittest.HasMonitor)
	s.Sh(`git init -q "it's [a]=*"`)
	s.Dir = filepath.Join(s.Dir, "it's [a]=*")
	s.Sh(`for f in a b "it's"; do echo old > "$f"; done; git add -A; ln "it's" "$WORK/link"
seq 5000 | sed "s|^|100644 $(git rev-parse :a)	far/|" | git update-index --index-info
git ls-files far | git update-index --skip-worktree --stdin; git commit -qm Start`)
	repo, err := git.Open(s.Dir)
	if err != nil {
		t.Fatal(err)
	}
	return s, repo
}

// monitored starts the monitor, and commits, after which git believes it.
func monitored(t *testing.T, s *gittest.Sandbox, repo *git.Repo) (*git.Monitor, *exec.Cmd) {
	t.Helper()
	monitor := repo.Monitor()
	if err := os.MkdirAll(filepath.Join(repo.Dir, "goal"), 0o700); err != nil || monitor == nil {
		t.Fatal("no monitor", err)
	}
	repo.Prepare = func(cmd *exec.Cmd) { cmd.Env = append(cmd.Env, "HOME="+s.Work) } // A monitor needs one.
	daemon := monitor.Command()
	daemon.Env = s.Env
	if err := daemon.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = daemon.Process.Kill()
		_ = daemon.Wait()
		monitor.Clear()
	})
	for start := time.Now(); !monitor.Begin(); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatal("the monitor does not answer")
		}
	}
	commitPaths(t, repo)
	return monitor, daemon
}

func commitPaths(t *testing.T, repo *git.Repo, paths ...string) {
	t.Helper()
	if err := repo.Commit(t.Context(), git.Draft{Message: "Work", Paths: paths}); err != nil {
		t.Fatal(err)
	}
}

func wantListed(t *testing.T, scan func() (git.Status, error), want ...string) {
	t.Helper()
	status, err := scan()
	var got []string
	for _, entry := range status.Entries {
		got = append(got, entry.Path)
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}

func TestOnlyAGlanceBelievesTheMonitor(t *testing.T) {
	s, repo := large(t)
	monitored(t, s, repo)
	s.Sh(`echo unseen >> "$WORK/link"; echo seen | tee a b > new`)
	wantListed(t, repo.Glance, "a", "b", "new")
	wantListed(t, repo.StatusWithIgnored, "a", "b", "it's", "new")

	// Staging one file hides no other's change, and keeps what is known of the rest.
	if err := repo.Stage([]string{"new"}); err != nil {
		t.Fatal(err)
	}
	wantListed(t, repo.Glance, "a", "b", "new")
	commitPaths(t, repo, "a", "it's")
	s.Want(`git show "HEAD:it's"; git status --short`, "old\nunseen\n M b")
}

func TestACommitAfterAGlanceTakesExactlyItsPaths(t *testing.T) {
	for name, c := range map[string]struct {
		change string
		paths  []string
		want   string
	}{
		"an edit":           {change: "echo new | tee a > b", paths: []string{"a"}, want: "M\ta\n M b"},
		"a deletion":        {change: "rm a; echo new > b", paths: []string{"a", "b"}, want: "D\ta\nM\tb"},
		"a new file":        {change: "echo new | tee a > c", paths: []string{"a", "c"}, want: "M\ta\nA\tc"},
		"a folder in place": {change: "rm a; mkdir a; touch a/c", paths: []string{"a", "a/c"}, want: "D\ta\nA\ta/c"},
		"a name like a glob": {
			change: "touch '*'; git add '*'; git commit -qm Star; echo new | tee a > '*'",
			paths:  []string{"*"}, want: "M\t*\n M a",
		},
		"strict line ends": {
			change: `git config core.autocrlf input; git config core.safecrlf true; printf '1\r\n' > a`,
			paths:  []string{"a"}, want: "M\ta",
		},
		"outside a sparse cone": {
			change: "git sparse-checkout set --no-cone /b; echo new > a",
			paths:  []string{"a"}, want: "M\ta",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, repo := large(t)
			monitored(t, s, repo)
			s.Sh(c.change)
			if err := repo.Commit(t.Context(), git.Draft{Message: "Work", Paths: c.paths, Glanced: true}); err != nil {
				t.Fatal(err)
			}
			s.Want("git show --format= --name-status --no-renames; git status --short", c.want)
		})
	}
}

func TestAGlanceAfterTheMonitorsQueueHasOverflowed(t *testing.T) {
	s, repo := large(t)
	s.Needs(`test "$(uname)" != Linux || test "$(cat /proc/sys/fs/inotify/max_queued_events)" -le 100000`)
	_, daemon := monitored(t, s, repo)
	_ = daemon.Process.Signal(syscall.SIGSTOP)
	s.Sh(`exec 3> x 4> y; i=$(cat /proc/sys/fs/inotify/max_queued_events || echo 0)
while [ $i -gt -2 ]; do echo >&3; echo >&4; i=$((i - 2)); done; rm x y; echo dropped > b`)
	_ = daemon.Process.Signal(syscall.SIGCONT)
	wantListed(t, repo.Glance, "b")
}

func TestAGlanceAfterTheMonitorHasDied(t *testing.T) {
	s, repo := large(t)
	monitor, daemon := monitored(t, s, repo)
	_ = daemon.Process.Kill()
	_ = daemon.Wait()
	s.Sh("echo dropped > b")
	wantListed(t, repo.Glance, "b")
	monitor.Clear()
	s.Want("git fsmonitor--daemon status > /dev/null || echo $?", "1")
}

func TestTheMonitorLeavesOtherToolsAlone(t *testing.T) {
	s, repo := large(t)
	settings := s.Sh("cat .git/config")
	monitor, _ := monitored(t, s, repo)
	s.Env = append(s.Env, "GIT_CONFIG_PARAMETERS="+monitor.Parameters())
	s.Want("git config core.fsmonitor", "true")
	s.Want(`git init -q inner; git worktree add -q --no-checkout ../other
git -C inner config core.fsmonitor || git -C ../other config core.fsmonitor || echo neither`, "neither")

	file, err := os.ReadFile(repo.IndexFile())
	if err != nil {
		t.Fatal(err)
	}
	if err := index.NewDecoder(bytes.NewReader(file)).Decode(&index.Index{}); err != nil {
		t.Errorf("go-git cannot read the index: %v", err)
	}
	s.Want("grep -ao -e FSMN -e UNTR .git/index | sort", "FSMN\nUNTR")
	monitor.Clear()
	s.Want("grep -c -e FSMN -e UNTR .git/index || :; ls .git .git/goal | grep monitor || :", "0")
	s.Want("git config core.fsmonitor || cat .git/config", settings)
}

func TestTheMonitorLeavesTheUsersUntrackedCache(t *testing.T) {
	s, repo := large(t)
	s.Sh("git update-index --untracked-cache")
	monitor, _ := monitored(t, s, repo)
	monitor.Clear()
	s.Want("grep -c UNTR .git/index", "1")
}

func TestWhereThereIsNoMonitor(t *testing.T) {
	for name, setup := range map[string]string{
		"few files":      "git rm -rq --cached --sparse far",
		"turned off":     "git config core.fsmonitor false",
		"the user's own": "git config core.fsmonitor .git/hooks/query-watchman",
	} {
		t.Run(name, func(t *testing.T) {
			s, repo := large(t)
			s.Sh(setup)
			if repo.Monitor() != nil {
				t.Error("there is one")
			}
		})
	}
}
