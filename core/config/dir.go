package config

import (
	"errors"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

var aFolder = fromText(func(dir string) (string, error) {
	if !filepath.IsLocal(dir) {
		return "", errors.New(`needs a folder of the repository, from its root, such as "services/api"`)
	}
	if dir = path.Clean(filepath.ToSlash(dir)); dir == "." {
		return "", nil
	}
	return dir, nil
})

// place has what a goal's own file says start from its folder. What it inherits was written for the root.
func (g *Goal) place(own func(Key) bool) {
	if own(KeyCheck) {
		g.CheckDir = g.Dir
	}
	if own(KeySetup) {
		g.SetupDir = g.Dir
	}
	if own(KeyProtect) {
		g.Protect = PatternsUnder(g.Dir, g.Protect)
	}
}

// PatternsUnder rewrites gitignore patterns that start from a folder so that they start from the root.
func PatternsUnder(dir string, patterns []string) []string {
	if dir == "" || dir == "." {
		return patterns
	}
	dir = literalPattern(dir)
	var rewritten []string
	for _, pattern := range patterns {
		rest, negated := strings.CutPrefix(pattern, "!")
		if rest == "" || rest[0] == '#' {
			continue
		}
		if !strings.Contains(strings.TrimSuffix(rest, "/"), "/") {
			rest = "**/" + rest
		}
		pattern = path.Join("/", dir, rest)
		if strings.HasSuffix(rest, "/") {
			pattern += "/"
		}
		if negated {
			pattern = "!" + pattern
		}
		rewritten = append(rewritten, pattern)
	}
	return rewritten
}

// literalPattern is the gitignore pattern that stands for a path, whatever its characters.
func literalPattern(file string) string {
	return regexp.MustCompile(`[\\*?[!#]`).ReplaceAllString(file, `\$0`)
}
