//go:build unix

package check

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"goal/core/git"
	"goal/core/git/gittest"
	"goal/core/proc"
	"goal/core/rules"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == proc.GuardCommand {
		os.Exit(proc.Guard(os.Args[2:]))
	}
	gittest.Isolate()
	m.Run()
}

// put is a shell function that writes a line to a file in any folder.
const put = `put() { mkdir -p "$(dirname "$1")"; printf '%b\n' "${2:-x}" > "$1"; }; `

// project commits what a script makes.
func project(t *testing.T, script string) (*gittest.Sandbox, *git.Repo) {
	t.Helper()
	s := gittest.New(t)
	s.Sh(put + "git init -q; " + script + "; git add -A; git commit -qm start")
	repo, err := git.Open(s.Dir)
	must(t, err)
	return s, repo
}

func want(t *testing.T, got []string, want string) {
	t.Helper()
	if strings.Join(got, " ") != want {
		t.Errorf("got  %s\nwant %s", strings.Join(got, " "), want)
	}
}

func TestCopyHasTheCommitAndWhatServesIt(t *testing.T) {
	s, repo := project(t, `put .gitignore 'lib/\nbuild/\nnode_modules/\n.env\ndata/\nenv/\n*.pyc\n*.out'
		put edited committed; put gone; put packages/own/index committed
		put .env; put data/old; put node_modules/old/index; put moved/file`)
	s.Sh(put + "put edited later; rm gone; put notes; put venv/pyvenv.cfg; put packages/own/index later; sleep 0.05")
	worked := rules.Shifts{{From: time.Now().Add(-20 * time.Millisecond)}}
	s.Sh(put + `put src/lib/util; put src/build/rules; put data/new; put a.pyc; put build/app; put env/pyvenv.cfg
		cp -rp moved lib; mkdir node_modules/@us; ln -s ../../packages/own node_modules/@us/own`)
	worked[0].To = time.Now()
	s.Sh("sleep 0.02; touch cover.out")
	extras, err := FindExtras(repo, worked, nil)
	must(t, err)
	want(t, extras.Users, "edited gone notes packages/own/index")
	want(t, extras.Agents, "data/new lib src/build/rules src/lib/util")
	want(t, extras.Products.Written(), "build/app env/pyvenv.cfg")

	alone, err := NewCopy(repo, Layout{Commit: repo.Resolve("HEAD"), Extras: extras})
	must(t, err)
	s.Want("cd "+alone.Root+"; cat edited node_modules/@us/own/index; git status --short -uno", "committed\ncommitted")
	s.Want("cd "+alone.Root+"; ls .env gone data/* build/* *env/* node_modules/old/* | xargs",
		".env build/app data/old env/pyvenv.cfg gone node_modules/old/index venv/pyvenv.cfg")
	s.Sh("cd " + alone.Root + "; test ! -e src/lib/util; test ! -e notes")
	s.Sh("rm -rf " + alone.Root + "/node_modules/*")
	alone.Remove()
	s.Sh("test -f node_modules/old/index && test ! -e " + alone.Root)

	whole, err := NewCopy(repo, Layout{Commit: repo.Resolve("HEAD"), Extras: extras, With: extras.Doubtful()})
	must(t, err)
	defer whole.Remove()
	s.Want("cd "+whole.Root+"; test ! -e gone; cat edited src/lib/util data/new", "later\nx\nx")
}

func TestCopyOfAShallowCloneWithASubmodule(t *testing.T) {
	s, _ := project(t, `git init -q "$WORK/sub"; (cd "$WORK/sub"; put inner; git add .; git commit -qm sub)
		git -c protocol.file.allow=always submodule -q add "$WORK/sub" sub; git commit -qm first; put outer`)
	s.Sh(`git -c protocol.file.allow=always clone -q --depth 1 --recurse-submodules "file://$PWD" "$WORK/shallow"`)
	repo, err := git.Open(s.Work + "/shallow")
	must(t, err)
	alone, err := NewCopy(repo, Layout{Commit: repo.Resolve("HEAD")})
	must(t, err)
	defer alone.Remove()
	s.Want("cd "+alone.Root+"; cat outer sub/inner; git status --short", "x\nx")
}

func TestBlame(t *testing.T) {
	t.Parallel()
	files := strings.Fields("a b c d e f g helper.sh")
	for _, c := range []struct {
		needs, output, want string
		runs                int
	}{
		{"helper.sh", "helper.sh: !", "helper.sh", 1},
		{"f", "", "f", 6},
		{"a g", "", "a b c d e f g helper.sh", 3},
		{"other", "", "", 1},
	} {
		runs := 0
		got, err := Blame(files, c.output, func(with []string) (bool, error) {
			runs++
			lacks := func(file string) bool { return !slices.Contains(with, file) }
			return !slices.ContainsFunc(strings.Fields(c.needs), lacks), nil
		})
		must(t, err)
		if want(t, got, c.want); runs > c.runs {
			t.Errorf("%s took %d runs", c.needs, runs)
		}
	}
}

func TestRedefined(t *testing.T) {
	s, repo := project(
		t,
		`for f in a_test.go a.go app.sh README.md ci/gate Makefile justfile tests/x.py web/b.spec.ts; do put $f; done
		put ci/gate 'make all; sh app.sh'
		put package.json '{"scripts": {"test": "jest"}}'; put web/package.json '{"scripts": {"test": "jest"}}'
		put pyproject.toml '[project]\nname = "a"\n[tool.pytest.ini_options]\naddopts = ""'
		put lib.rs 'old code\n#[cfg(test)]\nmod tests {\nold test\n}'; cp lib.rs same.rs`,
	)
	base := repo.Resolve("HEAD")
	s.Sh(
		put + `for f in a_test.go a.go app.sh README.md ci/gate Makefile justfile new_test.go conftest.py; do put $f y; done
		rm tests/x.py; chmod +x web/b.spec.ts; put main_test.go 'func TestMain(m *testing.M) {}'
		put package.json '{"scripts": {"test": "true"}}'
		put web/package.json '{"scripts": {"test": "jest"}, "dependencies": {"a": "1"}}'
		put pyproject.toml '[project]\nname = "b"\n[tool.pytest.ini_options]\naddopts = ""'
		put lib.rs 'new code'; put same.rs 'new code\n#[cfg(test)]\nmod tests {\nold test\n}'
		git add -A; git commit -qm work`,
	)
	changes, err := repo.Changes(base, "HEAD")
	must(t, err)
	r, err := Redefined(repo, base, "ci", []string{"grep -q x ../README.md && CI=1 bash -e gate"}, changes)
	must(t, err)
	want(t, r.Paths(), "Makefile a_test.go ci/gate conftest.py lib.rs main_test.go package.json tests/x.py")
	want(t, r.NewTests, "new_test.go")
	want(t, strings.Fields(string(repo.Content(r.Old["lib.rs"]))), "new code #[cfg(test)] mod tests { old test }")
}

func TestShareIsFair(t *testing.T) {
	s, repo := project(t, `put z/slug_test.go 'assert'; seq 99 > moved; put link; put .gitattributes '*_test.go -diff'`)
	base := repo.Resolve("HEAD")
	s.Sh(put + `seq 90000 > a.lock; seq 9000 > big; seq 2 9000 > bigger; put small 'a small change'; printf 'a\0b' > image
		put z/slug_test.go skipped; mv moved 'new name'; rm link; ln -s big link; git add -A; git commit -qm work`)
	const limit = 8000
	patches, err := repo.FileDiffs(git.Range{From: base, To: "HEAD", Except: ".goal"}, limit)
	must(t, err)
	got := Share(patches, nil, limit)
	want(t, strings.Split(strings.TrimSpace(got.Files), "\n"), "M z/slug_test.go (+1 -1) "+
		"A big (+9000 -0), not shown in full A bigger (+8999 -0), not shown in full A image (binary) T link (+1 -1) "+
		"R moved -> new name (+0 -0) A small (+1 -0) A a.lock (+90000 -0), not shown in full")
	for _, shown := range []string{"+skipped", "+a small change", "b/bigger"} {
		if !strings.Contains(got.Diff, shown) || !got.Cut || len(got.Diff) > limit+200 {
			t.Errorf("%q is not in these %d bytes:\n%s", shown, len(got.Diff), got.Diff)
		}
	}
}
