package checkpoint_test

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"goal/core/checkpoint"
	"goal/core/git"
	"goal/core/git/gittest"
	"goal/core/rules"
	"goal/core/secret"
)

func TestMain(m *testing.M) {
	gittest.Isolate()
	os.Exit(m.Run())
}

const (
	project = `git init -q; git config user.name 'Test User'; git config user.email user@example.com
mkdir dir; for f in a b c d dir/x dir/y; do echo $f > $f; done; echo '*.log' > .gitignore
git add -A; git commit -qm Start
hook() { printf '#!/bin/sh\n%s\n' "$1" > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit; }
`
	// usersWork is one of each kind, and usersStatus how git lists it.
	usersWork = `echo staged > a; git add a; echo more >> a; chmod +x b; git mv c "it's"; rm d
echo new > new; echo intended > intended; git add -N intended; echo odd > "$(printf 'odd\377')"; echo kept > my.log
`
	usersStatus = `MM a| M b| D d| A intended|R  c -> it's|?? new|?? "odd\377"`
	// state is all that there is to know of the index and of the files that are not the agent's.
	state = `git status --porcelain=v2 -uall; git diff; cat new odd* my.log`
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// stored returns a baseline that has been through JSON, as after a crash.
func stored(t *testing.T, b *checkpoint.Baseline) (again *checkpoint.Baseline) {
	t.Helper()
	if err := json.Unmarshal(must(json.Marshal(b))(t), &again); err != nil {
		t.Fatal(err)
	}
	return again
}

func take(t *testing.T, s *gittest.Sandbox) (*git.Repo, *checkpoint.Baseline) {
	t.Helper()
	repo := must(git.Open(s.Dir))(t)
	return repo, stored(t, must(checkpoint.Take(repo, nil))(t))
}

// asAgent begins a script that runs as a turn does.
func asAgent(repo *git.Repo) string { return "export '" + repo.AgentsEnv() + "'\n" }

// turn runs the agent's script between a baseline and a scan.
func turn(t *testing.T, s *gittest.Sandbox, agent string) *checkpoint.Changes {
	t.Helper()
	repo, baseline := take(t, s)
	s.Sh(asAgent(repo) + agent)
	return must(baseline.Scan(repo, screen, nil))(t)
}

var screen = secret.Screen{Known: secret.InEnviron([]string{"API_KEY=hush-hush-1"})}

var request = checkpoint.Request{Message: checkpoint.Message{Subject: "Work", Name: "g", Step: rules.StepTurn}}

func TestWhatACheckpointTakes(t *testing.T) {
	const nested = "git init -q sub; git -C sub commit -q --allow-empty -m Sub\n"
	const submodule = nested + "git submodule -q add ./sub sub; git commit -qm Submodule; "
	for name, tc := range map[string]struct {
		user, agent string
		// commit is the checkpoint's changes, and status what git lists afterwards.
		commit, status, shared, leftOut string
	}{
		"file to directory": {agent: "rm a; mkdir a; echo 1 > a/z", commit: "D a|A a/z"},
		"directory to file": {agent: "rm -r dir; echo 1 > dir", commit: "A dir|D dir/x|D dir/y"},
		"directory to link": {agent: "mv dir to; ln -s to dir", commit: "A dir|D dir/x|D dir/y|A to/x|A to/y"},
		"link to directory": {
			user: "ln -s dir l; git add l; git commit -qm l", agent: "rm l; mkdir l; echo 1 > l/x", commit: "D l|A l/x",
		},
		"mode, link, rename":    {agent: "chmod +x a; rm b; ln -s nowhere b; git mv c e", commit: "M a|T b|D c|A e"},
		"added then deleted":    {agent: "echo 1 | tee e f > a; git add e; git add -N f; rm e f", commit: "M a"},
		"staged then changed":   {agent: "echo 1 > a; git add a; echo 2 > a; echo 3 > e; git add -N e", commit: "M a|A e"},
		"untracked and ignored": {agent: "git rm -q --cached a; echo /a >> .gitignore", commit: "M .gitignore|D a"},
		"ignored but forced":    {agent: "echo 1 > e.log; git add -f e.log", commit: "A e.log"},

		"beside the user":    {user: usersWork, agent: "echo 1 > e", commit: "A e", status: usersStatus},
		"agent stages all":   {user: usersWork, agent: "echo 1 > e; git add -A", commit: "A e", status: usersStatus},
		"agent unstages all": {user: usersWork, agent: "echo 1 > e; git reset -q", commit: "A e", status: usersStatus},
		"agent stashes and pops": {
			user: usersWork, agent: "git reset -q; git stash -qu; echo 1 > e; git stash pop -q", commit: "A e",
			status: usersStatus,
		},
		"same file": {
			user: "echo 1 | tee a > b", agent: "echo 2 >> a", commit: "M a", status: " M a| M b", shared: "a",
		},
		"same size and time": {
			user: "echo 1 > a; touch -r a ../then", agent: "echo 2 > a; touch -r ../then a", commit: "M a",
		},
		"agent commits the user's staged half": {
			user: "echo 1 > a; git add a; echo 2 >> a", agent: "git commit -qm Own; echo 1 > e", commit: "A e", status: "MM a",
		},

		"ignore rule dropped": {
			user: `echo 1 > "$(printf '\377.log')"`, agent: ": > .gitignore; git add -A; echo 1 > e.log",
			commit: "M .gitignore|A e.log", status: `?? "\377.log"`, leftOut: "\377.log",
		},
		"user's file ignored": {
			user: "echo 1 > mine", agent: "echo mine >> .gitignore; echo 2 >> mine", commit: "M .gitignore",
		},
		"secrets": {
			agent:  `echo 1 | tee .env > .env.example; printf -- '-----BEGIN PRIVATE KEY-----\n%064d\n' 0 > key; git add -A`,
			commit: "A .env.example", status: "?? .env|?? key", leftOut: ".env key",
		},
		"large": {
			agent: "dd if=/dev/null of=big bs=1048576 seek=51; echo 1 > e", commit: "A e", status: "?? big", leftOut: "big",
		},
		"agent's repository": {
			agent: nested + "echo 1 > e; git add -A", commit: "A e", status: "?? sub/", leftOut: "sub",
		},
		"user's repository": {user: nested, agent: "echo 1 > e; git add -A", commit: "A e", status: "?? sub/"},
		"agent's submodule": {agent: nested + "git submodule -q add ./sub sub", commit: "A .gitmodules|A sub"},
		"work in a submodule": {
			user: submodule, agent: "echo 1 > sub/new; git -C sub add new; echo 1 > e", commit: "A e", status: " M sub",
			leftOut: "sub",
		},
		"user's work in a submodule": {
			user: submodule + "echo 1 > sub/new; git -C sub add new", agent: "echo 1 > e", commit: "A e", status: " M sub",
		},
		"build in a submodule":  {user: submodule, agent: "echo 1 > sub/x.o; echo 1 > e", commit: "A e", status: " M sub"},
		"commit in a submodule": {user: submodule, agent: "git -C sub commit -q --allow-empty -m More", commit: "M sub"},
		"strict line ends": {
			user:  `git config core.autocrlf input; git config core.safecrlf true; printf '1\r\n' > mine`,
			agent: "echo 1 > e", commit: "A e", status: "?? mine",
		},
		"no commits yet": {
			user: "rm -rf .git .gitignore dir c d; git init -q; git add a", agent: "echo 1 > e", commit: "A e",
			status: "A  a|?? b",
		},
		"hook restages a file": {
			user: usersWork + "hook 'echo tidy > e; echo 1 > made; git add e made'", agent: "echo 1 > e",
			commit: "A e|A made", status: usersStatus,
		},
		"hook stages everything": {
			user: usersWork + "hook 'git add -A'", agent: "echo 1 | tee e > .env", commit: "A e",
			status: strings.Replace(usersStatus, "?? new", "?? .env|?? new", 1), leftOut: ".env",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := gittest.New(t)
			s.Sh(project + tc.user)
			c := turn(t, s, tc.agent)
			must(c.Commit(t.Context(), request))(t)
			s.Want(`git show --no-renames --name-status --format= | tr '\t\n' ' |'`, tc.commit+"|")
			s.Want(`printf .; git status --porcelain | paste -sd'|' -`, "."+tc.status)
			shared, leftOut := strings.Join(c.Shared, " "), strings.Join(
				append(slices.Sorted(maps.Keys(c.LeftOut)), c.Stranded...), " ")
			if shared != tc.shared || leftOut != tc.leftOut || len(c.Lost) > 0 {
				t.Errorf("shared %q, left out %q, lost %q; want %q, %q and none", shared, leftOut, c.Lost, tc.shared, tc.leftOut)
			}
			if shared != "" && c.Next() != nil {
				t.Error("the next turn would not look again at whose the files are")
			}
		})
	}
}

func TestLostWorkComesBack(t *testing.T) {
	for name, agent := range map[string]string{
		"reset and clean": "git reset -q --hard; git clean -qfd", "stash": "git reset -q; git stash -qu",
	} {
		t.Run(name, func(t *testing.T) {
			s := gittest.New(t)
			s.Sh(project + strings.Replace(usersWork, "git add -N intended", ":", 1) + "rm -r dir; echo file > dir")
			before := s.Sh(state + " dir")
			c := turn(t, s, agent+"; echo 1 > e")
			command := must(c.Recovery())(t)
			must(c.Commit(t.Context(), request))(t)
			s.Want("git show --name-only --format=", "e")
			s.Sh("git stash clear; git gc -q --prune=now\n" + command)
			s.Want(state+" dir", before)
		})
	}
}

func TestPutBack(t *testing.T) {
	for name, tc := range map[string]struct{ agent, path, saved string }{
		"edited":                   {"echo 1 > dir/x", "dir/x", "dir/x"},
		"committed":                {"echo 1 > dir/x; git commit -qm Own dir/x", "dir/x", "dir/x"},
		"the user's, committed":    {"echo 1 > a; git commit -qm Own a", "a", "a"},
		"intended":                 {"echo 1 > intended", "intended", "intended"},
		"now a directory":          {"rm dir/x; mkdir dir/x; echo 1 > dir/x/z", "dir/x", "dir/x/z"},
		"its directory now a file": {"rm -r dir; echo 1 > dir", "dir/x dir/y", "dir"},
		"its directory now a link": {"mv dir ../away; ln -s ../away dir", "dir/x dir/y", "dir"},
	} {
		t.Run(name, func(t *testing.T) {
			s := gittest.New(t)
			s.Sh(project + usersWork)
			before, tree := s.Sh(state), s.Sh("git rev-parse HEAD^{tree}")
			c := turn(t, s, tc.agent)
			ref := must(c.PutBack("protected", strings.Fields(tc.path)))(t)
			must(c.Commit(t.Context(), request))(t)
			s.Want("git ls-tree -r --name-only "+ref, tc.saved)
			s.Want("git rev-parse HEAD^{tree}", tree)
			s.Want(state, before)
		})
	}
}

func TestRefusedWorkKeepsTheIndexAndJoinsTheNextCheckpoint(t *testing.T) {
	s := gittest.New(t)
	s.Sh(project + "echo 1 > a; git add a; hook 'test -f ok'")
	c := turn(t, s, "echo 2 >> a; echo 1 | tee e > e.log; git add -f e.log")
	if _, err := c.Commit(t.Context(), request); !errors.As(err, new(*git.Refusal)) {
		t.Fatalf("got %v, want a refusal", err)
	}
	unfinished := must(c.Unfinished(false))(t)
	s.Want("git status --porcelain", "MM a\nA  e.log\n?? e")
	s.Sh("echo later >> a")
	repo := must(git.Open(s.Dir))(t)
	baseline := must(checkpoint.Take(repo, unfinished))(t)
	s.Sh(": > ok")
	must(must(baseline.Scan(repo, screen, nil))(t).Commit(t.Context(), request))(t)
	s.Want("git show --name-only --format=; git status --porcelain", "a\ne\ne.log\nok\nMM a")
	s.Want("git show HEAD:a :a; cat a", "a\n2\n1\n2\n1\n2\nlater")
}

func TestAHooksEditOfTheUsersFileIsNotTheNextTurns(t *testing.T) {
	s := gittest.New(t)
	s.Sh(project + "echo 1 > a; hook 'echo tidy >> a'")
	c := turn(t, s, "echo 1 > e")
	if must(c.Commit(t.Context(), request))(t); c.Next() != nil {
		t.Error("the baseline is carried on")
	}
}

func TestUnreadableFilesStopNothing(t *testing.T) {
	s := gittest.New(t)
	if os.Geteuid() == 0 {
		t.Skip("root reads everything")
	}
	s.Sh(project + "echo 1 > mine; chmod 0 mine")
	must(turn(t, s, "echo 1 | tee e > f; chmod 0 f").Commit(t.Context(), request))(t)
	s.Want("git show --name-only --format=", "e")
}
