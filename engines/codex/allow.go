package codex

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/shlex"

	"goal/plugins"
)

// plainWords matches words in which a shell finds nothing to run, expand or redirect.
var plainWords = regexp.MustCompile(`^(?:[\w@%+=:,./ -]|'[^'\n]*'|"[^"$\\!\n` + "`" + `]*")*$`)

// allowList holds the commands that may leave the sandbox. Codex reads rules
// only from the user's own files, so the engine approves these one by one.
type allowList struct {
	dir      string
	commands []string
}

func newAllowList(session plugins.Session) allowList {
	list := allowList{dir: session.Dir}
	if session.Mode == plugins.ModePlan || session.Mode == plugins.ModeFull {
		return list
	}
	for _, command := range session.Allow {
		if command = strings.TrimSpace(command); command != "" {
			list.commands = append(list.commands, command)
		}
	}
	return list
}

// permits accepts an allowed command in the work tree, alone or with plain arguments.
func (l allowList) permits(approval params) bool {
	if _, inside := within(l.dir, approval.Cwd); !inside || approval.Kind != "command" {
		return false
	}
	shell, script := unwrap(approval.Command)
	if _, agentsOwn := within(l.dir, shell); agentsOwn || !filepath.IsAbs(shell) {
		return false
	}
	return slices.ContainsFunc(l.commands, func(command string) bool {
		return script == command || strings.HasPrefix(script, command+" ") && plainWords.MatchString(script)
	})
}

// note tells the model what to ask for, since Codex does not notice that a
// command failed for want of the network.
func (l allowList) note() map[string]contextEntry {
	if len(l.commands) == 0 {
		return nil
	}
	return map[string]contextEntry{"allowed_commands": {Kind: "application", Value: "The user allows these commands " +
		"in advance. If one needs the network or files outside the sandbox, run it with sandbox_permissions " +
		"require_escalated, on its own and with plain arguments only:\n" + strings.Join(l.commands, "\n")}}
}

// unwrap splits `/bin/bash -lc 'script'`. Any other command is its own script, with no shell.
func unwrap(command string) (shell, script string) {
	words, err := shlex.Split(command)
	if err != nil {
		return "", command
	}
	if len(words) == 4 && words[1] == "-NoProfile" {
		words = slices.Delete(words, 1, 2)
	}
	if len(words) != 3 || !slices.Contains([]string{"-lc", "-c", "-Command"}, words[1]) ||
		!slices.Contains([]string{"bash", "zsh", "sh", "pwsh", "powershell"},
			strings.TrimSuffix(filepath.Base(words[0]), ".exe")) {
		return "", command
	}
	return words[0], strings.TrimSpace(words[2])
}

// within makes path relative to dir, and leaves it as it is when it lies outside.
func within(dir, path string) (string, bool) {
	relative, err := filepath.Rel(dir, path)
	if err != nil || !filepath.IsLocal(relative) {
		return path, false
	}
	return relative, true
}
