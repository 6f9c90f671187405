package forge

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"goal/core/forge/forgetest"
)

// The test is the runner, and speaks its protocol to the real server.
func TestGiteaActionsLog(t *testing.T) {
	s := newScene(t, Gitea)
	var state struct {
		Runner struct{ UUID, Token string }
		Task   struct{ ID string }
	}
	asRunner := func(method, body string, args ...any) {
		t.Helper()
		url := s.forge.URL + "/api/actions/runner.v1.RunnerService/" + method
		request := must(http.NewRequest(http.MethodPost, url, strings.NewReader(fmt.Sprintf(body, args...))))
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("X-Runner-Uuid", state.Runner.UUID)
		request.Header.Set("X-Runner-Token", state.Runner.Token)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		answer := must(io.ReadAll(response.Body))
		if response.StatusCode != http.StatusOK || json.Unmarshal(answer, &state) != nil {
			t.Fatalf("%s: %s", method, answer)
		}
	}
	token := s.do(forgetest.Owner, "POST", "/actions/runners/registration-token", "")[0].Token
	asRunner("Register", `{"name":"test","token":%q,"labels":["here"]}`, token)
	workflow := "on: push\njobs:\n  test:\n    runs-on: here\n    steps:\n      - run: make\n"
	s.do(forgetest.Bot, "POST", "/contents/.gitea/workflows/ci.yml",
		`{"new_branch":"ci","content":%q}`, base64.StdEncoding.EncodeToString([]byte(workflow)))
	head := s.do(forgetest.Bot, "GET", "/git/refs/heads/ci", "")[0].Object.SHA
	for tries := 0; state.Task.ID == "" && tries < 600; tries++ {
		time.Sleep(100 * time.Millisecond)
		asRunner("FetchTask", "{}")
	}
	asRunner("UpdateLog", `{"taskId":%q,"noMore":true,"rows":[{"time":"2026-01-01T00:00:00Z","content":"no rule"}]}`,
		state.Task.ID)
	asRunner("UpdateTask", `{"state":{"id":%q,"result":"RESULT_FAILURE","stoppedAt":"2026-01-01T00:00:00Z"}}`,
		state.Task.ID)

	jobs := must(s.client().Jobs(t.Context(), head))
	if len(jobs) != 1 || jobs[0].Verdict != Failed {
		t.Fatalf("got %v", jobs)
	}
	owner := s.clientWith(s.forge.Tokens[forgetest.Owner])
	want(t, must(owner.Log(t.Context(), head, jobs[0])), "no rule")
	want(t, must(s.client().Log(t.Context(), head, jobs[0])), "")
}
