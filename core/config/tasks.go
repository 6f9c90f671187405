package config

import (
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

var aTaskFile = fromText(func(file string) (string, error) {
	file = path.Clean(filepath.ToSlash(file))
	top, _, _ := strings.Cut(strings.ToLower(file), "/")
	if !filepath.IsLocal(file) || file == "." || top == ".git" || top == ".goal" {
		return "", errors.New(`needs a file of the project, from its root, such as "TASKS.md"`)
	}
	return file, nil
})

// leaveTasksToParent keeps a part from the task file, which all parts would otherwise write at once.
func (g *Goal) leaveTasksToParent() {
	if g.Parent == "" || g.Tasks == "" {
		return
	}
	g.Protect = append(slices.Clip(g.Protect), "/"+literalPattern(g.Tasks))
	g.Tasks = ""
}
