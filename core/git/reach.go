package git

import "strings"

// Reach returns a test for whether a directory could hold, at any depth, a file
// that gitignore patterns match. It errs towards yes.
func Reach(patterns []string) func(dir string) bool {
	var anchored [][]func(string) bool
	for _, pattern := range patterns {
		if strings.HasPrefix(pattern, "!") {
			continue
		}
		fixed, _, _ := strings.Cut(pattern, "**")
		// Brackets and escapes may hide a slash.
		anywhere := !strings.Contains(strings.TrimRight(pattern, "/ "), "/") || strings.ContainsAny(fixed, `[\`)
		if anywhere {
			return func(string) bool { return true }
		}
		names := strings.Split(strings.TrimPrefix(strings.TrimPrefix(fixed, "./"), "/"), "/")
		if fixed != pattern || names[len(names)-1] == "" {
			names = names[:len(names)-1]
		}
		levels := make([]func(string) bool, len(names))
		for i, name := range names {
			levels[i] = Matcher([]string{"/" + name})
		}
		anchored = append(anchored, levels)
	}
	return func(dir string) bool {
		for _, levels := range anchored {
			if onTheWay(strings.Split(dir, "/"), levels) {
				return true
			}
		}
		return false
	}
}

// onTheWay reports whether a path and a pattern agree for as long as both last.
func onTheWay(names []string, levels []func(string) bool) bool {
	for i := range min(len(names), len(levels)) {
		if !levels[i](names[i]) {
			return false
		}
	}
	return true
}
