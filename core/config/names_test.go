package config

import (
	"strings"
	"testing"
)

func TestValidName(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"a", "fix-parser", "v1.2_x", "Parser", "修复", "console", "42"} {
		if err := ValidName(name); err != nil {
			t.Error(err)
		}
	}
	for _, name := range []string{
		"", ".", "..", "../a", `a\b`, "a b", "-a", ".a", "a.", "a..b", "a.lock", "a:b", "a@{1}", "a~", "NUL", "com1.x",
		"a\n", "\xff", strings.Repeat("a", 101),
	} {
		if ValidName(name) == nil {
			t.Errorf("%q is accepted", name)
		}
	}
}

var namesFromText = map[string]string{
	"Make the parser accept trailing commas":         "make-parser-accept",
	"make the tests pass":                            "make-tests-pass",
	"Check whether the build has completed and stop": "check-build-completed",
	"Don't break the café's API!":                    "dont-break-cafes",
	"Исправь мой парсер":                             "исправь-мой-парсер",
	"パーサーを修正":                                        "パーサーを修正",
	"पार्सर ठीक करो":                                 "पार्सर-ठीक-करो",
	"../../etc/passwd":                               "etc-passwd",
	"❤️ 🎉":                                           "goal",
	"con":                                            "con-goal",
	"The":                                            "the",
	strings.Repeat("x", 500):                         strings.Repeat("x", 24),
}

func TestNameFrom(t *testing.T) {
	t.Parallel()
	for text, want := range namesFromText {
		if got := NameFrom(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func FuzzNameFromIsValid(f *testing.F) {
	for text := range namesFromText {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{NameFrom(text), NameForFile(text)} {
			if err := ValidName(name); err != nil || IsDropping(name+".toml") {
				t.Errorf("%q: %v", name, err)
			}
		}
	})
}

func TestIsDropping(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]bool{
		".a.toml.swp": true, "a.toml~": true, "#a.toml#": true, ".#a.toml": true, "4913": true, ".DS_Store": true,
		"a.toml.orig": true, "a.toml___jb_tmp___": true, "a.toml.tmp.123.456": true, "Thumbs.db": true,
		"a.toml": false, "4913.toml": false, "tmp.toml": false, "a.toml.tmp.toml": false, "a.tml": false,
	} {
		if IsDropping(name) != want {
			t.Errorf("%q: want %v", name, want)
		}
	}
}
