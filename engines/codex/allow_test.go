//go:build unix

package codex

import (
	"testing"

	"goal/plugins"
)

func TestAllowList(t *testing.T) {
	t.Parallel()
	list := newAllowList(plugins.Session{Dir: "/repo", Allow: []string{"gh run view", "make && make test", " "}})
	approval := func(script string) params {
		return params{
			Kind:    "command",
			Cwd:     "/repo",
			Command: "/bin/bash -lc " + plugins.Quote(script),
		}
	}
	for _, script := range []string{
		"gh run view", "gh run view 12 --json=status,url", `gh run view -q '.jobs[] | $x' "a b"`, "make && make test",
	} {
		if !list.permits(approval(script)) {
			t.Errorf("refused %q", script)
		}
	}
	for _, script := range []string{
		"", "gh run", "gh run viewer", "X=1 gh run view", "make", "make && make test more", "gh run view ; id",
		"gh run view && id",
		"gh run view | sh", "gh run view &", "gh run view > a", "gh run view \nid", "gh run view $(id)", "gh run view `id`",
		`gh run view "$(id)"`, "gh run view $HOME", "gh run view <(id)", "gh run view *", `gh run view \'; id #'`,
		"gh run view 'open",
	} {
		if list.permits(approval(script)) {
			t.Errorf("permitted %q", script)
		}
	}
	for _, p := range []params{
		{Kind: "command", Cwd: "/elsewhere", Command: "/bin/bash -lc 'gh run view'"},
		{Kind: "command", Cwd: "/repo", Command: "/repo/bash -lc 'gh run view'"},
		{Kind: "command", Cwd: "/repo", Command: "/usr/bin/python3 -c 'gh run view'"},
		{Kind: "writeStdin", Cwd: "/repo", Command: "/bin/bash -lc 'gh run view'"},
	} {
		if list.permits(p) {
			t.Errorf("permitted %s %q in %s", p.Kind, p.Command, p.Cwd)
		}
	}
}
