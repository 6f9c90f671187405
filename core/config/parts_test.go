package config

import (
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestAPathIsOneWordWhicheverQuotesAreOpen(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("needs sh")
	}
	for _, path := range []string{"pkg/a", "a b", `it's "$HOME" \ ` + "`id`", "a;b*", "é界\n{}"} {
		for _, word := range []string{`\<{}\>`, `"<{}>"`, `'<{}>'`, `\<"{}"\>`, `"<"'{}'">"`} {
			command := withPath("printf '[%s]' "+word, path)
			if out, err := exec.Command("sh", "-c", command).Output(); err != nil || string(out) != "[<"+path+">]" {
				t.Errorf("%s printed %q (%v)", command, out, err)
			}
		}
	}
	if got := withPath("rm {}", "-rf"); got != "rm ./-rf" {
		t.Errorf("a path that looks like a flag gave %q", got)
	}
}

func TestPartsAreNamedAfterWhatTellsTheirPathsApart(t *testing.T) {
	t.Parallel()
	var names []string
	for _, part := range PartsOf([]string{"src/pkg/Lexer", "src/pkg/lexer", "src/tools/gen.go"}) {
		names = append(names, part.Name)
	}
	if want := []string{"pkg-lexer", "pkg-lexer-2", "tools-gen-go"}; !slices.Equal(names, want) {
		t.Errorf("got %q, want %q", names, want)
	}
}

func TestParseParts(t *testing.T) {
	t.Parallel()
	part := func(name, more string) string {
		return "[[part]]\nname = '" + name + "'\nobjective = 'o'\n" + more + "\n"
	}
	block := func(parts ...string) string { return "1. Steps\n\n```toml\n" + strings.Join(parts, "") + "```\n" }
	good := block(part("b", "after = 'a'"), part("a", "check = ['x', 'y']"))
	for plan, want := range map[string]string{
		good:                                   "a b",
		strings.ReplaceAll(good, "\n", "\r\n"): "a b",
		"\ufeff" + good:                        "a b",
		"```toml\nport = 1\n```\n" + good:      "a b",
		block(part("a", "")) + block(part("b", "")): "a b",
		"No parts":                                            "no ```toml block",
		block(part("a", "check = x")):                         "not valid TOML",
		block(part("a", ""), part("A", "")):                   "two parts are named A",
		block(part("a/b", "")):                                "cannot be a name",
		block(part("a--b", "")):                               "cannot name a part",
		block("[[part]]\nname = 'a'\n"):                       "has no objective",
		block(part("lexer", ""), part("b", "after = 'lexr'")): "did you mean lexer",
		block(part("a", "after = 'a'")):                       "circle among a",
		block(strings.Repeat(part("a", ""), MostParts+1)):     "may have 500",
	} {
		parts, err := ParseParts([]byte(plan))
		var got []string
		for _, part := range parts {
			got = append(got, part.Name)
		}
		if err != nil {
			got = []string{err.Error()}
		}
		if !strings.Contains(strings.Join(got, " "), want) {
			t.Errorf("%.200q: got %q, want %q", plan, got, want)
		}
	}
}
