package git_test

import (
	"strings"
	"testing"

	"goal/core/git"
	"goal/core/git/gittest"
)

func TestManyFilesAreStagedAsGitAddWould(t *testing.T) {
	s := gittest.New(t)
	s.Sh(`git init -q; for i in $(seq 2000); do echo $i > $i; done
echo '*.txt text' > .gitattributes; printf 'a\r\n' > crlf.txt; ln -s 1 link`)
	repo, err := git.Open(s.Dir)
	if err != nil {
		t.Fatal(err)
	}
	if err := repo.Stage(strings.Fields(s.Sh("git ls-files --others"))); err != nil {
		t.Fatal(err)
	}
	s.Want("git fsck --no-dangling 2>&1 | grep -v ^notice || :", "")
	s.Want("git write-tree", s.Sh("export GIT_INDEX_FILE=$WORK/index; git add -A; git write-tree"))
}
