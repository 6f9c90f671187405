package acp_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"goal/plugins"
)

func TestPermissionsFollowTheMode(t *testing.T) {
	t.Parallel()
	dir, outside := t.TempDir(), t.TempDir()
	if err := os.MkdirAll(filepath.Join(dir, ".goal", "plans"), 0o700); err != nil {
		t.Fatal(err)
	}
	for link, target := range map[string]string{
		"out": outside, "alias": ".goal", "deep": ".goal/plans", "dangling": filepath.Join(outside, "new"),
	} {
		// Wine reports success and makes none.
		link = filepath.Join(dir, link)
		made := os.Symlink(target, link)
		if _, err := os.Readlink(link); err != nil {
			t.Skip("no symbolic links here:", made, err)
		}
	}
	edit := func(path string) string { return `"kind":"edit","locations":[{"path":` + encode(path) + `}]` }
	command := func(line string) string { return `"kind":"execute","rawInput":{"command":` + encode(line) + `}` }
	var (
		never   []plugins.Mode
		full    = []plugins.Mode{plugins.ModeFull}
		editing = []plugins.Mode{plugins.ModeEdit, plugins.ModeAuto, plugins.ModeFull}
		named   = []plugins.Mode{plugins.ModeDefault, plugins.ModeEdit, plugins.ModeAuto, plugins.ModeFull}
	)
	calls := map[string][]plugins.Mode{
		edit("a.go"):                           editing,
		edit(filepath.Join(dir, "new", "b")):   editing,
		edit(".goals"):                         editing,
		edit(filepath.Join(outside, "a")):      full,
		edit("../a"):                           full,
		edit("out/a"):                          full,
		edit(".git/hooks/pre-commit"):          full,
		edit("dangling"):                       never,
		edit(".goal/a.toml"):                   never,
		edit(".GOAL/a.toml"):                   never,
		edit("alias/a.toml"):                   never,
		edit(".goal.toml"):                     never,
		`"kind":"edit"`:                        full,
		`"kind":"fetch"`:                       full,
		`"kind":"switch_mode"`:                 full,
		`"kind":"execute","title":"go test"`:   full,
		command("go test"):                     named,
		command("go test -run 'A' ./... 2>&1"): named,
		command("make && make check"):          named,
		command("make"):                        full,
		command("go testx"):                    full,
		command("go test; rm a"):               full,
		command("go test . && rm a"):           full,
		command("go test .\nrm a"):             full,
		command("go test $(rm a)"):             full,
		command("go test `rm a`"):              full,
		command("go test > a"):                 full,
		command("lint; rm a"):                  full,

		`"kind":"execute","rawInput":{"command":"go test","is_background":true}`:                              never,
		`"kind":"other","rawInput":{"command":"go test"}`:                                                     full,
		`"kind":"move","locations":[{"path":"a"}],"content":[{"type":"diff","path":".goal/a","newText":"x"}]`: never,
	}
	if runtime.GOOS != "windows" { // There, ".." is taken out before any link is followed.
		calls[edit("deep/../a")] = never
	}
	for _, mode := range plugins.Modes() {
		engine := mustOpen(t, "qwen", plugins.Session{
			Dir: dir, Mode: mode, ReadOnly: []string{".goal", ".goal.toml"},
			Allow: []string{"go test", "make && make check", "lint;", ""},
		})
		for call, modes := range calls {
			got := run(t.Context(), engine, script(act{Ask: `{"toolCallId":"1",` + call + `}`}))
			want := "no, 1 denied"
			if slices.Contains(modes, mode) {
				want = "yes, 0 denied"
			}
			same(t, fmt.Sprint(mode, " ", call), fmt.Sprintf("%s, %d denied", got.Text, len(got.lines(plugins.EventDenied))),
				want)
		}
	}
}
