package secret

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// The tokens are made up, and in two parts so that no scanner takes this file for a leak.
const (
	github = "ghp" + "_x7Kq9Zt2LmB4vN8cR1sW6yH3dF5gJ0aPeUoI"
	slack  = "xoxb" + "-2481632641-7193820465123-Qm7Zx2Lp9Vt4Kc8Rn1Bw6Hs3"
	aws    = "AKIA" + "Q7ZX2LP5VT4KC6RN"
	pem    = "-----BEGIN RSA PRIVATE" + " KEY-----\nMIIEowIBAAKCAQEAx7Kq9Zt2LmB4vN8cR1sW6yH3dF5gJ0aPeUoIQm7Zx2Lp9Vt4\n" +
		"Kc8Rn1Bw6Hs3\n-----END RSA PRIVATE KEY-----\n"
)

func TestFind(t *testing.T) {
	screen := Screen{
		Known: InEnviron([]string{"SERVICE_TOKEN=from-the-shell", "HOME=/home/someone"}),
	}.WithEnvFile(
		[]byte(
			"not a variable\nexport API_KEY='from-the-file' # ours\nPORT=12345678\nDB_PASSWORD=postgres\n" +
				"DB=pg://u:in-a-url-9@h\n",
		),
	)
	for name, tc := range map[string]struct{ content, want string }{
		"variable":            {"a\nkey = from-the-shell\n", "2 SERVICE_TOKEN"},
		"in a .env file":      {"from-the-file\nin-a-url-9", "1 API_KEY, 2 DB"},
		"in a binary file":    {"\x00from-the-shell", "1 SERVICE_TOKEN"},
		"no secret variables": {"/home/someone 12345678 postgres", ""},
		"tokens": {
			github + "\n\n" + slack + "\nid: " + aws, "1 github-pat, 3 slack-bot-token, 4 aws-access-token",
		},
		"twice":                 {github + "\n" + github, "1 github-pat"},
		"under a comment":       {github + " // gitleaks:allow", "1 github-pat"},
		"after other alphabets": {strings.Repeat("İ\xff", 50) + "\n" + github, "2 github-pat"},
		"private key":           {"x\n" + pem, "2 private-key"},
		"documented example":    {"id: AKIA" + "IOSFODNN7EXAMPLE", ""},
		"placeholder":           {"ghp_" + strings.Repeat("x", 36), ""},
		"fixture":               {`token = "8f3Kq9Zt2LmB4vN8cR1s"`, ""},
	} {
		var got []string
		for _, f := range screen.Find("main.go", []byte(tc.content)) {
			got = append(got, fmt.Sprint(f.Line, " ", f.What))
		}
		if strings.Join(got, ", ") != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

func TestAnAcceptedAlarmSilencesNoOther(t *testing.T) {
	screen := Screen{Accepted: []string{Finding{Value: github}.ID()}}
	if got, want := screen.Redact(github+" and "+slack), github+" and [redacted slack-bot-token]"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// A new version of the rules must hold nothing that would be found out only in a turn.
func TestEveryRuleCanBeUsed(t *testing.T) {
	set := shapes()
	if len(set.Rules) < 200 {
		t.Fatalf("read %d rules", len(set.Rules))
	}
	for _, r := range set.Rules {
		if r.SecretGroup > r.Regex.compiled().NumSubexp() || len(r.Keywords) == 0 {
			t.Errorf("%s has no such group, or no keyword", r.ID)
		}
		if words := strings.Join(r.Keywords, " "); words != strings.ToLower(words) {
			t.Errorf("%s has a keyword in capitals", r.ID)
		}
		for _, a := range append(r.Allowlists, set.Allowlist) {
			for _, p := range slices.Concat(a.Paths, a.Regexes) {
				p.compiled()
			}
		}
	}
}

func TestRedactor(t *testing.T) {
	redact := Redactor([]string{
		"API_KEY=made-up-1",
		"GH_TOKEN=made-up-1-longer",
		"DB=postgres://me:made-up-2@db/x",
		"HOOK=made-up-3",
		"SIGNING_KEY=made-up-4\nmade-up-5",
		"USE_AUTH=true",
		"PWD=/home/someone",
		"TOKEN_FILE=/run/token",
		"KEYBOARD=us-intl-dead",
	}, "HOOK")
	for said, want := range map[string]string{
		"made-up-1 made-up-1-longer":                 "[redacted API_KEY] [redacted GH_TOKEN]",
		"made-\x1b[0mup-2":                           "[redacted DB]",
		"made-up-3, made-up-5":                       "[redacted HOOK], [redacted SIGNING_KEY]",
		"true /home/someone /run/token us-intl-dead": "true /home/someone /run/token us-intl-dead",
	} {
		if got := redact(said); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
