package config

import (
	"encoding/json"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"
)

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
	script := testScript(project)
	switch {
	case has("go.mod"):
		return "go test ./..."
	case has("Cargo.toml"):
		return "cargo test"
	case script != "":
		run := "run " + script
		if script == "test" {
			run = script
		}
		switch {
		case has("pnpm-lock.yaml") || mentions(`"packageManager":\s*"pnpm`, "package.json"):
			return "pnpm " + run
		case has("yarn.lock") || mentions(`"packageManager":\s*"yarn`, "package.json"):
			return "yarn " + run
		case has("bun.lock", "bun.lockb"):
			return "bun run " + script
		}
		return "npm " + run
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

// testScript names the script of package.json that runs the tests once, if there is one.
func testScript(project fs.FS) string {
	var manifest struct{ Scripts map[string]string }
	data := strings.TrimPrefix(string(readSmall(project, "package.json")), "\ufeff")
	if err := json.Unmarshal([]byte(data), &manifest); err != nil {
		return ""
	}
	for _, name := range []string{"test", "test:ci", "test:run", "test:once", "test:unit"} {
		script := spelledOut(manifest.Scripts, name)
		// The script that npm init writes always fails.
		placeholder := strings.TrimSpace(script) == "" || strings.Contains(script, "no test specified")
		if !placeholder && !Watches(script) {
			return name
		}
	}
	return ""
}

// spelledOut returns a script with those that it calls in place of their names.
func spelledOut(scripts map[string]string, name string) string {
	script := scripts[name]
	others := maps.Clone(scripts)
	delete(others, name)
	call := regexp.MustCompile(`\b(?:npm|pnpm|yarn|bun)(?: run)? ([\w:.-]+)`)
	for _, match := range call.FindAllStringSubmatch(script, -1) {
		if others[match[1]] != "" {
			script = strings.Replace(script, match[0], spelledOut(others, match[1]), 1)
		}
	}
	return script
}

// Watches reports whether a command runs again whenever files change, and so never ends.
func Watches(command string) bool {
	const (
		asked     = `--watch(All)?(=true)?(\s|$)|\b(mocha|vitest|tsc|ava)\b[^&|;]* -w\b|\b(vitest|cargo)[ -]watch\b`
		watchers  = `\b(nodemon|watchexec|ptw|pytest-watch|cypress open)\b`
		byDefault = `\b((react-scripts|craco|react-app-rewired|ng) test|karma start)\b`
		turnedOff = `--watch(All)?[= ]false|--no-watch|--single-run|\bCI=(true|1)\b`
	)
	return regexp.MustCompile(asked+"|"+watchers+"|"+byDefault).MatchString(command) &&
		!regexp.MustCompile(turnedOff).MatchString(command)
}

// readSmall returns nothing for what is missing, unreadable or no ordinary file.
func readSmall(project fs.FS, name string) []byte {
	if info, err := fs.Stat(project, name); err != nil || !info.Mode().IsRegular() || info.Size() > MaxFileSize {
		return nil
	}
	data, _ := fs.ReadFile(project, name)
	return data
}
