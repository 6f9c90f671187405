package forge

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func environment(entries string) func(string) string {
	values := map[string]string{}
	for entry := range strings.FieldsSeq(entries) {
		name, value, _ := strings.Cut(entry, "=")
		values[name] = value
	}
	return func(name string) string { return values[name] }
}

func TestWhereATokenGoes(t *testing.T) {
	for _, c := range [][3]string{
		{"git@github.com:o/r.git", "GITEA_TOKEN=t GITHUB_TOKEN=t", "GITHUB_TOKEN to https://api.github.com/o/r"},
		{"https://me:pw@GitHub.com/o/r/", "GH_TOKEN=t GITHUB_TOKEN=t", "GH_TOKEN to https://api.github.com/o/r"},
		{"ssh://git@ssh.github.com:443/o/r", "GH_TOKEN=t GH_ENTERPRISE_TOKEN=t", "GH_TOKEN to https://api.github.com/o/r"},
		{"https://github.com.example.com/o/r", "GH_TOKEN=t", "set GITEA_TOKEN if that is a Gitea"},
		{"https://github.com@example.com/o/r", "GH_TOKEN=t", "set GITEA_TOKEN if that is a Gitea"},
		{"git@example.com:o/r", "GH_TOKEN=t GH_HOST=example.com", "GH_TOKEN to https://example.com/api/v3/o/r"},
		{"git@a.ghe.com:o/r", "GH_TOKEN=t GH_HOST=a.ghe.com", "GH_TOKEN to https://api.a.ghe.com/o/r"},
		{
			"git@example.com:o/r", "GITHUB_TOKEN=t GITHUB_SERVER_URL=https://example.com",
			"GITHUB_TOKEN to https://example.com/api/v3/o/r",
		},
		{
			"git@example.com:o/r", "GITEA_TOKEN=t GITHUB_SERVER_URL=https://example.com",
			"GITEA_TOKEN to https://example.com/o/r",
		},
		{
			"https://example.com:3000/git/o/r.git", "GITEA_TOKEN=t GH_TOKEN=t",
			"GITEA_TOKEN to https://example.com:3000/git/o/r",
		},
		{"http://127.0.0.1:3000/o/r", "GITEA_TOKEN=t", "GITEA_TOKEN to http://127.0.0.1:3000/o/r"},
		{"http://example.com/o/r", "GITEA_TOKEN=t", "unencrypted"},
		{
			"ssh://git@example.com:22/o/r", "GITEA_TOKEN=t GITEA_SERVER_URL=http://example.com:3000/",
			"GITEA_TOKEN to http://example.com:3000/o/r",
		},
		{"https://example.org/o/r", "GITEA_TOKEN=t GITEA_SERVER_URL=https://example.com", "names another host"},
		{"https://example.com/o/r", "GH_TOKEN=t GITEA_SERVER_URL=https://example.com", "set GITEA_TOKEN"},
		{"../remote.git", "GH_TOKEN=t", "on no forge"},
		{`C:\remote.git`, "GH_TOKEN=t", "on no forge"},
		{"https://github.com/o", "GH_TOKEN=t", "names no OWNER/REPOSITORY"},
	} {
		at, err := Locate(c[0], environment(c[1]))
		var token Token
		if err == nil {
			token, err = FindToken(t.Context(), at, environment(c[1]))
		}
		got := fmt.Sprint(token, " to ", at)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c[2]) {
			t.Errorf("%s with %s: got %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestTokenOfGH(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs sh")
	}
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	at := must(Locate("git@github.com:o/r", environment("")))
	_, err := FindToken(t.Context(), at, environment(""))
	want(t, fmt.Sprint(err), "there is no token for github.com: set GH_TOKEN, or run `gh auth login`")
	want(t, os.WriteFile(filepath.Join(dir, "gh"), []byte("#!/bin/sh\necho \"$*\"\n"), 0o700), nil)
	want(t, must(FindToken(t.Context(), at, environment(""))).secret, "auth token --hostname github.com")
}

func TestAnAgentsWordsStayText(t *testing.T) {
	for said, shown := range map[string]string{
		"- **a** `x<y @z`":             "- **a** `x<y @z`",
		"```go\n@a <b>\n```":           "```go\n@a <b>\n```",
		"@all <!-- x ![a](b)":          "@·all &lt;!-- x !·[a](b)",
		"/approve\n/merge a/b":         "·/approve\n·/merge a/b",
		"```\nnever closed":            "\\`\\`\\`\nnever closed",
		"\\`@all`":                     "\\\\`@all`",
		"a\x1b[2Jb":                    "ab",
		markStart + "line-1" + markEnd: "&lt;!-- goal answers: line-1 -->",
	} {
		want(t, strings.ReplaceAll(fit(said, 1000, prose), "\u2060", "·"), shown)
	}
}
