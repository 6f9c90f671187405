package config

import (
	"encoding/json"
	"io/fs"
	"regexp"
	"slices"
	"strings"
)

// Starter returns the .goal.toml that a repository begins with. With no check,
// it shows how to add one.
func Starter(check string) []byte {
	line := `# check = "make test"`
	if check != "" {
		line = "check = " + Text(check).literal
	}
	return []byte(`# Defaults for every goal in this repository. A goal's own file overrides them.

# A goal is not done until this passes. It runs at the repository root.
` + line + `

# A goal stops at the first limit that it reaches.
# turns = 20
# max_time = "2h"
# max_cost = 5.00

# Changes that the agent makes to these paths are put back (gitignore patterns).
# protect = ["tests/"]

# By default, the first of claude and codex that is installed.
# engine = "claude"
`)
}

// GuessCheck returns the command that most likely tests the project at the root
// of a file system, or "" when nothing there says.
func GuessCheck(project fs.FS) string {
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			_, err := fs.Stat(project, name)
			return err == nil
		})
	}
	mentions := func(pattern string, names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			return regexp.MustCompile(pattern).Match(readSmall(project, name))
		})
	}
	switch {
	case has("go.mod"):
		return "go test ./..."
	case has("Cargo.toml"):
		return "cargo test"
	case hasTestScript(project):
		switch {
		case has("pnpm-lock.yaml") || mentions(`"packageManager":\s*"pnpm`, "package.json"):
			return "pnpm test"
		case has("yarn.lock") || mentions(`"packageManager":\s*"yarn`, "package.json"):
			return "yarn test"
		case has("bun.lock", "bun.lockb"):
			return "bun run test"
		}
		return "npm test"
	case has("pytest.ini", "conftest.py", "tests/conftest.py") ||
		mentions(`\bpytest\b`, "pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt"):
		switch {
		case has("uv.lock"):
			return "uv run pytest"
		case has("poetry.lock"):
			return "poetry run pytest"
		}
		return "pytest"
	case mentions(`(?m)^test[ \t]*:([^=]|$)`, "GNUmakefile", "Makefile", "makefile"):
		return "make test"
	case mentions(`(?m)^@?test([ \t][^:\n]*)?:([^=]|$)`, "justfile", "Justfile", ".justfile"):
		return "just test"
	}
	return ""
}

// hasTestScript does not count the script that npm init writes, which always fails.
func hasTestScript(project fs.FS) bool {
	var manifest struct{ Scripts struct{ Test string } }
	data := strings.TrimPrefix(string(readSmall(project, "package.json")), "\ufeff")
	if err := json.Unmarshal([]byte(data), &manifest); err != nil {
		return false
	}
	return strings.TrimSpace(manifest.Scripts.Test) != "" && !strings.Contains(manifest.Scripts.Test, "no test specified")
}

// readSmall returns nothing for what is missing, unreadable or no ordinary file.
func readSmall(project fs.FS, name string) []byte {
	if info, err := fs.Stat(project, name); err != nil || !info.Mode().IsRegular() || info.Size() > MaxFileSize {
		return nil
	}
	data, _ := fs.ReadFile(project, name)
	return data
}
