package config

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

func TestEditsTouchOnlyTheirKey(t *testing.T) {
	t.Parallel()
	type change func([]byte) ([]byte, error)
	set := func(key Key, value Value) change {
		return func(data []byte) ([]byte, error) { return Set(data, key, value) }
	}
	unset := func(key Key) change { return func(data []byte) ([]byte, error) { return Unset(data, key) } }
	copyFrom := func(src string, key Key) change {
		return func(data []byte) ([]byte, error) { return CopyKey(data, []byte(src), key) }
	}
	pause := set(KeyPaused, Bool(true))
	metric := set(KeyMetric, MetricValue(Metric{Command: "new", Direction: Maximize, Patience: 9}))
	for name, c := range map[string]struct {
		change        change
		before, after string
	}{
		"aligned, with a comment": {
			pause, "# top\npaused   = false  # why\nturns = 1\n", "# top\npaused   = true  # why\nturns = 1\n",
		},
		"quoted key": {pause, "  \"paused\"=false\n", "  \"paused\"=true\n"},
		"look-alike in a string": {
			pause, "notes = '''\npaused = false\n[x]\n'''\n", "notes = '''\npaused = false\n[x]\n'''\npaused = true\n",
		},
		"look-alike in a table": {
			pause, "a = 1\n\n# m\n[metric]\npaused = false\n", "a = 1\npaused = true\n\n# m\n[metric]\npaused = false\n",
		},
		"only tables":      {pause, "# top\n\n# m\n[metric]\n", "# top\n\npaused = true\n\n# m\n[metric]\n"},
		"only comments":    {pause, "# top\n", "# top\npaused = true\n"},
		"no last line end": {pause, "\na = 1 # c", "\na = 1 # c\npaused = true"},
		"multi-line array": {
			set(KeyCheck, Text("c")), "check = [\n 'a', # ]\n 'b',\n] # end\nb = 1\n", "check = \"c\" # end\nb = 1\n",
		},
		"multi-line text":  {set(KeyNotes, Text("a\nb")), "notes = ''\n", "notes = \"\"\"\na\nb\"\"\"\n"},
		"text with quotes": {set(KeyNotes, Text(`say "a\b"`)), "notes = ''\n", "notes = 'say \"a\\b\"'\n"},
		"table in place": {metric, "[metric] # m\ncommand = 'old' # c\ntarget = 1\n\n[z]\n",
			"[metric] # m\ncommand = \"new\" # c\ndirection = \"max\"\npatience = 9\n\n[z]\n"},
		"dotted table": {
			metric, "metric.command = 'old'\na = 1\n",
			"a = 1\n\n[metric]\ncommand = \"new\"\ndirection = \"max\"\npatience = 9\n",
		},

		"unset keeps the comment": {unset(KeyPaused), "a = 1\npaused = true # why\n", "a = 1\n# why\n"},
		"unset the last line":     {unset(KeyPaused), "\na = 1\npaused = true", "\na = 1"},
		"unset nothing":           {unset(KeyPaused), "a = 1\n", "a = 1\n"},
		"unset split tables": {
			unset(KeyEngines), "a = 1\n\n[engines.a]\nb = 1\n\n# n\n[notify]\n\n[engines.b]\nb = 1\n",
			"a = 1\n\n# n\n[notify]\n",
		},

		"copy as written": {
			copyFrom("check = [\r\n 'a', # one\r\n]", KeyCheck), "check = 'b' # mine\n", "check = [\n 'a', # one\n] # mine\n",
		},
		"copy an absence": {copyFrom("", KeyCheck), "check = 'b'\na = 1\n", "a = 1\n"},
		"copy an equal":   {copyFrom(`check="b"`, KeyCheck), "check = 'b'\n", "check = 'b'\n"},
		"copy a table": {
			copyFrom("[metric]\n# c\nb = 2\n[z]", KeyMetric), "metric = {b = 1}\na = 1\n", "a = 1\n\n[metric]\n# c\nb = 2\n",
		},
		"copy a dotted key": {
			copyFrom("metric.b = 2", KeyMetric), "a = 1\n[metric]\nb = 1\n[z]\n", "a = 1\nmetric.b = 2\n[z]\n",
		},
	} {
		want := savedAs(t, c.after)
		for form, data := range savedAs(t, c.before) {
			if got, err := c.change(data); err != nil || !bytes.Equal(got, want[form]) {
				t.Errorf("%s, %s:\n got %q, %v\nwant %q", name, form, got, err, want[form])
			}
		}
	}
}

func TestSetWritesAReadableNewFile(t *testing.T) {
	t.Parallel()
	var data []byte
	for _, m := range []member{
		{"objective", Text("Fix \"it\"\nproperly\n")},
		{"metric", MetricValue(Metric{Command: "./bench", Direction: Minimize, Target: new(1.5), Patience: 5})},
		{"check", List([]string{"a", "b"})},
		{"protect", List([]string{strings.Repeat("a", 40), strings.Repeat("b", 40)})},
		{"turns", Int(3)},
		{"max_cost", Float(5)},
		{"at", Time(time.Date(2027, 3, 1, 9, 0, 0, 0, time.FixedZone("", 3600)))},
	} {
		next, err := Set(data, Key(m.name), m.value)
		data = must(t, next, err)
	}
	want := `objective = '''
Fix "it"
properly
'''
check = ["a", "b"]
protect = [
  "` + strings.Repeat("a", 40) + `",
  "` + strings.Repeat("b", 40) + `",
]
turns = 3
max_cost = 5.0
at = 2027-03-01T09:00:00+01:00

[metric]
command = "./bench"
direction = "min"
target = 1.5
`
	if diff := cmp.Diff(want, string(data)); diff != "" {
		t.Error(diff)
	}
}

func TestSetRefusesWhatItCouldNotReadBack(t *testing.T) {
	t.Parallel()
	if _, err := Set(nil, KeyObjective, Text(strings.Repeat("line of text\n", 70_000))); err != nil {
		t.Errorf("900 KB: %v", err)
	}
	for want, c := range map[string]struct{ data, text string }{
		"1 MiB":  {"", strings.Repeat("a", MaxFileSize)},
		"UTF-8":  {"", "caf\xe9"},
		"line 2": {"a = 1\nb = ", "x"},
	} {
		if _, err := Set([]byte(c.data), KeyObjective, Text(c.text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestChangedKeysComparesValues(t *testing.T) {
	t.Parallel()
	before := []byte(
		"notes = '''\na\nb'''\nturns = 1_0\nx = nan\ncheck = 'a'\npaused = true\n[metric]\na = 1\nb = 2\n[engines.a]\nb = 1",
	)
	after := []byte(
		"\ufeff# new\r\nturns=10\r\nx = nan\r\nnotes = \"a\\nb\"\r\nmetric = {b = 2, a = 1}\r\ncheck = 'b'\r\n" +
			"plan = true\r\nengines.a.b = 2",
	)
	got, err := ChangedKeys(before, after)
	if want := []Key{KeyCheck, KeyEngines, KeyPaused, KeyPlan}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
	if got, err := ChangedKeys(nil, []byte("turns = 1")); err != nil || !slices.Equal(got, []Key{KeyTurns}) {
		t.Errorf("from no file: got %v, %v", got, err)
	}
	if _, err := ChangedKeys(before, []byte("turns = ")); err == nil {
		t.Error("a broken file was compared")
	}
}

func TestShowIsOneSafeLine(t *testing.T) {
	t.Parallel()
	data := []byte("notes = \"a\\n\\u001b[2J\\u202e\"\ncheck = [\n'a',\n'b']\n[metric]\nb = 1.0\na = true")
	for key, want := range map[Key]string{
		KeyNotes: `"a\n\u001B[2J\u202E"`, KeyCheck: `["a", "b"]`, KeyMetric: "{a = true, b = 1.0}", KeyTurns: "",
	} {
		if got := Show(data, key); got != want {
			t.Errorf("%s: got %s, want %s", key, got, want)
		}
	}
}

var editSeeds = []string{
	"",
	"# c",
	"a = 1 # c\r\nb = [\r\n1, # d\r\n]",
	"\ufeff'a' = \"\"\"\n[b]\n\"\"\"\"\"\n",
	"a.b = 1\nb = 2\na.c = 3\n[a.d]\n",
	"[[a]]\nb = 1\n[b]\n[[a]]\n[a.c]\nd = {e = 1}",
	"# c\n[metric]\ncommand.x = 1\n[metric.target]\n",
	"a = {\nb = 1, # c\n}\n",
	"a = 1979-05-27 07:32:00",
}

func assertOnlyChanged(t *testing.T, before, after []byte, key Key) {
	t.Helper()
	changed, err := ChangedKeys(before, after)
	if err != nil || len(changed) > 1 || len(changed) == 1 && changed[0] != key {
		t.Fatalf("editing %q changed %v, %v: %q", key, changed, err, after)
	}
}

func FuzzSet(f *testing.F) {
	for _, seed := range editSeeds {
		f.Add([]byte(seed), "a", "two\r\nlines \\\n'''\"\"\"\"")
		f.Add([]byte(seed), "metric", "\n\\x\x7f'")
	}
	f.Fuzz(func(t *testing.T, data []byte, name, text string) {
		doc, err := readDocument(File{Data: data})
		if err != nil || !utf8.ValidString(name) || !utf8.ValidString(text) {
			return
		}
		key := Key(name)
		for want, value := range map[string]Value{
			inline(text):             Text(text),
			inline([]any{text, "x"}): List([]string{text, "x"}),
		} {
			edited, err := Set(data, key, value)
			assertOnlyChanged(t, data, must(t, edited, err), key)
			if got := Show(edited, key); got != want {
				t.Fatalf("got %s, want %s", got, want)
			}
			removed, err := Unset(edited, key)
			assertOnlyChanged(t, data, must(t, removed, err), key)
			if mustDocument(t, removed).has(key) {
				t.Fatalf("the key is still in %q", removed)
			}
			// Only a key put above the first table leaves anything behind: a blank line.
			hasRoot := len(doc.entries) > 0 && !doc.entries[0].header
			if hasRoot && !doc.has(key) && mustDocument(t, removed).text != doc.text {
				t.Fatalf("adding and removing a key left %q", removed)
			}
		}
		edited, err := Set(data, key, MetricValue(Metric{Command: text, Direction: Minimize}))
		assertOnlyChanged(t, data, must(t, edited, err), key)
		if got := mustDocument(t, edited).values[name].(table)["command"]; got != text {
			t.Fatalf("command is %q, want %q", got, text)
		}
	})
}

func FuzzCopyKey(f *testing.F) {
	for _, dst := range editSeeds {
		for _, src := range editSeeds {
			f.Add([]byte(dst), []byte(src))
		}
	}
	f.Fuzz(func(t *testing.T, dst, src []byte) {
		changed, err := ChangedKeys(dst, src)
		if err != nil {
			return
		}
		for _, key := range changed {
			edited, err := CopyKey(dst, src, key)
			assertOnlyChanged(t, dst, must(t, edited, err), key)
			dst = edited
		}
		if left, err := ChangedKeys(dst, src); err != nil || len(left) > 0 {
			t.Fatalf("%v still differ, %v: %q", left, err, dst)
		}
	})
}
