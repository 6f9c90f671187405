// Package forgetest runs forges on loopback for tests: a real Gitea, and an emulator of GitHub.
package forgetest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// The users of every forge. Owner owns each repository, Bot and Reviewer may write
// to it, Reader was invited to read it, and Stranger only knows where it is.
const (
	Owner    = "olive"
	Bot      = "robot"
	Reviewer = "rita"
	Reader   = "reed"
	Stranger = "stan"
)

// Password is every user's on Gitea.
const Password = "test-pass-123"

const settings = `WORK_PATH = %[1]s
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[2]s
ROOT_URL = http://127.0.0.1:%[2]s/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = %[1]s/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[api]
MAX_RESPONSE_ITEMS = 5
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`

// Forge is a server that tests share.
type Forge struct {
	URL string
	// Tokens has each user's token.
	Tokens map[string]string

	api   string
	repos atomic.Int64
}

var (
	sharedGitea = sync.OnceValues(startGitea)
	stopping    sync.Mutex
	stops       []func()
)

// Stop ends every server that was started. Call it from TestMain.
func Stop() {
	stopping.Lock()
	defer stopping.Unlock()
	for _, stop := range stops {
		stop()
	}
}

// Need skips a test when a program is not on PATH. Where every tool is required, it fails it.
func Need(t testing.TB, program string) {
	t.Helper()
	_, err := exec.LookPath(program)
	if err != nil && os.Getenv("GOAL_TEST_AGENTS") == "required" {
		t.Fatalf("GOAL_TEST_AGENTS=required, but %s is not installed", program)
	}
	if err != nil {
		t.Skipf("%s is not on PATH", program)
	}
}

// Gitea returns this process's Gitea, which the first call starts. Its pages hold five items.
func Gitea(t testing.TB) *Forge {
	t.Helper()
	Need(t, "gitea")
	forge, err := sharedGitea()
	if err != nil {
		t.Fatal(err)
	}
	return forge
}

func startGitea() (*Forge, error) {
	dir, port, err := place()
	if err != nil {
		return nil, err
	}
	// Gitea refuses root, and another user may not be able to reach the place where it is installed.
	script := `cp "$(command -v gitea)" gitea; [ "$(id -u)" != 0 ] || chown -R nobody .`
	prepare := exec.Command("sh", "-ec", script)
	prepare.Dir = dir
	err = os.WriteFile(filepath.Join(dir, "app.ini"), fmt.Appendf(nil, settings, dir, port), 0o600)
	if _, failure := output(prepare); err != nil || failure != nil {
		return nil, errors.Join(err, failure)
	}
	gitea := func(args ...string) *exec.Cmd {
		args = append([]string{filepath.Join(dir, "gitea"), "--config", filepath.Join(dir, "app.ini")}, args...)
		if os.Getuid() == 0 {
			args = append([]string{"setpriv", "--reuid=nobody", "--regid=65534", "--clear-groups", "--pdeathsig=KILL"}, args...)
		}
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
		return cmd
	}
	if _, err := output(gitea("migrate")); err != nil {
		return nil, err
	}
	forge := &Forge{URL: "http://127.0.0.1:" + port, Tokens: map[string]string{}}
	forge.api = forge.URL + "/api/v1"
	for _, user := range []string{Owner, Bot, Reviewer, Reader, Stranger} {
		said, err := output(gitea("admin", "user", "create", "--username", user, "--password", Password,
			"--email", user+"@example.com", "--must-change-password=false", "--access-token"))
		if err != nil {
			return nil, err
		}
		_, token, _ := strings.Cut(said, "successfully created... ")
		forge.Tokens[user], _, _ = strings.Cut(token, "\n")
	}
	return forge, serve(gitea("web"), forge.api+"/version")
}

// place finds a directory and a port for a server.
func place() (dir, port string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", "", err
	}
	defer listener.Close()
	_, port, _ = net.SplitHostPort(listener.Addr().String())
	dir, err = os.MkdirTemp("", "forge")
	return dir, port, err
}

func output(cmd *exec.Cmd) (string, error) {
	said, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, said)
	}
	return string(said), nil
}

// serve starts a server, and waits until a URL answers.
func serve(cmd *exec.Cmd, probe string) error {
	log, err := os.Create(filepath.Join(cmd.Dir, "server.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	stopping.Lock()
	stops = append(stops, func() { _, _, _ = cmd.Process.Kill(), cmd.Wait(), os.RemoveAll(cmd.Dir) })
	stopping.Unlock()
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if response, err := http.Get(probe); err == nil {
			return response.Body.Close()
		}
	}
	said, err := os.ReadFile(log.Name())
	return cmp.Or(err, fmt.Errorf("%s did not start:\n%s", cmd, said))
}

// Call sends a user's request to the API, and returns the answer's status and body.
func (f *Forge) Call(user, method, path, body string) (int, []byte, error) {
	request, err := http.NewRequest(method, f.api+path, strings.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "token "+f.Tokens[user])
	// Gitea gives out tokens only for a password.
	if strings.HasSuffix(path, "/tokens") {
		request.SetBasicAuth(user, Password)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	return response.StatusCode, answer, err
}

// Object is what tests read of any answer.
type Object struct {
	ID, Number        int64
	Title, Body, Path string
	SHA, SHA1, Token  string
	Head              struct{ SHA string }
	Object            struct{ SHA string }
	Tree              struct{ SHA string }
}

// Do is [Forge.Call] for a request that must succeed. It returns the answer as a list, even of one.
func (f *Forge) Do(t testing.TB, user, method, path, body string) []Object {
	t.Helper()
	status, answer, err := f.Call(user, method, path, body)
	if err != nil || status >= http.StatusMultipleChoices {
		t.Fatalf("%s %s: status %d, %v\n%s", method, path, status, err, answer)
	}
	if !bytes.HasPrefix(answer, []byte("[")) {
		answer = fmt.Appendf(nil, "[%s]", answer)
	}
	var objects []Object
	_ = json.Unmarshal(answer, &objects) // A field of another shape is one that no test reads.
	return objects
}

// NewRepo makes a public repository of [Owner]'s with one commit on main, and returns OWNER/NAME.
func (f *Forge) NewRepo(t testing.TB) string {
	t.Helper()
	name := fmt.Sprint("project", f.repos.Add(1))
	f.Do(t, Owner, "POST", "/user/repos", `{"name":"`+name+`","auto_init":true,"default_branch":"main"}`)
	write, read := "write", "read"
	if f.api == f.URL {
		write, read = "push", "pull"
	}
	for user, access := range map[string]string{Bot: write, Reviewer: write, Reader: read} {
		f.Do(t, Owner, "PUT", "/repos/"+Owner+"/"+name+"/collaborators/"+user, `{"permission":"`+access+`"}`)
	}
	return Owner + "/" + name
}
