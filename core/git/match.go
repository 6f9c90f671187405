package git

import (
	"strings"

	"github.com/git-pkgs/gitignore"
)

// Matcher returns a test for paths against gitignore patterns. go-git's own
// misses some that git matches, such as [!a] and a second try after **.
func Matcher(patterns []string) func(path string) bool {
	matcher := gitignore.New("")
	for _, pattern := range patterns {
		// git matches nothing with "./x", which is never what its author meant.
		if rest, ok := strings.CutPrefix(pattern, "./"); ok {
			pattern = "/" + rest
		}
		matcher.AddPatterns([]byte(pattern), "")
	}
	return func(path string) bool { return matcher.MatchPath(path, false) }
}
