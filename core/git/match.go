package git

import (
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
)

// Matcher returns a test for paths against gitignore patterns.
func Matcher(patterns []string) func(path string) bool {
	parsed := make([]gitignore.Pattern, len(patterns))
	for i, pattern := range patterns {
		// git matches nothing with "./x", which is never what its author meant.
		if rest, ok := strings.CutPrefix(pattern, "./"); ok {
			pattern = "/" + rest
		}
		parsed[i] = gitignore.ParsePattern(pattern, nil)
	}
	matcher := gitignore.NewMatcher(parsed)
	return func(path string) bool { return matcher.Match(strings.Split(path, "/"), false) }
}
