package notify

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"goal/core/config"
)

const secret = "/services/T0KEN"

func placed(kind Kind, name, text string) Notice {
	return Notice{Kind: kind, Name: name, Text: text, Repository: "/src/app", Host: "box", Next: "`goal log`"}
}

// hooked returns a notifier whose webhook is a loopback server, and its warnings.
func hooked(t *testing.T, handler http.HandlerFunc) (*Notifier, *httptest.Server, chan error) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	t.Setenv("TEST_WEBHOOK", server.URL+secret)
	warnings := make(chan error, 10)
	n := New(config.Notify{WebhookEnv: "TEST_WEBHOOK"}, nil, func(err error) { warnings <- err })
	t.Cleanup(n.Close)
	return n, server, warnings
}

func TestWebhookGetsEachNoticeOnceAsText(t *testing.T) {
	messages := make(chan slackMessage, 10)
	n, _, warnings := hooked(t, func(_ http.ResponseWriter, r *http.Request) {
		var message slackMessage
		if err := json.NewDecoder(r.Body).Decode(&message); err != nil || r.Method != http.MethodPost ||
			r.URL.Path != secret {
			t.Errorf("%s %s: %v", r.Method, r.URL, err)
		}
		messages <- message
	})
	n.Send(placed(KindDone, "parser", "All tests pass"))
	want := "goal parser: done in /src/app on box\n```\nAll tests pass\n```\nNext: `goal log`"
	if got := (<-messages).Text; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	n.Send(
		placed(KindBlocked, "<@U1>", "```\n<!channel> @everyone <https://example.com|here> [a](b) www.example.com\x1b[2J"),
	)
	text := (<-messages).Text
	for _, markup := range []string{"<", ">", "@everyone", "://", "](", "www.", "\x1b"} {
		if strings.Contains(text, markup) {
			t.Errorf("%q is in %q", markup, text)
		}
	}
	if strings.Count(text, "```") != 2 || !strings.Contains(text, "&lt;!channel&gt;") {
		t.Errorf("got %q", text)
	}
	n.Close()
	if len(messages)+len(warnings) > 0 {
		t.Errorf("%d more messages, %d warnings", len(messages), len(warnings))
	}
}

func TestWebhookFailsOnceWithoutNamingItsURL(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"500": func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, r.URL.Path, http.StatusInternalServerError)
		},
		"307": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, secret, http.StatusTemporaryRedirect)
		},
		"notify webhook": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		var requests atomic.Int32
		n, server, warnings := hooked(t, func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			handler(w, r)
		})
		n.Send(Notice{Kind: KindError})
		warning := (<-warnings).Error()
		n.Close()
		if !strings.Contains(warning, "TEST_WEBHOOK") || !strings.Contains(warning, want) ||
			strings.Contains(warning,
				"T0KEN") || strings.Contains(warning, server.Listener.Addr().String()) || requests.Load() != 1 {
			t.Errorf("%s: %d requests, warning %q", want, requests.Load(), warning)
		}
	}
}

func TestWebhookVariableMustHoldAURL(t *testing.T) {
	n, _, warnings := hooked(t, func(http.ResponseWriter, *http.Request) { t.Error("a request was made") })
	for value, want := range map[string]string{
		"": "is not set", "T0KEN": "does not hold a URL", "http://[T0KEN": "does not hold a URL",
	} {
		t.Setenv("TEST_WEBHOOK", value)
		n.Send(Notice{Kind: KindDone})
		if warning := (<-warnings).Error(); !strings.Contains(warning, want) || strings.Contains(warning, "T0KEN") {
			t.Errorf("%q: %s", value, warning)
		}
	}
}

func TestHungWebhookHoldsBackNeitherNoticesNorClose(t *testing.T) {
	arrived, release := make(chan struct{}, 2), make(chan struct{})
	defer close(release)
	n, _, warnings := hooked(t, func(http.ResponseWriter, *http.Request) {
		arrived <- struct{}{}
		<-release
	})
	n.Send(Notice{Kind: KindLoop})
	n.Send(Notice{Kind: KindDone})
	for range 2 {
		select {
		case <-arrived:
		case err := <-warnings:
			t.Fatalf("a notice waited for the answer to the one before: %v", err)
		}
	}
	n.Close()
	if len(warnings) > 0 {
		t.Errorf("a notice that was handed over gave %v", <-warnings)
	}
}

func TestCommandGetsNoticesInOrderAsData(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var got, want []string
		var warnings []error
		refused := errors.New("exit status 1")
		n := New(
			config.Notify{Command: "./notify"},
			func(_ context.Context, script string, env []string, stdin string) error {
				got = slices.Concat(got, []string{script, stdin}, env)
				return refused
			},
			func(err error) { warnings = append(warnings, err) },
		)
		for i := range 3 {
			name := strconv.Itoa(i)
			n.Send(placed(KindLimit, name, "$(id)\x00\nmore"))
			want = append(
				want,
				"./notify",
				"goal "+name+": limit in /src/app on box\n$(id)\nmore\nNext: `goal log`\n",
				"GOAL_NOTICE_KIND=limit",
				"GOAL_NOTICE_NAME="+name,
				"GOAL_NOTICE_TITLE=goal "+name+": limit in /src/app on box",
				"GOAL_NOTICE_TEXT=$(id)\nmore",
				"GOAL_NOTICE_REPOSITORY=/src/app",
				"GOAL_NOTICE_HOST=box",
				"GOAL_NOTICE_NEXT=`goal log`",
			)
		}
		n.Close()
		n.Send(Notice{Kind: KindDone})
		if !slices.Equal(got, want) || len(warnings) != 3 || !errors.Is(warnings[0], refused) {
			t.Errorf("got %q and %v, want %q", got, warnings, want)
		}
	})
}

func TestHungCommandNeverBlocksSendAndIsCutOffByClose(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		const notices = 3 * queueLength
		warnings := 0
		n := New(config.Notify{Command: "hang"}, func(ctx context.Context, _ string, _ []string, _ string) error {
			<-ctx.Done()
			return ctx.Err()
		}, func(error) { warnings++ })
		began := time.Now()
		for range notices {
			n.Send(Notice{Kind: KindLoop})
		}
		sending := time.Since(began)
		n.Close()
		if closing := time.Since(began); sending != 0 || closing != closeWait || warnings != notices {
			t.Errorf("Send took %v and Close %v, with %d warnings", sending, closing, warnings)
		}
	})
}

func TestLongTextIsCut(t *testing.T) {
	t.Parallel()
	if got := (Notice{Text: strings.Repeat("é", 1<<20)}).plain().Text; got != strings.Repeat("é", 1500)+"…" {
		t.Errorf("got %d bytes", len(got))
	}
}

func TestDesktopScriptsNeverHoldTheNotice(t *testing.T) {
	t.Parallel()
	notice := placed(KindDone, "MARK", `-e "MARK"`)
	for _, system := range []string{"darwin", "windows", "linux"} {
		words := desktopCommand(system, notice)
		if options, _, _ := strings.Cut(strings.Join(words, "\n"), "\n--\n"); strings.Contains(options, "MARK") {
			t.Errorf("%s: %q", system, words)
		}
	}
}

func TestDesktopRunsNotifySend(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the stand-in for notify-send is a shell script")
	}
	program := filepath.Join(t.TempDir(), "notify-send")
	t.Setenv("PATH", filepath.Dir(program))
	notice := placed(KindReminder, "tea", "<b>now</b>")
	if err := desktop(t.Context(), notice, nil); err == nil || !strings.Contains(err.Error(), "desktop = false") {
		t.Errorf("with no notify-send: %v", err)
	}
	if err := os.WriteFile(program, []byte("#!/bin/sh\nprintf '%s|' \"$@\" >\"$0.out\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := desktop(t.Context(), notice, nil); err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile(program + ".out"); string(
		got,
	) != "--app-name=goal|--|goal tea: reminder in /src/app on box|&lt;b&gt;now&lt;/b&gt;\nNext: `goal log`|" {
		t.Errorf("got %s", got)
	}
}
