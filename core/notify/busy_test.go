package notify

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"goal/core/config"
)

func TestWebhookGetsTheLastNoticeAgainAfterRetryAfter(t *testing.T) {
	arrivals := make(chan time.Time, 10)
	n, _, warnings := hooked(t, func(w http.ResponseWriter, _ *http.Request) {
		arrivals <- time.Now()
		if len(arrivals) == 1 {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
	n.Send(Notice{Kind: KindDone})
	n.Close()
	if len(arrivals) != 2 || len(warnings) > 0 {
		t.Fatalf("%d requests, %d warnings", len(arrivals), len(warnings))
	}
	if first, second := <-arrivals, <-arrivals; second.Sub(first) < time.Second {
		t.Errorf("it came again after %v", second.Sub(first))
	}
}

func TestBusyDestination(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		refusals int
		pause    time.Duration
		// runs is how long the run goes on after its two notices.
		runs    time.Duration
		tried   string
		warning string
	}{
		"keeps their order":        {refusals: 2, pause: time.Minute, runs: time.Hour, tried: "aaab"},
		"holds up the run's end":   {refusals: 1, pause: 20 * time.Second, tried: "aab"},
		"but not for long":         {refusals: 1, pause: time.Hour, tried: "a", warning: "had not left"},
		"is given up on some time": {refusals: 5, pause: time.Minute, runs: time.Hour, tried: "aaaaab", warning: "429"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var tried string
				var warnings []string
				n := New(config.Notify{}, nil, func(err error) { warnings = append(warnings, err.Error()) })
				ctx, cancel := context.WithCancel(t.Context())
				n.cancel = cancel
				n.start(ctx, "webhook", func(_ context.Context, notice Notice, handedOver func()) error {
					tried += notice.Name
					handedOver()
					if len(tried) <= c.refusals {
						return busyError{c.pause}
					}
					return nil
				})
				n.Send(Notice{Name: "a"})
				n.Send(Notice{Name: "b"})
				time.Sleep(c.runs)
				n.Close()
				warned := slices.ContainsFunc(warnings, func(w string) bool { return strings.Contains(w, c.warning) })
				if tried != c.tried || warned != (c.warning != "") {
					t.Errorf("tried %q, with the warnings %q", tried, warnings)
				}
			})
		})
	}
}

func TestRetryAfter(t *testing.T) {
	t.Parallel()
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for header, want := range map[string]time.Duration{
		"7": 7 * time.Second, "Tue, 01 Jan 2030 00:02:00 GMT": 2 * time.Minute,
		"": time.Second, "0": time.Second, "-3": time.Second, "soon": time.Second, "999999": time.Hour,
	} {
		if got := retryAfter(header, now); got != want {
			t.Errorf("%q: got %v, want %v", header, got, want)
		}
	}
}
