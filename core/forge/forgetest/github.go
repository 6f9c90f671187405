package forgetest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

var sharedGitHub = sync.OnceValues(startGitHub)

// GitHub returns this process's copy of npm's `emulate`, which the first call starts.
// It has no git transport, no commit statuses and no conditional requests.
func GitHub(t testing.TB) *Forge {
	t.Helper()
	Need(t, "emulate")
	forge, err := sharedGitHub()
	if err != nil {
		t.Fatal(err)
	}
	return forge
}

func startGitHub() (*Forge, error) {
	dir, port, err := place()
	if err != nil {
		return nil, err
	}
	forge := &Forge{URL: "http://127.0.0.1:" + port, Tokens: map[string]string{}}
	forge.api = forge.URL
	tokens, users := "tokens:\n", "github:\n  users:\n"
	for _, user := range []string{Owner, Bot, Reviewer, Reader, Stranger} {
		forge.Tokens[user] = "token-of-" + user
		tokens += fmt.Sprintf("  %s: {login: %s, scopes: [repo]}\n", forge.Tokens[user], user)
		users += fmt.Sprintf("    - login: %s\n", user)
	}
	if err := os.WriteFile(filepath.Join(dir, "seed.yaml"), []byte(tokens+users), 0o600); err != nil {
		return nil, err
	}
	cmd := exec.Command("emulate", "start", "--service=github", "--host=127.0.0.1", "--port="+port, "--seed=seed.yaml")
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH")}
	return forge, serve(cmd, forge.URL+"/rate_limit")
}
