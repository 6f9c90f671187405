package git_test

import (
	"slices"
	"strings"
	"testing"

	"goal/core/git"
	"goal/core/git/gittest"
)

func TestMatcherAgreesWithGit(t *testing.T) {
	s := gittest.New(t)
	files := []string{
		"9.snap",
		"a1.txt",
		"b1.txt",
		"src/a_test.go",
		"src/test/a/test/unit/t",
		"test/keep",
		"test/unit/t",
		"{a,b}",
	}
	s.Sh(`git init -q; for f in '` + strings.Join(files, "' '") + `'; do mkdir -p "$(dirname "$f")"; : > "$f"; done`)
	for _, patterns := range []string{
		"*_test.go", "/test", "test/", "src/**", "**/test/unit/**", "src/**/t", "[!a]1.txt", "[[:digit:]].snap", "?1.*",
		"{a,b}", "*.txt !a*", "test/ !test/keep",
	} {
		list := strings.Fields(patterns)
		matches := git.Matcher(list)
		got := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !matches(file) })
		if want := strings.Fields(s.Sh("git ls-files -oi -x '" + strings.Join(list, "' -x '") + "'")); len(want) == 0 ||
			!slices.Equal(got, want) {
			t.Errorf("%s matches %q, and for git %q", patterns, got, want)
		}
	}
}
