package config

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// parseAs parses text as the kind of file that path names.
func parseAs(path, text string) error {
	file := File{path, []byte(text)}
	var err error
	switch {
	case strings.HasPrefix(path, ".goal/goals/"):
		_, err = builtIn().ParseGoal(file)
	case strings.HasPrefix(path, ".goal/loops/"):
		_, err = builtIn().ParseLoop(file)
	case path == "goal/config.toml":
		_, err = ParseDefaults(file, File{})
	default:
		_, err = ParseDefaults(File{}, file)
	}
	return err
}

// allKeys lists every key as the manual writes it.
func allKeys() []string {
	var keys []string
	for _, f := range fields {
		prefix := string(f.key) + "."
		if f.key == KeyEngines {
			prefix += "NAME."
		}
		for _, inner := range f.fields {
			keys = append(keys, prefix+string(inner.key))
		}
		if f.fields == nil {
			keys = append(keys, string(f.key))
		}
	}
	return keys
}

// assertDefault checks that setting key to literal changes nothing.
func assertDefault(t *testing.T, key, literal string) {
	t.Helper()
	line := key + " = " + literal + "\n"
	const goal = "objective = 'x'\nmetric.command = 'x'\nmetric.direction = 'min'\n"
	var diff string
	if f := find(fields, strings.Split(key, ".")[0]); f.scope&inGoal != 0 {
		diff = cmp.Diff(mustGoal(t, builtIn(), goal), mustGoal(t, builtIn(), goal+line))
	} else {
		diff = cmp.Diff(builtIn(), mustDefaults(t, line, ""))
	}
	if diff != "" {
		t.Errorf("%s is not the default:\n%s", line, diff)
	}
}

func TestExampleShowsEveryKeyTruly(t *testing.T) {
	t.Parallel()
	example := readRepoFile(t, ".goal.toml.example")
	if diff := cmp.Diff(builtIn(), mustDefaults(t, "", example)); diff != "" {
		t.Errorf("copying the example changes the defaults:\n%s", diff)
	}
	var shown []string
	for _, section := range strings.Split(example, "## ==== ")[1:] {
		path, body, _ := strings.Cut(section, " ====\n")
		body = strings.ReplaceAll("\n"+body, "\n# ", "\n")
		if err := parseAs(path, body); err != nil {
			t.Fatal(err)
		}
		doc := mustDocument(t, []byte(body))
		for _, e := range doc.entries {
			if e.under("engines") {
				e.path[1] = "NAME"
			}
			shown = append(shown, dotted(e.path))
			if strings.TrimSpace(doc.text[e.valueEnd:e.end]) == "# default" {
				assertDefault(t, dotted(e.path), doc.text[e.valueStart:e.valueEnd])
			}
		}
	}
	for _, key := range allKeys() {
		if !slices.Contains(shown, key) {
			t.Errorf("the example lacks %s", key)
		}
	}
}

func TestManual(t *testing.T) {
	t.Parallel()
	manual := readRepoFile(t, "docs/files.md")
	matches := func(t *testing.T, pattern, text string) [][]string {
		found := regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1)
		if len(found) == 0 {
			t.Fatalf("nothing matches %s", pattern)
		}
		return found
	}
	t.Run("examples parse", func(t *testing.T) {
		for _, block := range matches(t, "(?s)```toml\n(?:# )?(.*?)\n(.*?)```", manual) {
			if err := parseAs(block[1], block[2]); err != nil {
				t.Error(err)
			}
		}
	})
	t.Run("every key has a row", func(t *testing.T) {
		for _, key := range allKeys() {
			matches(t, "\n\\| [^|]*`"+regexp.QuoteMeta(key)+"`", manual)
		}
	})
	t.Run("defaults are true", func(t *testing.T) {
		for _, row := range matches(t, "\n\\| `([a-z_.]+)` \\| `([^`]+)` \\|", manual) {
			assertDefault(t, row[1], row[2])
		}
	})
	t.Run("values are read or refused", func(t *testing.T) {
		for kind, key := range map[string]Key{
			"Length of time": KeyMaxTime, "Count": KeyTurns, "Cost": KeyMaxCost, "Switch": KeyWorktree,
		} {
			for column, cell := range matches(t, `\n\| `+kind+` \|(.*)\|(.*)\|`, manual)[0][1:] {
				for _, value := range matches(t, "`([^`]+)`", cell) {
					if err := parseAs(".goal.toml", string(key)+" = "+value[1]); (err == nil) != (column == 0) {
						t.Errorf("%s = %s: error is %v", key, value[1], err)
					}
				}
			}
		}
	})
	t.Run("the error is real", func(t *testing.T) {
		err := parseAs(".goal/goals/parser.toml", "objective = 'x'\nmax_turns = 3")
		if err == nil || !strings.Contains(manual, err.Error()) {
			t.Errorf("the manual does not show %v", err)
		}
	})
}
