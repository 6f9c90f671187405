package tasks_test

import (
	"slices"
	"strings"
	"testing"

	"goal/core/tasks"
)

func TestUsualStyles(t *testing.T) {
	file := "\ufeff- [ ] dash\r\n  * [X] nested\r\n\r\n1. [x] numbered\n2) [ ] T2 **bold** [P]\n\n> + [ ] quoted\n\n" +
		"```\n- [ ] code\n```\n<!--\n- [ ] comment\n-->\n\n[ ] no list\n"
	want := []tasks.Task{
		{Title: "dash"}, {Title: "nested", Done: true}, {Title: "numbered", Done: true},
		{Title: "T2 **bold** [P]"}, {Title: "quoted"},
	}
	if got := tasks.Parse(file).Tasks(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestCompare(t *testing.T) {
	const file = "# Job\n\n1. [ ] a\n   with care\n2. [ ] b\n\nKeep the API.\n"
	for _, c := range []struct {
		old, now string
		adds     bool
		other    string
	}{
		{"[ ] a", "[x] a", false, ""},
		{"\n", " \r\n", false, ""},
		{"2. [ ] b", "2. [ ] new\n   in full\n   ```\n   code\n   ```\n3. [ ] b", true, ""},
		{"2. [ ] b", "2. [ ] b\n   - [ ] a step of it", true, ""},
		{"2. [ ] b\n", "", false, `"b" was removed`},
		{"[ ] b", "[x] ~~b~~", false, `"b" was removed`},
		{"[ ] b", "[-] b", false, `"b" was removed`},
		{"2. [ ] b", "<!--\n2. [ ] b\n-->", false, `"b" was removed`},
		{"2. [ ] b", "2. [x] b\n   (not needed)", false, `"(not needed)" was added`},
		{"   with care\n", "", false, `"with care" was removed`},
		{"Keep the API.", "- [ ] new\n\nKeep the API.\nOr not.", false, `"Or not." was added`},
	} {
		got := tasks.Compare(tasks.Parse(file), tasks.Parse(strings.ReplaceAll(file, c.old, c.now)))
		if got.Adds != c.adds || !strings.HasPrefix(got.Other, c.other) || (c.other == "") != (got.Other == "") {
			t.Errorf("%q to %q: got %+v", c.old, c.now, got)
		}
	}
}

func TestRestoreKeepsTicksAndNewTasks(t *testing.T) {
	got := tasks.Restore(tasks.Parse("Job\r\n* [ ] a\r\n* [ ] b"), tasks.Parse("* [x] a\n* [x] b, in part\n* [ ] c\n"))
	if want := "Job\r\n* [x] a\r\n* [ ] b\r\n- [ ] c\r\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
