package git_test

import (
	"strings"
	"testing"

	"goal/core/git"
	"goal/core/git/gittest"
)

func TestProposeShowsTheWorkAlone(t *testing.T) {
	s := gittest.New(t)
	s.Sh(`git init -q; mkdir .own; echo 1 | tee a b .own/mine .own/other; git add -A; git commit -qm base
		git switch -qc work; echo 2 | tee .own/mine .own/new; git add -A; git commit -qm bookkeeping`)
	repo, err := git.Open(s.Dir)
	if err != nil {
		t.Fatal(err)
	}
	propose := func(drop ...string) string {
		t.Helper()
		commit, err := repo.Propose(git.Proposal{
			Work: "work", Base: "main", Tip: repo.Resolve("review"), Drop: drop, Message: "round",
			Private: func(path string) bool { return strings.HasPrefix(path, ".own/") },
		})
		if err == nil {
			err = repo.Absorb(commit, "shown")
		}
		if err != nil {
			t.Fatal(err)
		}
		if commit != "" {
			s.Sh("git branch -f review " + commit)
		}
		return commit
	}
	const diff = "git diff --name-status main...review | xargs"
	if commit := propose(); commit != "" {
		t.Fatalf("bookkeeping alone was proposed as %s", commit)
	}

	s.Sh("echo 2 > a; git commit -qam turn")
	first := propose(".own/mine")
	s.Want(diff, "D .own/mine M a")
	s.Want("git log --format=%s main..review; git status --short", "round")
	if again := propose(".own/mine"); again != first {
		t.Error("the same work was proposed twice")
	}

	// A person changes the line that the work did, and the base moves on.
	s.Sh(`git switch -q review; echo 3 | tee a .own/theirs; git add -A; git commit -qm suggestion
		git switch -q main; echo 4 | tee b .own/other; git commit -qam moved; git switch -q work
		git merge -q --no-edit review; git merge -q --no-edit main`)
	propose(".own/mine")
	s.Want(diff, "D .own/mine A .own/theirs M a")
	s.Want("git log --topo-order --format=%s main..review | xargs; git show review:a review:b | xargs",
		"round suggestion round\n3 4")
}
