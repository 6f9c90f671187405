package git_test

import (
	"strings"
	"testing"

	"goal/core/git"
)

func TestReach(t *testing.T) {
	const all = "src src/a src/a/b docs docs/src"
	for patterns, want := range map[string]string{
		"*.go":            all,
		"src/":            all,
		"**/a/*.go":       all,
		"/*.md":           "",
		"src/*.go":        "src",
		"./docs/":         "docs docs/src",
		"src/**/*.go":     "src src/a src/a/b",
		"*/a/x.go":        "src src/a docs",
		"src/a !*.txt":    "src src/a src/a/b",
		"docs/*.md src/x": "src docs",
	} {
		reaches := git.Reach(strings.Fields(patterns))
		var got []string
		for dir := range strings.FieldsSeq(all) {
			if reaches(dir) {
				got = append(got, dir)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s reaches %q, want %q", patterns, got, want)
		}
	}
}
