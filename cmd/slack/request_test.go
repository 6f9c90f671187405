package slack

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestReadRequest(t *testing.T) {
	t.Parallel()
	for written, want := range map[string]request{
		"<@UB> /loop 5m check it":     {addressed: true, verb: verbLoop, rest: "5m check it"},
		"<@UB|goal>: SET\nfix a&lt;b": {addressed: true, verb: verbSet, rest: "fix a<b"},
		"<@UB>\u00a0status parser":    {addressed: true, verb: verbStatus, rest: "parser"},
		"stop the loop <@UB>":         {addressed: true, verb: verbStop},
		"<@UB> :octagonal_sign:":      {addressed: true, verb: verbStop},
		"<@UB>":                       {addressed: true, verb: verbHelp},
		"<@UB> list?":                 {addressed: true, verb: verbList},
		"<@UB> list what failed":      {addressed: true},
		"<@UB> stop using the lexer":  {addressed: true},
		"stop":                        {},
		"<@UBOB> set the table":       {aside: true},
		"&lt;@UB&gt; set the table":   {},
	} {
		got := readRequest(written, "UB")
		got.whole = ""
		if got != want {
			t.Errorf("%q: got %+v, want %+v", written, got, want)
		}
	}
}

func TestPlain(t *testing.T) {
	t.Parallel()
	for written, want := range map[string]string{
		"see <https://example.com/?a=1&amp;b=2>":  "see https://example.com/?a=1&b=2",
		"fix <http://main.py|main.py>":            "fix main.py",
		"read <https://example.com/x|the report>": "read the report (https://example.com/x)",
		"ask <#C1|builds>, <!here|@here>":         "ask #builds, @here",
		"&amp;lt; stays":                          "&lt; stays",
	} {
		if got := plain(written, "UB"); got != want {
			t.Errorf("%q: got %q, want %q", written, got, want)
		}
	}
}

func TestFlags(t *testing.T) {
	t.Parallel()
	for said, refused := range map[string]bool{
		`fix it --check "make test"`: true, "--allow=rm fix it": true, "fix it —mode full": true, "fix it\n--turns 9": true,
		"document `--check`": false, "```\ngo test --short\n```": false, "fix it -- soon — please": false, "a--b": false,
	} {
		if err := refuseFlags(said); (err != nil) != refused {
			t.Errorf("%q: %v", said, err)
		}
	}
	for said, want := range map[string]string{
		"--plan port it": "port it", "port it —plan": "port it", "--plan": "", "--planet x": "--planet x",
	} {
		if rest, plan := withoutPlanFlag(said); rest != want || plan != (want != said) {
			t.Errorf("%q: got %q and %v", said, rest, plan)
		}
	}
}

func TestQuotes(t *testing.T) {
	t.Parallel()
	for said, want := range map[string][]string{
		`“0 9 * * *” "sum up"`: {"0 9 * * *", "sum up"},
		`"6h" say "hello"`:     {"6h", `say "hello"`},
		`"6h" "a" or "b"`:      {"6h", `"a" or "b"`},
		`5m say "hello"`:       {`5m say "hello"`},
	} {
		if got := pieces(said); !slices.Equal(got, want) {
			t.Errorf("%s: got %q", said, got)
		}
	}
}

func TestSplitLosesNothingThatFits(t *testing.T) {
	t.Parallel()
	for separator, said := range map[string]string{
		"\n": strings.Repeat("a step of the plan\n", 1000) + "end",
		"":   "a" + strings.Repeat("…", 5000),
	} {
		parts := split(said)
		unfit := func(part string) bool { return len(part) > longestPost || !utf8.ValidString(part) }
		if strings.Join(parts, separator) != said || slices.ContainsFunc(parts, unfit) {
			t.Errorf("%.20q came out in %d parts that are not it", said, len(parts))
		}
	}
	parts := split(strings.Repeat("x", 1<<20))
	if len(parts) != mostParts+1 || !strings.Contains(parts[mostParts], "too long") {
		t.Errorf("a megabyte came out in %d parts", len(parts))
	}
}
