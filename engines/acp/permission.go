package acp

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"goal/plugins"
)

// permits answers the agent's request to make a call.
func permits(session plugins.Session, tool *toolCall) bool {
	readOnly := func(path string) bool {
		return realPath(session.Dir, path) == "" || under(session.Dir, session.ReadOnly, path)
	}
	outside := func(path string) bool {
		_, inside := within(session.Dir, path)
		return !inside
	}
	switch {
	case session.Mode == plugins.ModePlan:
		return false
	case tool.background: // It would outlive the turn.
		return false
	case tool.changesFiles() && slices.ContainsFunc(tool.paths, readOnly):
		return false
	case session.Mode == plugins.ModeFull:
		return true
	case tool.kind == sdk.ToolKindExecute:
		return slices.ContainsFunc(session.Allow, func(allowed string) bool { return covers(allowed, tool.command) })
	}
	edits := session.Mode == plugins.ModeEdit || session.Mode == plugins.ModeAuto
	return edits && tool.changesFiles() && len(tool.paths) > 0 && !slices.ContainsFunc(tool.paths, outside)
}

// covers says whether command is allowed, or allowed followed by arguments in
// which no shell could find a second command, a redirection or an expansion.
func covers(allowed, command string) bool {
	allowed = strings.TrimSpace(allowed)
	rest, found := strings.CutPrefix(strings.TrimSpace(command), allowed)
	rest = strings.TrimSuffix(rest, " 2>&1")
	if allowed == "" || !found {
		return false
	}
	// After a final separator, arguments would be a command.
	open := !strings.ContainsAny(allowed[len(allowed)-1:], ";&|")
	return rest == "" || open && rest[0] == ' ' && !strings.ContainsAny(rest, ";&|<>()$`\n\r")
}

// under says whether path is one of names, which are relative to dir, or inside
// one. It ignores case, as some file systems do.
func under(dir string, names []string, path string) bool {
	const separator = string(filepath.Separator)
	folded := func(path string) string { return strings.ToLower(realPath(dir, path) + separator) }
	return slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(folded(path), folded(name)) })
}

// within returns the name in dir of the file that path leads to.
func within(dir, path string) (name string, inside bool) {
	target := realPath(dir, path)
	name, err := filepath.Rel(realPath(dir, "."), target)
	return name, target != "" && err == nil && filepath.IsLocal(name)
}

// realPath returns the file that path leads to, or nothing when that is unsure.
func realPath(dir, path string) string {
	if !filepath.IsAbs(path) {
		path = dir + string(filepath.Separator) + path
	}
	// After a link, ".." leads to one place if the agent cleans the path and to
	// another if it does not.
	if target := followLinks(path); target == followLinks(filepath.Clean(path)) {
		return target
	}
	return ""
}

// followLinks resolves a path whose end need not exist yet. It returns nothing
// for a link that leads nowhere.
func followLinks(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	parent, name := filepath.Split(strings.TrimRight(filepath.FromSlash(path), string(filepath.Separator)))
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) || parent == "" || name == "" {
		return ""
	}
	if parent = followLinks(parent); parent == "" {
		return ""
	}
	return filepath.Join(parent, name)
}
