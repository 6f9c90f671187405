package codex_test

import (
	"encoding/base64"
	"fmt"
	"maps"
	"path/filepath"
	"testing"
	"time"

	"goal/plugins"
)

// logIn gives Codex a made-up ChatGPT account, whose service is the mock.
func (r *rig) logIn() {
	claims := `{"https://api.openai.com/auth":{"chatgpt_plan_type":"pro","chatgpt_account_id":"mock"}}`
	token := "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".mock"
	r.write(filepath.Join(r.home, ".codex", "auth.json"), fmt.Sprintf(
		`{"tokens":{"id_token":%[1]q,"access_token":%[1]q,"refresh_token":"mock","account_id":"mock"},"last_refresh":%[2]q}`,
		token, time.Now().Format(time.RFC3339)))
}

func TestPaidCredits(t *testing.T) {
	t.Parallel()
	window := func(family, used string) map[string]string {
		return map[string]string{
			family + "-primary-used-percent":   used,
			family + "-primary-window-minutes": "300",
			family + "-primary-reset-at":       fmt.Sprint(time.Now().Add(time.Hour).Unix()),
		}
	}
	for name, c := range map[string]struct {
		plan, spark, model            string
		loggedIn, falls, allow, stops bool
	}{
		"spent plan":                    {plan: "100", stops: true},
		"spent plan, meant to pay":      {plan: "100", allow: true},
		"spent plan behind an idle one": {plan: "100", spark: "0", loggedIn: true, stops: true},
		"the same behind a gateway":     {plan: "100", spark: "0", falls: true, stops: true},
		"another model's spent limit":   {plan: "5", spark: "100"},
		"another session pays":          {plan: "5", spark: "100", loggedIn: true, falls: true},
		"the model's own spent limit":   {plan: "5", spark: "100", model: "spark", stops: true},
		"the model's own idle limit":    {plan: "100", spark: "0", model: "spark", loggedIn: true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			if c.loggedIn {
				r.logIn()
			}
			r.session.Model, r.session.AllowOverage = c.model, c.allow
			r.open(plugins.ModeEdit)
			var err error
			for turn := 0; turn < 3 && err == nil; turn++ {
				headers := window("x-codex", c.plan)
				headers["x-codex-credits-has-credits"], headers["x-codex-credits-unlimited"] = "true", "false"
				headers["x-codex-credits-balance"] = "50"
				if c.falls {
					headers["x-codex-credits-balance"] = fmt.Sprint(50 - turn)
				}
				if c.spark != "" {
					maps.Copy(headers, window("x-codex-bengalfox", c.spark))
					headers["x-codex-bengalfox-limit-name"] = "Spark"
				}
				_, err = r.tryTurn(t.Context(), "Work.", step{Say: "ok", Headers: headers})
			}
			if c.stops {
				wantFault(t, err, plugins.FaultAccount, "paid credits")
			} else {
				r.ok(err)
			}
		})
	}
}
