package config

import (
	"regexp"
	"slices"
	"testing"
	"testing/fstest"
)

func TestStarter(t *testing.T) {
	t.Parallel()
	for check, want := range map[string][]string{"": nil, `sh -c "a 'b'"`: {`sh -c "a 'b'"`}} {
		starter := string(Starter(check))
		if got := mustDefaults(t, "", starter).Goal.Checks; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		uncommented := regexp.MustCompile(`(?m)^# (\w+ = )`).ReplaceAllString(starter, "$1")
		if got := mustDefaults(t, "", uncommented).Goal.Turns; got != 20 {
			t.Errorf("with its examples in force, turns is %d", got)
		}
	}
}

func TestGuessCheck(t *testing.T) {
	t.Parallel()
	const tested = `{"scripts": {"test": "vitest run"}}`
	scripts := func(members string) map[string]string {
		return map[string]string{"package.json": `{"scripts": {` + members + `}}`}
	}
	for _, c := range []struct {
		files map[string]string
		want  string
	}{
		{map[string]string{"go.mod": "", "Makefile": "test:"}, "go test ./..."},
		{map[string]string{"Cargo.toml": ""}, "cargo test"},
		{map[string]string{"package.json": tested}, "npm test"},
		{map[string]string{"package.json": tested, "pnpm-lock.yaml": ""}, "pnpm test"},
		{map[string]string{"package.json": tested, "yarn.lock": ""}, "yarn test"},
		{map[string]string{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}, ""},
		{map[string]string{"package.json": "{", "Makefile": "all:\ntest: all\n"}, "make test"},
		{map[string]string{"pyproject.toml": "[tool.pytest.ini_options]"}, "pytest"},
		{map[string]string{"conftest.py": "", "uv.lock": ""}, "uv run pytest"},
		{map[string]string{"Makefile": "test := 1\nunittest:\n"}, ""},
		{map[string]string{"justfile": "test *args:\n"}, "just test"},
		{scripts(`"test": "jest --watch"`), ""},
		{scripts(`"test": "jest --watchAll", "test:ci": "jest"`), "npm run test:ci"},
		{scripts(`"test": "npm run unit", "unit": "mocha -w"`), ""},
		{scripts(`"test": "npm run unit -- --watch=false", "unit": "ng test"`), "npm test"},
		{scripts(`"test": "react-scripts test"`), ""},
		{scripts(`"test": "CI=true react-scripts test"`), "npm test"},
		{scripts(`"test": "jest -w 2 --watchman"`), "npm test"},
		{scripts(`"test": "npm test"`), "npm test"},
		{nil, ""},
	} {
		project := fstest.MapFS{}
		for name, text := range c.files {
			project[name] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := GuessCheck(project); got != c.want {
			t.Errorf("%v: got %q, want %q", c.files, got, c.want)
		}
	}
}
