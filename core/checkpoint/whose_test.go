package checkpoint_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"goal/core/checkpoint"
	"goal/core/git"
	"goal/core/git/gittest"
	"goal/plugins"
)

const (
	// history prints the lines that have been added since the tag start, and the messages.
	history = `git log -p --reverse --topo-order -m --first-parent --format='=%s' start.. | grep '^[=+]' | ` +
		`grep -v '^+++' | paste -sd' ' -`
	status = `printf .; git status --porcelain -uall | paste -sd'|' -`
)

// commit makes the checkpoint, and checks the history and the work tree that it leaves.
func commit(t *testing.T, s *gittest.Sandbox, c *checkpoint.Changes, wantHistory, wantStatus string) {
	t.Helper()
	if c.Derailed != "" {
		t.Fatal(c.Derailed)
	}
	must(c.Commit(t.Context(), request))(t)
	s.Want(history, wantHistory)
	s.Want(status, "."+wantStatus)
}

func TestHistoryHoldsOnlyTheTurnsChange(t *testing.T) {
	const big = "dd if=/dev/null of=big bs=1048576 seek=51 2>&1; "
	for name, tc := range map[string]struct{ user, agent, history, status, then, want string }{
		"shared file": {
			user: "echo staged >> a; git add a; echo mine >> a", agent: "echo agent >> a",
			history: "=Work +agent", status: "MM a", then: "git show :a", want: "a\nstaged\nagent",
		},
		"shared, and all staged": {
			user: "echo mine >> a; git add a", agent: "echo agent >> a; git reset -q", history: "=Work +agent", status: "M  a",
		},
		"shared under a hook": {
			user: "echo mine >> a; hook 'git add -A'", agent: "echo agent >> a", history: "=Work +agent", status: " M a",
		},
		"mount point": {agent: "touch .bashrc e; chmod 444 .bashrc", history: "=Work", status: "?? .bashrc"},
		"shared mode": {
			user: "echo mine >> a", agent: "chmod +x a", history: "=Work", status: " M a", then: "git diff --summary",
		},
		"shared binary": {
			user: `printf 'mine\0' > db`, agent: "echo agent | tee e >> db", history: "=Work +agent", status: "?? db",
		},
		"shared and large": {
			user: "yes mine | head -c 3000000 > a", agent: "echo agent | tee e >> a; git add -A", history: "=Work +agent",
			status: " M a",
		},
		"copied": {
			user: "echo my-own-rows > rows", agent: "cp rows copy; echo 1 > e", history: "=Work +1", status: "?? copy|?? rows",
		},
		"moved and changed": {
			user: "echo my-own-line >> a", agent: "mv a e; echo agent >> e", history: "=Work +a +agent", status: " M e",
		},

		"commits everything": {
			user: "echo mine | tee new >> a", agent: "echo agent | tee e >> a; git add -A; git commit -qm Own",
			history: "=Own +agent +agent =Work", status: " M a|?? new",
			then: "git show $(git for-each-ref --format='%(refname)' refs/goal/rewritten):new", want: "mine",
		},
		"commits only the user's": {user: "echo mine >> a; git add a", agent: "git commit -qm Own", status: "M  a"},
		"commits an ignored file": {
			user: "echo mine > my.log", agent: "echo 1 > e; git add -Af; git commit -qm Own", history: "=Own +1 =Work",
			then: "cat my.log", want: "mine",
		},
		"commits and untracks": {
			user:    "echo mine > new",
			agent:   "echo 1 > e; git add -A; git commit -qm One; git rm -q --cached new; git commit -qm Two",
			history: "=One +1 =Work", status: "?? new",
		},
		"commits on a side branch": {
			user: "echo mine > new",
			agent: "git switch -qc side; echo 1 > e; git add -A; git commit -qm Side; git switch -q main; " +
				"git merge -q --no-ff side -m Merge",
			history: "=Merge +1 =Work", status: "?? new", then: "git log --format=%s --full-history -- new",
		},
		"commits a large file": {
			agent: big + "echo 1 > e; git add -A; git commit -qm Own", history: "=Own +1 =Work", status: "?? big",
		},
		"commits a secret file": {
			agent: "echo 1 | tee e > .env; git add -A; git commit -qm Own", history: "=Own +1 =Work", status: "?? .env",
		},
		"commits a secret, and mends it": {
			agent:   "echo 1 > e; echo hush-hush-1 >> a; git add -A; git commit -qm One; echo mended > a; git commit -qam Two",
			history: "=One +1 =Two +mended =Work",
		},
		"secret in a message": {
			agent:   "echo 1 > a; git commit -qam 'Use hush-hush-1' --author 'A <a@example.com>'",
			history: "=Use [redacted API_KEY] +1 =Work", then: "git log -1 --format=%an HEAD~", want: "A",
		},
		"secret in a file": {agent: "echo hush-hush-1 >> a; echo 1 > e; git add -A", history: "=Work +1", status: " M a"},
		"secret from .env": {
			user: "echo TOKEN=made-up-12 > .env", agent: "cut -d= -f2 .env > conf; rm .env; echo 1 > e", history: "=Work +1",
			status: "?? conf",
		},
		"secret already there": {
			user: "echo hush-hush-1 > a; git commit -qam Old; git tag -f start", agent: "echo 1 >> a", history: "=Work +1",
		},

		"pops the stash": {
			user: "echo mine | tee new >> a; git stash -qu", agent: "git stash -q; git stash pop -q; echo agent >> a",
			history: "=Work +agent", status: " M a|?? new", then: "git stash list --format=%gd", want: "stash@{0}",
		},
		"applies and commits it": {
			user: "echo mine >> a; git stash -q", agent: "git stash apply -q; echo 1 > b; git commit -qam Own",
			history: "=Own +1 =Work", status: " M a",
		},
		"pops it onto a moved file": {
			user: "echo mine >> a; git stash -q", agent: "git mv a e; git stash pop -q", history: "=Work", status: " M e",
		},
		"clears the stash": {
			user:  "for n in 1 2; do echo $n > a; git stash push -qm $n; done",
			agent: "git stash clear; git gc -q --prune=now; echo 3 > a; git stash -q; echo 1 > e", history: "=Work +1",
			then: "git stash list --format=%gs; git stash pop -q; cat a", want: "On main: 2\nOn main: 1\n2",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := gittest.New(t)
			s.Sh(project + "git tag start\n" + tc.user)
			repo, baseline := take(t, s)
			s.Sh(asAgent(repo) + tc.agent)
			must(baseline.Scan(repo, screen, nil))(t)
			// The checks come between two scans.
			commit(t, s, must(baseline.Scan(repo, screen, nil))(t), tc.history, tc.status)
			s.Want(tc.then, tc.want)
		})
	}
}

func TestTheAgentsCommitsHoldNoProtectedChange(t *testing.T) {
	const weaken = "echo weak | cat - b > x; mv x b; echo 1 > e; git add -A; git commit -qm Own; "
	for name, tc := range map[string]struct{ agent, want string }{
		"edited":          {weaken, "b"},
		"and edited back": {weaken + "echo b > b; git commit -qam Back", "b"},
		"deleted":         {"git rm -q b; echo 1 > e; git add e; git commit -qm Own", "b"},
		"now a directory": {"rm b; mkdir b; echo weak > b/z; echo 1 > e; git add -A; git commit -qm Own", "b"},
		"on a side branch": {
			"git switch -qc side; " + weaken + "git switch -q main; git merge -q --no-ff side -m Merge", "b",
		},
		"merged":       {weaken + "git pull -q --no-rebase --no-edit", "b\ntheirs"},
		"rebased":      {weaken + "git pull -q --rebase", "b\ntheirs"},
		"after a pull": {"git pull -q; " + weaken, "b\ntheirs"},
	} {
		t.Run(name, func(t *testing.T) {
			s := gittest.New(t)
			s.Sh(project + gittest.Team)
			repo, baseline := take(t, s)
			s.Sh(asAgent(repo) + tc.agent)
			protect := []string{"/b"}
			c := must(baseline.Scan(repo, screen, protect))(t)
			s.Want("git log -p -m | grep -c weak || true; git show HEAD:e HEAD:b", "0\n1\n"+tc.want)
			if strayed := c.Strayed(git.Matcher(protect)); len(strayed) > 0 {
				must(c.PutBack("protected", strayed))(t)
			}
			must(c.Commit(t.Context(), request))(t)
			s.Want("git status --porcelain; cat b", tc.want)
		})
	}
}

func TestCommitsFromElsewhereAreNotTheTurns(t *testing.T) {
	const own = "echo 1 > a; git commit -qam Own; "
	for name, tc := range map[string]struct {
		init, user, during, code string
		commits                  int
	}{
		"pulled":         {during: "git pull -q --ff-only"},
		"reset to":       {during: "git fetch -q; git reset -q --hard origin/main"},
		"from a folder":  {during: "git pull -q ../mate main; git fetch -q"},
		"merged":         {during: own + "git pull -q --no-rebase --no-edit", code: "a"},
		"rebased onto":   {during: own + "git pull -q --rebase", code: "a", commits: 1},
		"changed after":  {during: "git pull -q; echo 1 >> b; git commit -qam Own", code: "b", commits: 1},
		"under own work": {user: "echo mine | cat - b > x; mv x b", during: "git pull -q --rebase --autostash"},
		"without reflogs": {
			user: "git config core.logAllRefUpdates false; rm -r .git/logs", during: "git pull -q;" + own, code: "a", commits: 1,
		},
		"in reftables": {
			init: "export GIT_DEFAULT_REF_FORMAT=reftable\n", during: "git pull -q;" + own, code: "a", commits: 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := gittest.New(t)
			if tc.init != "" {
				s.Needs(gittest.Reftable)
			}
			s.Sh(tc.init + project + gittest.Team + tc.user)
			c := turn(t, s, tc.during)
			if code := strings.Join(c.Code(), " "); code != tc.code || c.Commits != tc.commits || c.Derailed != "" {
				t.Errorf("the turn has %q and %d commits (%s); want %q and %d", code, c.Commits, c.Derailed, tc.code, tc.commits)
			}
			must(c.PutBack("protected", c.Code()))(t)
			must(c.Commit(t.Context(), request))(t)
			s.Want("git diff origin/main HEAD; git diff --cached", "")
		})
	}
}

func TestWhatTheUsersGitDoesDuringATurnStands(t *testing.T) {
	const rebase = "git pull -q --rebase --autostash"
	for name, tc := range map[string]struct {
		// steps are the agent's and the user's by turns.
		steps                   []string
		code, history, derailed string
	}{
		"commit": {
			steps: []string{"echo 1 > e", "echo mine >> a; git commit -qm Mine a"},
			code:  "e", history: "=Ahead +ahead =Mine +mine",
		},
		"commit between the agent's": {
			steps: []string{
				"echo 1 >> a; git commit -qam Same", "echo mine >> a; git commit -qam Same", "echo 2 >> c; git commit -qam Own",
			},
			code: "a c", history: "=Ahead +ahead =Same +1 =Same +mine =Own +2 =Work",
		},
		"rebase": {steps: []string{"echo 1 >> c", rebase}, code: "c", history: "=Theirs +theirs +theirs =Ahead +ahead"},
		"rebase of the agent's commits": {
			steps: []string{"echo 1 >> d; git commit -qam Own", rebase, "echo 2 >> b; git commit -qam More"},
			code:  "b d", history: "=Theirs +theirs +theirs =Ahead +ahead =Own +1 =More +2 =Work",
		},
		"amend": {
			steps: []string{"echo 1 > e", "echo mine >> d; git commit -q --amend -m Mine d"},
			code:  "e", history: "=Mine +ahead +mine",
		},
		"reset":                          {steps: []string{"", "git reset -q HEAD~"}, derailed: "rewritten"},
		"rebase after the agent's amend": {steps: []string{"git commit -q --amend -m Own", rebase}, derailed: "rewritten"},
		"the agent's rebase":             {steps: []string{rebase}, derailed: "rewritten"},
	} {
		t.Run(name, func(t *testing.T) {
			s := gittest.New(t)
			s.Sh(project + gittest.Team + "git tag start; echo ahead >> d; git commit -qam Ahead")
			repo, baseline := take(t, s)
			for i, step := range tc.steps {
				s.Sh([]string{asAgent(repo), ""}[i%2] + step)
			}
			c := must(baseline.Scan(repo, screen, nil))(t)
			if tc.derailed != "" {
				if !strings.Contains(c.Derailed, tc.derailed) {
					t.Errorf("derailed by %q, want %q", c.Derailed, tc.derailed)
				}
				return
			}
			if code := strings.Join(c.Code(), " "); code != tc.code {
				t.Errorf("the turn changed %q, want %q", code, tc.code)
			}
			must(c.PutBack("protected", c.Code()))(t)
			commit(t, s, c, tc.history, "")
			s.Want("git grep -h '^[12]$' || true; git grep -c ahead", "d:1")
		})
	}
}

func TestTheUsersStashStandsThoughTheAgentWasBusy(t *testing.T) {
	s := gittest.New(t)
	s.Sh(project)
	repo, baseline := take(t, s)
	s.Sh("echo mine > a; git stash push -qm Mine\n" + asAgent(repo) + "echo 1 > b; git stash push -qm Own")
	must(baseline.Scan(repo, screen, nil))(t)
	s.Want("git stash list --format=%gs", "On main: Mine")
}

func TestARebaseLeavesTheTurnsChangesItsOwn(t *testing.T) {
	s := gittest.New(t)
	s.Sh(project + gittest.Team + "git tag start; echo ahead >> d; git commit -qam Ahead; git fetch -q")
	repo, baseline := take(t, s)
	for i, script := range []string{
		"echo agent | cat - b > x; mv x b", "! git rebase -q --autostash --exec false origin/main", "git rebase --continue",
	} {
		s.Sh(script)
		if err := baseline.Look(repo, i > 0); err != nil {
			t.Fatal(err)
		}
	}
	commit(t, s, must(baseline.Scan(repo, screen, nil))(t), "=Theirs +theirs +theirs =Ahead +ahead =Work +agent", "")
}

func TestTheUsersVersionOutlastsGitsCollection(t *testing.T) {
	s := gittest.New(t)
	s.Sh(project + "git tag start")
	repo, baseline := take(t, s)
	for i, script := range []string{"echo agent >> a", "echo mine >> a", "git gc -q --prune=now"} {
		s.Sh(script)
		if err := baseline.Look(repo, i == 1); err != nil {
			t.Fatal(err)
		}
	}
	commit(t, s, must(baseline.Scan(repo, screen, nil))(t), "=Work +agent", " M a")
}

func TestWhatHasBeenPushedIsNotRewritten(t *testing.T) {
	s := gittest.New(t)
	s.Sh(project + gittest.Team + "git pull -q; git tag start; echo mine >> a")
	commit(t, s, turn(t, s, "git commit -qam Mine; git push -q; echo 1 > e"), "=Mine +mine =Work +1", "")
	if c := turn(t, s, "echo hush-hush-1 > a; git commit -qam Own; git push -q"); !strings.Contains(c.Derailed, "secret") {
		t.Errorf("a pushed secret led to %q", c.Derailed)
	}
}

func TestEveryCommitOfAFirstPushIsScreened(t *testing.T) {
	s := gittest.New(t)
	s.Sh(project + `echo hush-hush-1 > a; git commit -qam Old
{ printf 'reset refs/heads/main\nfrom %s\n' $(git rev-parse HEAD)
printf 'commit refs/heads/main\ncommitter A <a@example.com> %s +0000\ndata 0\n' $(seq 501); } |
git fast-import --quiet`)
	leak := must(checkpoint.FirstLeak(must(git.Open(s.Dir))(t), screen, "", s.Sh("git rev-parse HEAD")))(t)
	if leak == nil || leak.Path != "a" {
		t.Errorf("found %v", leak)
	}
}

func TestWhatAppearsAfterACrashIsTheUsers(t *testing.T) {
	for name, tc := range map[string]struct{ later, history, status string }{
		"moved in":           {"mv ../old/rows .", "=Work +1", "?? rows"},
		"directory moved in": {"mv ../old .", "=Work +1", "?? old/rows"},
		"deleted":            {"rm dir/x", "=Work +1", " D dir/x"},
		"the turn's, edited": {"echo mine >> e", "=Work +1", " M e"},
		"stashed":            {"echo mine > a; git stash -q; git stash list > list", "=Work +1", "?? list"},
	} {
		t.Run(name, func(t *testing.T) {
			s := gittest.New(t)
			s.Sh(project + "git tag start; mkdir ../old; echo mine > ../old/rows; touch -t 200101010000 ../old/rows ../old")
			repo, baseline := take(t, s)
			s.Sh("echo 1 > e")
			if err := baseline.Look(repo, false); err != nil {
				t.Fatal(err)
			}
			end := crash()
			s.Sh(tc.later)
			c := must(stored(t, must(stored(t, baseline).Until(repo, end))(t)).Scan(repo, screen, nil))(t)
			commit(t, s, c, tc.history, tc.status)
			s.Want("git stash list", s.Sh("cat list || true"))
		})
	}
}

func TestWhatTheLastMomentsMayHaveRemovedIsNotForgotten(t *testing.T) {
	s := gittest.New(t)
	s.Sh(project + "git tag start; echo old > b; git stash -q; echo my-own-line >> a; echo mine | tee new > my.log")
	repo, baseline := take(t, s)
	s.Sh("git stash clear; rm new my.log; git mv a e")
	end := crash()
	s.Sh("echo later > later; git stash push -qu later")
	c := must(must(baseline.Until(repo, end))(t).Scan(repo, screen, nil))(t)
	wiped, _, err := c.SaveWiped()
	if err != nil || !slices.Contains(wiped, "new") || len(c.Replaced) != 1 || len(c.Restored) > 0 {
		t.Errorf("wiped %q, replaced %q, restored %q: %v", wiped, c.Replaced, c.Restored, err)
	}
	must(c.Commit(t.Context(), request))(t)
	s.Want("git stash list --format=%gd; git show HEAD:e", "stash@{0}\nstash@{1}\na")
}

// crash returns a time that the file system can tell from what follows.
func crash() time.Time {
	defer time.Sleep(20 * time.Millisecond)
	return time.Now()
}

func TestABaselineOfTheFirstFormatOpens(t *testing.T) {
	s := gittest.New(t)
	s.Sh(
		project + "git tag start; echo mine > new; echo mine > my.log; touch -t 200101010000 my.log; echo 1 > a; " +
			"git stash -q",
	)
	file := must(os.Stat(s.Dir + "/new"))(t)
	var baseline checkpoint.Baseline
	if err := json.Unmarshal(fmt.Appendf(
		nil,
		`{"head":{"commit":%q,"branch":"main"},"at":%q,"ignored":{"\"my.log\"":true},
		"work":{"\"new\"":{"content":{"mode":"100644","id":%q},"stamp":{"size":5,"modified":%d,"mode":%d}}}}`,
		s.Sh("git rev-parse HEAD"),
		time.Now().Format(time.RFC3339Nano),
		s.Sh("git hash-object -w new"),
		file.ModTime().UnixNano(),
		file.Mode(),
	), &baseline); err != nil {
		t.Fatal(err)
	}
	s.Sh("echo 1 > e; git add -Af")
	repo := must(git.Open(s.Dir))(t)
	commit(t, s, must(must(baseline.Until(repo, crash()))(t).Scan(repo, screen, nil))(t), "=Work +1", "?? new")
	s.Want("git stash list --format=%gd", "stash@{0}")
}

func TestTheWatchTellsWhoSavedAFile(t *testing.T) {
	s := gittest.New(t)
	s.Sh(project + "git tag start; echo old > my.log")
	repo, baseline := take(t, s)
	looked := make(chan bool, 100)
	watch := baseline.Watch(repo, func() { looked <- true })
	s.Sh("echo agent >> a; echo doubt > c")
	watch.Idle()
	<-looked
	s.Sh("echo mine | tee new my.log >> a")
	<-looked
	watch.Busy()
	s.Sh("echo more >> a; git checkout -q c")
	watch.Idle()
	<-looked
	s.Sh("echo mine >> b")
	time.Sleep(plugins.BusyLag + 50*time.Millisecond)
	watch.Stop()
	c := must(baseline.Scan(repo, screen, nil))(t)
	wiped, ref, err := c.SaveWiped()
	if err != nil || !slices.Equal(wiped, []string{"c"}) || len(c.Replaced) > 0 {
		t.Fatalf("wiped %q, replaced %q: %v", wiped, c.Replaced, err)
	}
	s.Want("git show "+ref+":c", "doubt")
	commit(t, s, c, "=Work +agent +more", " M a| M b|?? new")
}
