package claude

import (
	"strings"
	"testing"
	"time"

	"goal/engines/mockmodel"
	"goal/plugins"
)

func TestOpenFaults(t *testing.T) {
	for name, c := range map[string]struct {
		session plugins.Session
		env     []string
		kind    plugins.FaultKind
		says    string
	}{
		"logged out": {
			plugins.Session{Mode: plugins.ModeAuto}, []string{"CLAUDE_CODE_OAUTH_TOKEN="}, plugins.FaultAccount,
			"claude auth login",
		},
		"no auto mode": {
			plugins.Session{Mode: plugins.ModeAuto, Model: "claude-haiku-4-5"}, nil, plugins.FaultMode, `permission = "edit"`,
		},
		"unknown id": {
			plugins.Session{Mode: plugins.ModeEdit, Conversation: "0b0e5a4c-1111-4222-8333-444455556666"}, nil,
			plugins.FaultLostConversation, "No conversation found",
		},
		"not an id": {
			plugins.Session{Mode: plugins.ModeEdit, Conversation: "--help"}, nil, plugins.FaultLostConversation, "--help",
		},
		"bad argument": {
			plugins.Session{Mode: plugins.ModeEdit, Settings: plugins.Settings{Args: []string{"--no-such-flag"}}}, nil,
			plugins.FaultSetup, "--no-such-flag",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.env = append(r.env, c.env...)
			_, err := r.tryOpen(c.session)
			wantFault(t, err, c.kind, c.says)
			same(t, "requests", len(r.model.Requests()), 0)
		})
	}
}

func TestTurnFaults(t *testing.T) {
	r := newRig(t)
	r.env = append(r.env, "CLAUDE_CODE_MAX_RETRIES=0")
	r.open(plugins.Session{Mode: plugins.ModeAuto})
	for _, c := range []struct {
		failure mockmodel.Failure
		kind    plugins.FaultKind
		says    string
		resets  bool
	}{
		{mockmodel.FailUsageLimit, plugins.FaultLimit, "limit", true},
		{mockmodel.FailRateLimit, plugins.FaultLimit, "Too many requests", false},
		{mockmodel.FailOverloaded, plugins.FaultTransient, "Overloaded", false},
		{mockmodel.FailNoCredit, plugins.FaultAccount, "balance", false},
		{mockmodel.FailUnauthorized, plugins.FaultAccount, "claude auth login", false},
		{mockmodel.FailRefusal, plugins.FaultLostConversation, "keeps being refused", false},
		{mockmodel.FailRejected, plugins.FaultLostConversation, "content filtering", false},
		{mockmodel.FailTooLarge, plugins.FaultLostConversation, "too large", false},
		{mockmodel.FailPromptTooLong, plugins.FaultLostConversation, "too long", false},
	} {
		_, err := r.tryTurn("Go on.", step{Run: "true"}, step{Fail: c.failure, ResetSeconds: 3600, Repeat: true})
		resetAt := wantFault(t, err, c.kind, c.says)
		same(t, string(c.failure)+" resets in an hour", time.Until(resetAt).Round(10*time.Minute) == time.Hour, c.resets)
		if spent := r.spent(); spent.Tokens < 110 || spent.Cost <= 0 {
			t.Errorf("%s: spent %+v", c.failure, spent)
		}
	}
	r.model.Close()
	_, err := r.tryTurn("Go on.")
	wantFault(t, err, plugins.FaultTransient, "")
}

func TestRejectedKeyIsNotRetriedForLong(t *testing.T) {
	r := newRig(t)
	r.env = append(r.env, "CLAUDE_CODE_OAUTH_TOKEN=", "ANTHROPIC_API_KEY=mock", "CLAUDE_CODE_MAX_RETRIES=10")
	same(t, "billing", r.open(plugins.Session{Mode: plugins.ModeEdit}).Billing, "API key")
	_, err := r.tryTurn("Go on.", step{Fail: mockmodel.FailUnauthorized, Repeat: true})
	wantFault(t, err, plugins.FaultAccount, "ANTHROPIC_API_KEY")
	same(t, "requests", len(r.model.Requests()), retries+1)
}

func TestPaidUsage(t *testing.T) {
	limits := func(status, claim, inUse string) step {
		const prefix = "anthropic-ratelimit-unified-"
		return step{Headers: map[string]string{
			prefix + "status": status, prefix + "representative-claim": claim,
			prefix + "overage-status": "allowed", prefix + "overage-in-use": inUse,
		}}
	}
	for name, c := range map[string]struct {
		step         step
		allow, stops bool
	}{
		"spent limit":           {step: step{Fail: mockmodel.FailOverage, ResetSeconds: 3600}, stops: true},
		"in use from the start": {step: limits("allowed", "five_hour", "true"), stops: true},
		"counted as overage":    {step: limits("allowed", "overage", "false"), stops: true},
		"meant to pay":          {step: limits("rejected", "five_hour", "true"), allow: true},
		"only offered":          {step: limits("allowed_warning", "seven_day_opus", "false")},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.open(plugins.Session{Mode: plugins.ModeFull, AllowOverage: c.allow})
			if !c.stops {
				c.step.Run = "true"
				same(t, "report", r.turn(c.step, done).Report, done.Report)
				return
			}
			c.step.Run = "sleep 50"
			for range 2 {
				_, err := r.tryTurn("Go on.", c.step)
				wantFault(t, err, plugins.FaultAccount, "extra usage")
			}
			same(t, "requests", len(r.model.Requests()), 2)
		})
	}
}

func TestOneRefusalCostsNothing(t *testing.T) {
	r := newRig(t)
	r.open(plugins.Session{Mode: plugins.ModeEdit})
	for _, failure := range []mockmodel.Failure{mockmodel.FailRefusal, mockmodel.FailRejected} {
		same(t, "report after "+string(failure), r.turn(step{Fail: failure}, done).Report, done.Report)
	}
}

func TestEndpointWithoutVerdicts(t *testing.T) {
	r := newRig(t)
	r.open(plugins.Session{Mode: plugins.ModeAuto})
	_, err := r.tryTurn("Go on.", step{Run: "sh -c true", Fail: mockmodel.FailNoVerdicts}, step{Hang: true})
	wantFault(t, err, plugins.FaultMode, `permission = "edit"`)
}

func TestAgentThatDiesIsResumed(t *testing.T) {
	r := newRig(t)
	r.open(plugins.Session{Mode: plugins.ModeFull})
	_, err := r.tryTurn("Remember the heron.", step{Run: "kill $PPID; sleep 50"})
	if err == nil || !strings.Contains(err.Error(), "exited") || r.spent().Tokens == 0 {
		t.Fatalf("got %v after spending %+v", err, r.spent())
	}
	r.turn(done)
	if !strings.Contains(r.lastRequest(), "heron") {
		t.Error("the conversation was not resumed")
	}
}

func TestPromptBlockedByAHook(t *testing.T) {
	r := newRig(t)
	r.write(".claude/settings.json",
		`{"hooks":{"UserPromptSubmit":[{"hooks":[{"type":"command","command":"echo not today >&2; exit 2"}]}]}}`)
	r.open(plugins.Session{Mode: plugins.ModeEdit})
	_, err := r.tryTurn("Go on.", done)
	wantFault(t, err, plugins.FaultSetup, "not today")
}
