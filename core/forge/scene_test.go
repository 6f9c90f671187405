package forge

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"goal/core/forge/forgetest"
)

func TestMain(m *testing.M) {
	defer forgetest.Stop()
	m.Run()
}

// scene is a repository whose branch "topic" adds a.txt.
type scene struct {
	*testing.T
	kind       Kind
	forge      *forgetest.Forge
	front      *forgetest.Front
	name, head string
	now        time.Time
	// charged counts the answers that GitHub would hold against the rate limit.
	charged atomic.Int64
}

var topic = Draft{Branch: "topic", Base: "main", Title: "Add a", Description: "Because.", Evidence: "$ true"}

func onBoth(t *testing.T, test func(*scene)) {
	for _, kind := range []Kind{Gitea, GitHub} {
		t.Run(string(kind), func(t *testing.T) { test(newScene(t, kind)) })
	}
}

func newScene(t *testing.T, kind Kind) *scene {
	s := &scene{T: t, kind: kind, now: time.Now()}
	if kind == Gitea {
		s.forge = forgetest.Gitea(t)
		s.name, s.front = s.forge.NewRepo(t), forgetest.NewFront(t, s.forge.Handler())
		s.do(forgetest.Bot, "POST", "/contents/a.txt", `{"content":"YQpiCg==","new_branch":"topic"}`)
		s.head = s.do(forgetest.Bot, "GET", "/git/refs/heads/topic", "")[0].Object.SHA
		return s
	}
	s.forge = forgetest.GitHub(t)
	s.name, s.front = s.forge.NewRepo(t), forgetest.NewFront(t, http.HandlerFunc(s.asDocumented))
	main := s.do(forgetest.Bot, "GET", "/git/ref/heads/main", "")[0].Object.SHA
	tree := s.do(forgetest.Bot, "POST", "/git/trees",
		`{"tree":[{"path":"a.txt","mode":"100644","type":"blob","content":"a\nb\n"}]}`)
	const commit = `{"message":"a","tree":%q,"parents":[%q]}`
	s.head = s.do(forgetest.Bot, "POST", "/git/commits", commit, tree[0].SHA, main)[0].SHA
	s.do(forgetest.Bot, "POST", "/git/refs", `{"ref":"refs/heads/topic","sha":%q}`, s.head)
	return s
}

// asDocumented adds what the emulator lacks of GitHub's API.
func (s *scene) asDocumented(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	body = bytes.ReplaceAll(body, []byte(`"in_reply_to"`), []byte(`"in_reply_to_id"`))
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	answer := httptest.NewRecorder()
	if strings.HasSuffix(r.URL.Path, "/status") {
		answer.Header().Set("Content-Type", "application/json")
		fmt.Fprint(answer, `{"state":"pending","total_count":0,"statuses":[]}`)
	} else {
		s.forge.Handler().ServeHTTP(answer, r)
	}
	tag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(answer.Body.Bytes()))
	if r.Header.Get("If-None-Match") == tag {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	s.charged.Add(1)
	maps.Copy(w.Header(), answer.Header())
	w.Header().Set("ETag", tag)
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w)
}

func (s *scene) do(user, method, path, body string, args ...any) []forgetest.Object {
	s.Helper()
	return s.forge.Do(s, user, method, "/repos/"+s.name+path, fmt.Sprintf(body, args...))
}

// client is a new one each time, as after a kill or in another clone.
func (s *scene) client() *Client { return s.clientWith(s.forge.Tokens[forgetest.Bot]) }

func (s *scene) clientWith(secret string) *Client {
	owner, name, _ := strings.Cut(s.name, "/")
	at := Address{Kind: s.kind, API: s.front.URL, Owner: owner, Name: name}
	return must(Connect(at, Token{Source: "THE_TOKEN", secret: secret}, func() time.Time { return s.now }))
}

func (s *scene) open() Request { return must(s.client().Open(s.Context(), topic)) }

func (s *scene) comment(user, text string) {
	s.do(user, "POST", "/issues/1/comments", `{"body":%q}`, text)
}

func (s *scene) review(user, event, text, onLine string) {
	place := `"new_position":2`
	if s.kind == GitHub {
		place = `"line":2,"position":2`
	}
	s.do(user, "POST", "/pulls/1/reviews", `{"event":%q,"body":%q,"comments":[{"path":"a.txt",%s,"body":%q}]}`, event,
		text, place, onLine)
}

func (s *scene) report(commit, name, state string) {
	switch {
	case s.kind == Gitea:
		s.do(forgetest.Owner, "POST", "/statuses/"+commit, `{"context":%q,"state":%q,"description":"said"}`, name, state)
	case state == "pending":
		s.do(forgetest.Owner, "POST", "/check-runs", `{"name":%q,"head_sha":%q,"status":"in_progress"}`, name, commit)
	default:
		s.do(forgetest.Owner, "POST", "/check-runs",
			`{"name":%q,"head_sha":%q,"status":"completed","conclusion":%q,"output":{"title":"said","summary":""}}`, name,
			commit, state)
	}
}

// loseAnswers lets writes reach the forge, and then fails whatever is asked, as if the client had been killed.
func (s *scene) loseAnswers() {
	var wrote atomic.Bool
	s.front.Intercept(func(w http.ResponseWriter, r *http.Request, forge http.Handler) {
		if r.Method == http.MethodGet && !wrote.Load() {
			forge.ServeHTTP(w, r)
			return
		}
		if !wrote.Swap(true) {
			forge.ServeHTTP(httptest.NewRecorder(), r)
		}
		w.WriteHeader(http.StatusBadGateway)
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
