package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestHungWebhookGetsEachNoticeOnceAsText(t *testing.T) {
	t.Parallel()
	received := make(chan string, 16)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var message struct{ Text string }
		if err := json.NewDecoder(r.Body).Decode(&message); err != nil {
			t.Error(err)
		}
		received <- message.Text
		<-r.Context().Done()
	}))
	// The script runs in parallel, so only a cleanup comes after it.
	t.Cleanup(func() {
		server.Close()
		close(received)
		var notices []string
		for notice := range received {
			notices = append(notices, notice)
		}
		slices.Sort(notices)
		if len(notices) != 2 || !strings.HasPrefix(notices[0], "goal a: blocked") ||
			!strings.HasPrefix(notices[1], "goal b: done") {
			t.Errorf("got the notices %q", notices) // In a cleanup, the words of Fatalf are lost.
		} else if asked := notices[0]; !strings.Contains(asked, "&lt;!channel&gt;") ||
			strings.Contains(asked, "T0KEN") {
			t.Errorf("the agent's words arrived as %q", asked)
		}
	})
	testscript.Run(
		t,
		testscript.Params{Dir: "../../testdata/webhook", Cmds: commands, Setup: func(env *testscript.Env) error {
			env.Setenv("CHAT", server.URL+"/services/T0KEN")
			return setup(env)
		}},
	)
}
