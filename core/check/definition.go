package check

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"goal/core/git"
)

var (
	isTest = git.Matcher([]string{
		"test/", "tests/", "spec/", "__tests__/", "__snapshots__/", "__mocks__/", "testdata/", "e2e/",
		"*_test.*", "*_tests.*", "test_*.*", "*.test.*", "*.spec.*", "*_spec.*", "tests.py", "tests.rs",
		"*Test.java", "*Tests.java", "*Test.kt", "*Test.php", "*Tests.cs", "*Tests.swift", "*.bats", "*.t", "*.snap",
		"test*.sh", "check*.sh", "run[-_]tests*", "!*.md",
	})
	// isRunnerSetting matches what a runner finds by its name, so that even a new one changes what runs.
	isRunnerSetting = git.Matcher([]string{
		"conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", "tox.ini", "noxfile.py", ".coveragerc",
		"jest.config.*", "jest.setup.*", "vitest.config.*", "playwright.config.*", "karma.conf.*", ".mocharc*", ".npmrc",
		".rspec", "phpunit.xml*", "**/.cargo/config*", "nextest.toml",
	})
	// recipes gives the files that a program reads to learn what to run, or what to let pass.
	recipes = map[string][]string{
		"make": {"Makefile", "makefile", "GNUmakefile", "*.mk"}, "just": {"justfile", "Justfile", ".justfile"},
		"task": {"Taskfile.y*ml"}, "rake": {"Rakefile"}, "golangci-lint": {".golangci.*"},
		"eslint": {"eslint.config.*", ".eslintrc*", ".eslintignore"}, "tsc": {"tsconfig*.json"},
		"ruff": {"ruff.toml", ".ruff.toml"}, "mypy": {"mypy.ini"}, "flake8": {".flake8"}, "clippy": {"clippy.toml"},
	}
)

// Redefinition is what a goal's turns did to the files that define its checks.
type Redefinition struct {
	// Old has each such file as it would be without the change. The zero blob stands for none.
	Old map[string]git.Blob
	// NewTests is the tests that were added, which are welcome.
	NewTests []string
}

// Paths lists the files that were redefined.
func (r Redefinition) Paths() []string { return slices.Sorted(maps.Keys(r.Old)) }

// Redefined picks, from the changes made since base, those to what defines the commands, which run in dir.
func Redefined(repo *git.Repo, base, dir string, commands []string, changes []git.Change) (Redefinition, error) {
	r := Redefinition{Old: map[string]git.Blob{}}
	if len(commands) == 0 || len(changes) == 0 {
		return r, nil
	}
	repo, end := repo.Batched()
	defer end()
	isRecipe := recipesOf(repo, base, dir, commands)
	var newSettings []string
	for _, change := range changes {
		switch isNew := change.Old == (git.Blob{}); {
		case change.Old.Mode == git.ModeSubmodule, change.New.Mode == git.ModeSubmodule:
		case isNew && steersRunner(repo, change):
			newSettings = append(newSettings, change.Path)
		case isNew && isTest(change.Path):
			r.NewTests = append(r.NewTests, change.Path)
		case isNew, change.Old.ID == change.New.ID:
		case isTest(change.Path), isRunnerSetting(change.Path), isRecipe(change.Path), testSettingsDiffer(repo, change):
			r.Old[change.Path] = change.Old
		case strings.HasSuffix(change.Path, ".rs"):
			old, err := repo.Store(change.Path, withOldTestModule(repo.Content(change.Old), repo.Content(change.New)))
			if err != nil {
				return r, err
			}
			if old.ID != "" {
				r.Old[change.Path] = old
			}
		}
	}
	if len(newSettings) == 0 {
		return r, nil
	}
	// A project that had no tests has none that a new setting could turn off.
	files, err := repo.Files(base)
	if slices.ContainsFunc(files, isTest) {
		for _, setting := range newSettings {
			r.Old[setting] = git.Blob{}
		}
	}
	return r, err
}

// steersRunner reports whether a new file has a say in how the tests that were there run.
func steersRunner(repo *git.Repo, change git.Change) bool {
	if strings.HasSuffix(change.Path, "_test.go") {
		return bytes.Contains(repo.Content(change.New), []byte("func TestMain("))
	}
	// make prefers these two to a Makefile.
	name := path.Base(change.Path)
	return isRunnerSetting(change.Path) || name == "GNUmakefile" || name == "makefile" || testSettingsDiffer(repo, change)
}

// recipesOf returns a test for the scripts that the commands run, and the recipes of the programs
// that they or those scripts name. What a script runs in turn may be the very code under test.
func recipesOf(repo *git.Repo, base, dir string, commands []string) func(string) bool {
	scripts := Scripts(dir, commands)
	words := strings.Join(commands, "\n")
	for _, script := range scripts {
		words += "\n" + string(repo.FileAt(base, script))
	}
	if regexp.MustCompile(`\b(npm|pnpm|yarn|bun)\b`).MatchString(words) {
		words += "\n" + testSettings("package.json", repo.FileAt(base, path.Join(dir, "package.json")))
	}
	if regexp.MustCompile(`\bmake\b`).MatchString(words) {
		words += "\n" + string(repo.FileAt(base, path.Join(dir, "Makefile")))
	}
	var patterns []string
	for program, files := range recipes {
		if regexp.MustCompile(`\b` + program + `\b`).MatchString(words) {
			patterns = append(patterns, files...)
		}
	}
	isRecipe := git.Matcher(patterns)
	return func(file string) bool { return slices.Contains(scripts, file) || isRecipe(file) }
}

// Scripts lists the files that commands, run in dir, would execute. Those that they only read are not among them.
func Scripts(dir string, commands []string) (scripts []string) {
	var (
		separator   = regexp.MustCompile("[;&|()`\n]+")
		prefix      = regexp.MustCompile(`^(\w+=.*|-.*|\d+[smh]?|env|exec|time|timeout|nice|if|then|do|!|uv|poetry|npx|run)$`)
		interpreter = regexp.MustCompile(`^(\.|source|(ba|da|z)?sh|python[\d.]*|node|deno|tsx|ruby|perl|php|pwsh)$`)
	)
	for _, command := range commands {
		cwd := dir
		for _, simple := range separator.Split(command, -1) {
			words := strings.Fields(strings.NewReplacer(`"`, "", `'`, "").Replace(simple))
			words = slices.DeleteFunc(words, prefix.MatchString)
			for len(words) > 1 && interpreter.MatchString(path.Base(words[0])) {
				words = words[1:]
				words[0] = "./" + words[0]
			}
			switch {
			case len(words) == 2 && path.Base(words[0]) == "cd":
				cwd = path.Join(cwd, words[1])
			case len(words) > 0 && strings.Contains(words[0], "/"):
				scripts = append(scripts, path.Join(cwd, words[0]))
			}
		}
	}
	return scripts
}

// testSettingsDiffer reports whether a manifest changed in more than its dependencies and the like.
func testSettingsDiffer(repo *git.Repo, change git.Change) bool {
	name := path.Base(change.Path)
	if !slices.Contains([]string{"package.json", "pyproject.toml", "setup.cfg", "Cargo.toml"}, name) {
		return false
	}
	isNewPackage := change.Old == (git.Blob{}) && name == "package.json"
	return !isNewPackage && testSettings(name, repo.Content(change.Old)) != testSettings(name, repo.Content(change.New))
}

// testSettings returns the part of a manifest that says how tests run.
func testSettings(name string, manifest []byte) string {
	if name == "package.json" {
		var parts struct{ Scripts, Jest, Mocha, Ava json.RawMessage }
		_ = json.Unmarshal(manifest, &parts) // A broken one has no settings.
		return strings.Join(strings.Fields(fmt.Sprintf("%s", parts)), " ")
	}
	section := `^\[+(tool[.:](pytest|coverage|tox|mypy|ruff)|test\]|lints)[^\n]*(\n([^\[\n][^\n]*)?)*`
	key := `^(test|doctest|autotests|harness|default-members) *=.*`
	found := regexp.MustCompile("(?m)"+section+"|"+key).FindAllString(string(manifest), -1)
	return strings.Join(strings.Fields(strings.Join(found, " ")), " ")
}

// withOldTestModule returns the new code of a Rust file with the old tests, which by
// convention end the file. It returns nil if there were none, or they are the same.
func withOldTestModule(old, now []byte) []byte {
	module := regexp.MustCompile(`(?ms)^#\[cfg\(test\)\]\s*(pub )?mod \w+( \{.*|;)`)
	tests := module.Find(old)
	if tests == nil || bytes.Equal(tests, module.Find(now)) {
		return nil
	}
	return slices.Concat(module.ReplaceAll(now, nil), []byte("\n"), tests)
}
