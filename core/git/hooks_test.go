package git_test

import (
	"cmp"
	"errors"
	"testing"

	"goal/core/git"
	"goal/core/git/gittest"
)

const (
	hooked = `git init -q; mkdir .goal; for f in a b .goal/old; do echo 1 > $f; done; git add -A; git commit -qm Start
hook() { printf '#!/bin/sh\n%s\n' "$2" > .git/hooks/$1; chmod +x .git/hooks/$1; }
`
	// fixer takes the spaces off the ends of lines, and fails if there were any.
	fixer = `hook pre-commit 'echo run >> ../runs; rc=0; for f in $(git diff --cached --name-only --diff-filter=d); do
if grep -q " $" $f; then tr -d " " < $f > ../f; cat ../f > $f; rc=1; fi; done; exit $rc'
`
)

func prepare(t *testing.T, script string) (*gittest.Sandbox, *git.Repo) {
	t.Helper()
	s := gittest.New(t)
	s.Sh(hooked + script)
	repo, err := git.Open(s.Dir)
	if err != nil {
		t.Fatal(err)
	}
	return s, repo
}

func TestPreCommitHooks(t *testing.T) {
	for name, tc := range map[string]struct {
		script string
		paths  []string
		// refusal is the hook's words, and want what check prints.
		refusal, check, want string
	}{
		"one that mends is asked again": {
			script: fixer + "echo '2 ' > a; echo 'mine ' > b", paths: []string{"a"},
			check: "git show HEAD:a HEAD:b; git status --porcelain; cat ../runs", want: "2\n1\n M b\nrun\nrun",
		},
		"one that mends another file is asked again": {
			script: "echo 2 > a; hook pre-commit 'cmp -s a b || { cp a b; exit 1; }'", paths: []string{"a"},
			check: "git show HEAD:b; git status --porcelain", want: "2",
		},
		"one that only refuses is asked once": {
			script: "echo 2 > a; hook pre-commit 'echo run >> ../runs; echo no; exit 1'", paths: []string{"a"},
			refusal: "no", check: "git status --porcelain; cat ../runs", want: "M a\nrun",
		},
		"one that never settles is given up": {
			script: "echo 2 > a; hook pre-commit 'echo x >> a; echo no; exit 1'", paths: []string{"a"},
			refusal: "no", check: "git diff --cached --quiet; grep -c x a", want: "3",
		},
		"own files are committed unseen": {
			script: "echo 2 | tee a .goal/old > .goal/new; hook pre-commit 'git diff --name-only HEAD > ../seen'",
			paths:  []string{"a", ".goal/old", ".goal/new"},
			check:  "cat ../seen; git show --name-only --format=; git status --porcelain", want: "a\n.goal/new\n.goal/old\na",
		},
		"own files outlast a hook that stashes": {
			script: "echo 2 > .goal/old; hook pre-commit 'git checkout -q -- .'", paths: []string{".goal/old"},
			check: "cat .goal/old; git show HEAD:.goal/old", want: "2\n2",
		},
		"an own file is deleted unseen": {
			script: "rm .goal/old; hook pre-commit 'git diff --quiet HEAD'", paths: []string{".goal/old"},
			check: "git ls-tree -r --name-only HEAD", want: "a\nb",
		},
		"the other hooks run once, in order": {
			script: `echo 2 > a; hook pre-commit true; hook post-commit 'git log -1 --format=%s >> ../seen'
hook prepare-commit-msg 'echo Prepared > $1'; hook commit-msg 'grep -q Prepared $1 && echo Checked > $1'`,
			paths: []string{"a"}, check: "cat ../seen", want: "Checked",
		},
		"commit-msg still refuses": {
			script: "echo 2 > a; hook pre-commit true; hook commit-msg 'echo never; exit 1'", paths: []string{"a"},
			refusal: "never", check: "git log --format=%s", want: "Start",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, repo := prepare(t, tc.script)
			err := repo.Commit(t.Context(), git.Draft{Message: "Work\n", Paths: tc.paths})
			if got := refusalIn(t, err); got != tc.refusal {
				t.Errorf("refusal: got %q, want %q", got, tc.refusal)
			}
			s.Want(tc.check, tc.want)
		})
	}
}

func refusalIn(t *testing.T, err error) string {
	t.Helper()
	var refusal *git.Refusal
	if errors.As(err, &refusal) {
		return refusal.Output
	}
	if err != nil {
		t.Fatal(err)
	}
	return ""
}

func TestSubjectsFollowTheHook(t *testing.T) {
	const own = "chore(goal): finish x\n"
	for name, tc := range map[string]struct{ rule, branch, earlier, message, want string }{
		"key of the branch":    {`^[A-Z]+-[0-9]+`, "ABC-12-login", "", own, "ABC-12: finish x"},
		"key of the objective": {`^\[[A-Z]+-[0-9]+\] `, "", "", own + "\nMend ABC-12\n", "[ABC-12] finish x"},
		"key accepted last":    {`^[A-Z]+-[0-9]+ [A-Z]`, "", "ABC-7 Add a", own + "\nUse UTF-8\n", "ABC-7 Finish x"},
		"this work's key":      {`^[A-Z]+-[0-9]+ - `, "me/abc-12-x", "ABC-7 - add a", own, "ABC-12 - finish x"},
		"key at the end":       {`: .* \(#[0-9]+\)$`, "", "feat(ui): add a (#5)", own, "chore(ui): finish x (#5)"},
		"listed scopes":        {`^[a-z]+\((api|ui)\): `, "", "fix(api): add a", own, "chore(api): finish x"},
		"listed types":         {`^(feat|fix): `, "", "fix: add a", own, "fix: finish x"},
		"emoji":                {`^:[a-z]+: `, "", ":wrench: Add a", own, ":wrench: Finish x"},
		"plain sentence":       {`^[A-Z][^:]*$`, "", "", own, "Finish x"},
		"the agent's words":    {`^ABC-[0-9]+: `, "ABC-12", "", "Add b\n", "ABC-12: add b"},
	} {
		t.Run(name, func(t *testing.T) {
			script := `hook commit-msg 'head -1 "$1" | LC_ALL=C grep -Eqf ../rule'; printf '%s\n' '` + tc.rule + "' > ../rule"
			if tc.branch != "" {
				script += "; git switch -qc " + tc.branch
			}
			if tc.earlier != "" {
				script += "; git commit -q --allow-empty -m '" + tc.earlier + "'"
			}
			s, repo := prepare(t, script)
			if err := repo.Commit(t.Context(), git.Draft{Message: tc.message, Fallback: own}); err != nil {
				t.Fatal(err)
			}
			s.Want("git log -1 --format=%s", tc.want)
		})
	}
}

func TestWhichRefusalsAreObstacles(t *testing.T) {
	const signed = "grep -q ^Signed-off-by: $1"
	for name, tc := range map[string]struct {
		hooks string
		cause git.Cause
		name  string
	}{
		"none":         {hooks: "hook pre-commit 'git diff --cached --quiet'"},
		"failing test": {hooks: "hook pre-commit 'echo test fails on main; test -f ok'"},
		"failing exit": {hooks: "hook pre-commit 'echo checking && test -f ok || exit 1'"},
		"missing file": {hooks: "hook pre-commit ./build.sh"},
		"flaky":        {hooks: "hook pre-commit 'test -f ../ran || { touch ../ran; exit 1; }'"},
		"branch": {
			hooks: "hook pre-commit 'git config team.rule > /dev/null || exit 0; " +
				"[ $(git rev-parse --abbrev-ref HEAD) != main ]'",
			cause: git.ForbiddenBranch, name: "main",
		},
		"program":           {"hook pre-commit no-such-linter", git.MissingProgram, "no-such-linter"},
		"interpreter":       {"hook pre-commit 'env no-such-node'", git.MissingProgram, "no-such-node"},
		"only refuses":      {`hook pre-commit 'echo "frozen, ask first" >&2; exit 1'`, git.AlwaysRefuses, ""},
		"message":           {"hook commit-msg '" + signed + "'", git.RefusesMessage, ""},
		"message's program": {"hook commit-msg no-such-linter", git.MissingProgram, "no-such-linter"},
		"message, reworded": {hooks: "hook commit-msg 'grep -q ^ABC-12: $1'"},
		"message, prepared": {
			hooks: "hook commit-msg '" + signed + "'; hook prepare-commit-msg 'echo Signed-off-by: A >> $1'",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, repo := prepare(t, "echo 2 > a; git add a; git config team.rule on\n"+
				"hook post-commit 'touch ../committed'; "+tc.hooks)
			obstacle, err := repo.ProbeHooks(t.Context(), "chore(goal): finish login\n\nDo ABC-12\n")
			if err != nil {
				t.Fatal(err)
			}
			if got := *cmp.Or(obstacle, &git.Obstacle{}); got.Cause != tc.cause || got.Name != tc.name {
				t.Errorf("got %+v, want cause %d and %q", got, tc.cause, tc.name)
			}
			s.Want("test ! -e ../committed; git log --all --format=%s%d; git status --porcelain", "Start (HEAD -> main)\nM  a")
		})
	}
}
