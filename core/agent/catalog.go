package agent

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"goal/core/proc"
	"goal/plugins"
)

// ServeCommand is the first argument of a goal process that serves the built-in
// engine named by the second.
const ServeCommand = "__engine"

const programPrefix = "goal-engine-"

var validName = regexp.MustCompile(`^[\pL\pN][\pL\pN._-]*$`)

// Catalog is the engines that a repository can use.
type Catalog struct {
	// Builtin names the engines that this program serves. They win over PATH.
	Builtin []string
	// Root is the repository. Engines run in it and are never loaded from it.
	Root  string
	Scope proc.Scope
}

// Names lists the built-in engines, then those on PATH.
func (c Catalog) Names() []string {
	names := slices.Clone(c.Builtin)
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		entries, _ := os.ReadDir(dir) // PATH often names directories that do not exist.
		for _, entry := range entries {
			name, ok := strings.CutPrefix(entry.Name(), programPrefix)
			if runtime.GOOS == "windows" {
				name = strings.TrimSuffix(name, filepath.Ext(name))
			}
			if ok && !slices.Contains(names, name) && c.program(dir, name) != "" {
				names = append(names, name)
			}
		}
	}
	return names
}

func (c Catalog) command(name string) (*exec.Cmd, error) {
	if slices.Contains(c.Builtin, name) {
		return proc.Self(ServeCommand, name)
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if path := c.program(dir, name); path != "" {
			return exec.Command(path), nil
		}
	}
	return nil, &plugins.Fault{Kind: plugins.FaultSetup, Message: fmt.Sprintf(
		"there is no engine %q; use one of %s, or put %sNAME on PATH, outside the repository",
		name, strings.Join(c.Names(), ", "), programPrefix)}
}

// program is the path of the engine in dir, or empty if dir has none that can
// be trusted: whoever writes to the repository must not choose what runs.
func (c Catalog) program(dir, name string) string {
	if !filepath.IsAbs(dir) || !validName.MatchString(name) {
		return ""
	}
	path, err := exec.LookPath(filepath.Join(dir, programPrefix+name))
	if err != nil {
		return ""
	}
	realDir, dirErr := filepath.EvalSymlinks(dir)
	target, targetErr := filepath.EvalSymlinks(path)
	if dirErr != nil || targetErr != nil || c.contains(dir) || c.contains(realDir) || c.contains(target) {
		return ""
	}
	return path
}

// contains compares files rather than names, which may differ in case or by a link.
func (c Catalog) contains(path string) bool {
	root, err := os.Stat(c.Root)
	if err != nil {
		return false
	}
	for previous := ""; path != previous; previous, path = path, filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, root) {
			return true
		}
	}
	return false
}
