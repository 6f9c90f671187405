package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"goal/core/forge/forgetest"
)

// TestForge runs testdata/forge, whose README lists its commands. Each script has a repository on one real Gitea.
func TestForge(t *testing.T) {
	gitea := forgetest.Gitea(t)
	t.Cleanup(forgetest.Stop)
	source, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	goSettings, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	caches := strings.Split(string(goSettings), "\n")
	cmds := map[string]func(*testscript.TestScript, bool, []string){
		"project": cmdProject, "as": cmdAs, "ci": cmdCI, "fault": cmdFault, "asked": cmdAsked, "killed": cmdKilled,
		"conflicts": cmdConflicts, "day": cmdDay,
	}
	maps.Copy(cmds, commands)
	testscript.Run(t, testscript.Params{
		Dir:       "../../testdata/forge",
		Cmds:      cmds,
		Condition: condition,
		Setup: func(env *testscript.Env) error {
			p := &project{gitea: gitea, front: forgetest.NewFront(t, gitea.Handler()), name: gitea.NewRepo(t)}
			env.Values[projectKey{}] = p
			env.Setenv("GITEA_TOKEN", gitea.Tokens[forgetest.Bot])
			env.Setenv("REMOTE",
				strings.Replace(p.front.URL, "//", "//"+forgetest.Bot+":"+forgetest.Password+"@", 1)+"/"+p.name+".git")
			// The action builds goal from this source.
			env.Setenv("SOURCE", source)
			env.Setenv("GOCACHE", caches[0])
			env.Setenv("GOMODCACHE", caches[1])
			env.Setenv("GOPROXY", "off")
			return setup(env)
		},
	})
}

type projectKey struct{}

type project struct {
	gitea *forgetest.Forge
	front *forgetest.Front
	name  string
}

func projectOf(ts *testscript.TestScript) *project { return ts.Value(projectKey{}).(*project) }

// call tries again for as long as Gitea says that it is still checking a request.
func (p *project) call(ts *testscript.TestScript, user, method, path, body string) (answer []byte) {
	var status int
	poll(ts, path, func() bool {
		var err error
		status, answer, err = p.gitea.Call(user, method, "/repos/"+p.name+path, body)
		ts.Check(err)
		return status != http.StatusMethodNotAllowed
	})
	if status >= http.StatusMultipleChoices {
		ts.Fatalf("status %d: %s", status, answer)
	}
	return answer
}

func cmdProject(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Exec("sh", "-ec", `git clone -q "$REMOTE" team; mkdir -p repo; cp -R repo/. team; rm -r repo; cd team
		git add -A; git commit -q --allow-empty -m Start; git push -q; git clone -q "$REMOTE" ../repo`))
	ts.Check(ts.Chdir("repo"))
}

func cmdAs(ts *testscript.TestScript, _ bool, args []string) {
	answer := projectOf(ts).call(ts, args[0], args[1], args[2], strings.Join(args[3:], " "))
	_, err := ts.Stdout().Write(answer)
	ts.Check(err)
}

func cmdCI(ts *testscript.TestScript, _ bool, args []string) {
	p := projectOf(ts)
	var request forgetest.Object
	ts.Check(json.Unmarshal(p.call(ts, forgetest.Owner, "GET", "/pulls/1", ""), &request))
	status := fmt.Sprintf(`{"context":"tests","state":%q,"description":%q}`, args[0], strings.Join(args[1:], " "))
	p.call(ts, forgetest.Owner, "POST", "/statuses/"+request.Head.SHA, status)
}

func cmdConflicts(ts *testscript.TestScript, _ bool, _ []string) {
	poll(ts, "a conflict", func() bool {
		return bytes.Contains(projectOf(ts).call(ts, forgetest.Owner, "GET", "/pulls/1", ""), []byte(`"mergeable":false`))
	})
}

func cmdDay(ts *testscript.TestScript, _ bool, _ []string) {
	clock := fileClock(ts.Getenv(clockVariable))
	start := clock.Now()
	for hour := range 24 {
		poll(ts, "an hour", func() bool { return clock.Now().Sub(start).Hours() > float64(hour+1) })
	}
}

func cmdFault(ts *testscript.TestScript, neg bool, args []string) {
	front := projectOf(ts).front
	if neg {
		front.Intercept(nil)
		return
	}
	status, _ := strconv.Atoi(args[0])
	times, _ := strconv.ParseInt(args[1], 10, 64)
	pattern := regexp.MustCompile(args[2])
	var met atomic.Int64
	front.Intercept(func(w http.ResponseWriter, r *http.Request, forge http.Handler) {
		if !pattern.MatchString(r.Method+" "+r.URL.Path) || met.Add(1) > times {
			forge.ServeHTTP(w, r)
			return
		}
		if len(args) > 3 {
			w.Header().Set("Retry-After", args[3])
		}
		w.WriteHeader(status)
	})
}

func cmdAsked(ts *testscript.TestScript, _ bool, args []string) {
	most, _ := strconv.ParseInt(args[0], 10, 64)
	asked := projectOf(ts).front.Requests.Swap(0)
	ts.Logf("%d requests", asked)
	if asked > most {
		ts.Fatalf("the forge was asked %d times", asked)
	}
}

// cmdKilled runs a command until it gets to its end. Each time that the forge has carried
// out a write that it had not seen before, the command is killed before it hears the answer.
func cmdKilled(ts *testscript.TestScript, _ bool, args []string) {
	var (
		mu      sync.Mutex
		running *os.Process
		seen    = map[string]bool{}
	)
	front, branches := projectOf(ts).front, regexp.MustCompile(`refs/heads/[\w/-]+`)
	front.Intercept(func(w http.ResponseWriter, r *http.Request, forge http.Handler) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		write := string(body)
		if strings.Contains(r.URL.Path, ".git/") {
			write = string(branches.Find(body))
		}
		mu.Lock()
		defer mu.Unlock()
		if write == "" || seen[write] || strings.HasSuffix(r.URL.Path, "upload-pack") {
			forge.ServeHTTP(w, r)
			return
		}
		seen[write] = true
		forge.ServeHTTP(httptest.NewRecorder(), r)
		_ = running.Kill()
		w.WriteHeader(http.StatusBadGateway)
	})
	defer front.Intercept(nil)
	for kills := range 20 {
		cmd := command(ts, args)
		cmd.Stdout, cmd.Stderr, cmd.WaitDelay = ts.Stdout(), ts.Stdout(), time.Second
		mu.Lock()
		err := cmd.Start()
		running = cmd.Process
		mu.Unlock()
		ts.Check(err)
		if err := cmd.Wait(); cmd.ProcessState.Exited() {
			fmt.Fprintf(ts.Stdout(), "killed %d times\n", kills)
			ts.Check(err)
			return
		}
		cmdClock(ts, false, []string{"add", "11m"}) // Its lease runs out.
	}
	ts.Fatalf("it keeps writing new things")
}
