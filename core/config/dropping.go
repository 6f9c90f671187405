package config

import (
	"slices"
	"strings"
)

// IsDropping reports whether a file's name is one that editors, merge tools and
// file managers leave beside real files.
func IsDropping(fileName string) bool {
	name := strings.ToLower(fileName)
	if strings.Trim(name, "0123456789") == "" || strings.ContainsAny(name[:1], ".#~") {
		return true // Vim probes a folder with 4913, or a higher number if that is taken.
	}
	if strings.HasSuffix(name, ".toml") {
		return false
	}
	endings := []string{
		"~", ".swp", ".swo", ".swx", ".tmp", ".bak", ".orig", ".rej", ".crswap", "___jb_tmp___", "___jb_old___",
	}
	return name == "thumbs.db" || name == "desktop.ini" || strings.Contains(name, ".toml.tmp") ||
		slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}
