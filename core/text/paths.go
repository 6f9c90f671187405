package text

import (
	"fmt"
	"strconv"
	"strings"
)

// Paths names files for an agent, each in quotes so that no name can pass for an instruction.
func Paths(paths []string) string {
	const shown = 50
	var quoted []string
	for _, path := range paths[:min(len(paths), shown)] {
		quoted = append(quoted, strconv.Quote(path))
	}
	if len(paths) > shown {
		quoted = append(quoted, fmt.Sprintf("and %d more, which `git status` lists", len(paths)-shown))
	}
	return strings.Join(quoted, ", ")
}
