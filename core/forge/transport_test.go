package forge

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"goal/core/forge/forgetest"
)

// staged is a scene with no forge behind it.
func staged(t *testing.T, kind Kind, answer http.HandlerFunc) *scene {
	return &scene{T: t, kind: kind, name: "o/r", now: time.Unix(1e9, 0), front: forgetest.NewFront(t, answer)}
}

func TestFailures(t *testing.T) {
	const forgeClock = "Thu, 01 Jan 1970 00:01:40 GMT"
	for name, c := range map[string]struct {
		status        int
		header        []string
		message, want string
		waits         bool
		wait          time.Duration
	}{
		"bad token": {status: 401, want: "does not accept THE_TOKEN"},
		"no permission": {
			status: 403, message: "Resource not accessible by s3cret", want: "(Resource not accessible by [token]): it needs",
		},
		"hidden": {status: 404, want: "THE_TOKEN may not see it"},
		"5xx":    {status: 502, want: "fails with status 502", waits: true},
		"spent limit": {
			status: 403, header: []string{"X-RateLimit-Remaining", "0", "X-RateLimit-Reset", "700", "Date", forgeClock},
			want: "rate limit", waits: true, wait: 601 * time.Second,
		},
		"retry after": {
			status: 429, header: []string{"Retry-After", "90"}, want: "rate limit", waits: true, wait: 90 * time.Second,
		},
		"secondary limit": {
			status: 403, message: "You have exceeded a secondary rate limit", want: "rate limit", waits: true, wait: time.Minute,
		},
	} {
		for _, kind := range []Kind{GitHub, Gitea} {
			t.Run(name+" on "+string(kind), func(t *testing.T) {
				s := staged(t, kind, func(w http.ResponseWriter, _ *http.Request) {
					for i := 0; i < len(c.header); i += 2 {
						w.Header().Set(c.header[i], c.header[i+1])
					}
					w.WriteHeader(c.status)
					fmt.Fprintf(w, `{"message":%q}`, c.message)
				})
				client := s.clientWith("s3cret")
				_, err := client.Request(t.Context(), 1)
				unavailable, waits := errors.AsType[*Unavailable](err)
				if waits != c.waits || !strings.Contains(fmt.Sprint(err), c.want) || strings.Contains(err.Error(), "http://") {
					t.Fatalf("got %v", err)
				}
				if c.wait == 0 {
					return
				}
				want(t, unavailable.Until.Sub(s.now), c.wait)
				_, _ = client.Request(t.Context(), 1)
				want(t, s.front.Requests.Load(), 1)
				s.now = unavailable.Until
				_, _ = client.Request(t.Context(), 1)
				want(t, s.front.Requests.Load(), 2)
			})
		}
	}
}

func TestGitHubLogComesFromElsewhereWithoutTheToken(t *testing.T) {
	store := forgetest.NewFront(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		want(t, r.Header.Get("Authorization"), "")
		fmt.Fprint(w, strings.Repeat("2026-01-01T00:00:00.0000000Z noise\n", 600_000),
			"2026-01-01T00:00:01.0000000Z \x1b[31mFAIL\x1b[0m\n2026-01-01T00:00:01.0000000Z ##[error]exit 1\ncleaning up\n")
	}))
	s := staged(t, GitHub, func(w http.ResponseWriter, r *http.Request) {
		want(t, r.Header.Get("Authorization"), "Bearer s3cret")
		switch r.URL.Path {
		case "/repos/o/r/commits/abc/check-runs":
			fmt.Fprint(w, `{"total_count":2,"check_runs":[
				{"id":7,"name":"build","status":"completed","conclusion":"timed_out","app":{"slug":"github-actions"}},
				{"id":8,"name":"deploy","status":"completed","conclusion":"cancelled","app":{"slug":"github-actions"}}]}`)
		case "/repos/o/r/commits/abc/status":
			fmt.Fprint(w, `{"state":"failure","statuses":[{"context":"lint","state":"error","description":"2 issues"}]}`)
		case "/repos/o/r/actions/jobs/7/logs":
			http.Redirect(w, r, store.URL+"/log", http.StatusFound)
		default:
			w.WriteHeader(http.StatusGone)
		}
	})
	client := s.clientWith("s3cret")
	jobs := must(client.Jobs(t.Context(), "abc"))
	want(t, fmt.Sprint(jobs), "[{build failed   7} {deploy pending   8} {lint failed 2 issues  0}]")
	log := must(client.Log(t.Context(), "abc", jobs[0]))
	if len(log) > logLimit || !strings.HasSuffix(log, "noise\nFAIL\n##[error]exit 1") {
		t.Errorf("got %d bytes that end in %q", len(log), log[max(0, len(log)-80):])
	}
	want(t, must(client.Log(t.Context(), "abc", jobs[1])), "")
}
