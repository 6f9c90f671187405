package codex

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"goal/plugins"
)

var noon = time.Date(2030, time.March, 3, 12, 0, 0, 0, time.UTC)

func notice(method, fields string) string {
	return fmt.Sprintf(`{"method":%q,"params":{"threadId":"T","turnId":"U",%s}}`, method, fields)
}

func said(phase, text string) string {
	return notice("item/completed", fmt.Sprintf(`"item":{"type":"agentMessage","phase":%q,"text":%q}`, phase, text))
}

func tokens(total, last int) string {
	return notice("thread/tokenUsage/updated", fmt.Sprintf(
		`"tokenUsage":{"total":{"inputTokens":%d},"last":{"inputTokens":%d,"cachedInputTokens":7,"outputTokens":7}}`, total,
		last))
}

func ended(status, failure string) string {
	return fmt.Sprintf(`{"method":"turn/completed","params":{"threadId":"T","turn":{"id":"U","status":%q,"error":%s}}}`,
		status, failure)
}

func failed(info, message string) string {
	return ended("failed", fmt.Sprintf(`{"message":%q,"codexErrorInfo":%s}`, message, info))
}

func limits(snapshot string) string {
	return `{"method":"account/rateLimits/updated","params":{"rateLimits":` + snapshot + `}}`
}

var (
	claim     = said("final_answer", `{"status":"done","summary":"All done"}`)
	completed = ended("completed", "null")
	command   = notice("item/started",
		`"item":{"type":"commandExecution","id":"c","command":"/bin/zsh -lc 'cat <<E\nx\nE'"}`)
)

func play(lines ...string) ([]plugins.Event, plugins.Result, error) {
	var events []plugins.Event
	t := &thread{id: "T", session: plugins.Session{Dir: filepath.FromSlash("/repo")}, guarded: []string{".goal"}}
	s := newStream(t, func(event plugins.Event) { events = append(events, event) })
	s.begin("U")
	for _, line := range lines {
		m, _ := parseMessage([]byte(line))
		s.apply(m)
	}
	result, err := s.outcome(noon)
	return events, result, err
}

func TestOnlyTheFinalMessageIsAReport(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		lines []string
		want  bool
	}{
		"final":           {[]string{"not JSON", `{"method":"new","params":{"item":1,"error":"x"}}`, claim}, true},
		"commentary":      {[]string{said("commentary", `{"status":"done"}`)}, false},
		"quoted":          {[]string{said("final_answer", `I will say {"status":"done"}`)}, false},
		"more work":       {[]string{claim, command}, false},
		"more prose":      {[]string{claim, said("final_answer", "Not yet.")}, false},
		"steered after":   {[]string{claim, notice("item/completed", `"item":{"type":"userMessage"}`)}, false},
		"another thread":  {[]string{strings.Replace(claim, `"T"`, `"sub-agent"`, 1)}, false},
		"an earlier turn": {[]string{strings.Replace(claim, `"U"`, `"old"`, 1)}, false},
	} {
		if _, result, err := play(append(c.lines, completed)...); err != nil || (result.Report != nil) != c.want {
			t.Errorf("%s: got %+v, %v", name, result, err)
		}
	}
}

func TestUsageCountsEachRequestOnce(t *testing.T) {
	t.Parallel()
	replayed := strings.Replace(tokens(900, 50), `"U"`, `"old"`, 1)
	_, result, _ := play(replayed, tokens(900, 50), tokens(1000, 100), tokens(1000, 100), tokens(0, 0), tokens(20, 20),
		completed)
	if result.Usage.Tokens != 120 {
		t.Errorf("counted %d tokens, want 120", result.Usage.Tokens)
	}
}

func TestActionsAreOneLineAndOutputIsClipped(t *testing.T) {
	t.Parallel()
	events, _, _ := play(
		command,
		notice("item/started",
			`"item":{"type":"fileChange","changes":[{"path":"/repo/a/b","diff":"x"},{"path":"/repository/c"}]}`),
		notice("item/started", `"item":{"type":"mcpToolCall","server":"db","tool":"query"}`),
		notice("item/completed",
			`"item":{"type":"commandExecution","aggregatedOutput":"`+strings.Repeat(`\u0001`, 1<<20)+`"}`),
	)
	want := []plugins.Event{
		{Kind: plugins.EventAction, Tool: "Run", Text: "cat <<E …"},
		{Kind: plugins.EventAction, Tool: "Edit", Text: "a/b"},
		{Kind: plugins.EventAction, Tool: "Edit", Text: "/repository/c"},
		{Kind: plugins.EventAction, Tool: "Call", Text: "db.query"},
		{Kind: plugins.EventOutput, Text: strings.Repeat("\x01", (plugins.MaxEventText-1)/len(`\u0001`))},
	}
	if !slices.Equal(events, want) {
		t.Errorf("got %.60v", events)
	}
}

func TestFaultKinds(t *testing.T) {
	t.Parallel()
	const usage = `"usageLimitExceeded"`
	window := func(percent int, in time.Duration) string {
		return fmt.Sprintf(`{"usedPercent":%d,"resetsAt":%d}`, percent, noon.Add(in).Unix())
	}
	windows := func(primary, secondary string) string {
		return limits(`{"primary":` + primary + `,"secondary":` + secondary + `}`)
	}
	for name, c := range map[string]struct {
		lines []string
		kind  plugins.FaultKind
		wait  time.Duration
	}{
		"short window": {
			[]string{windows(window(100, time.Hour), window(40, 99*time.Hour)), failed(usage, "usage limit")},
			plugins.FaultLimit, time.Hour,
		},
		"both windows": {
			[]string{windows(window(100, time.Hour), window(100, 99*time.Hour)), failed(usage, "usage limit")},
			plugins.FaultLimit, 99 * time.Hour,
		},
		"time today": {
			[]string{failed(usage, "Hit your usage limit, try again at 1:59 PM.")}, plugins.FaultLimit, 2 * time.Hour,
		},
		"date": {
			[]string{failed(usage, "Hit your usage limit. Try again at Mar 4th, 2030 11:59 AM.")}, plugins.FaultLimit,
			24 * time.Hour,
		},
		"no reset":    {[]string{failed(usage, "Hit your usage limit. Try again later.")}, plugins.FaultLimit, 0},
		"no plan":     {[]string{failed(usage, "Upgrade to use Codex.")}, plugins.FaultAccount, 0},
		"no key":      {[]string{failed(`"other"`, "Missing environment variable: KEY")}, plugins.FaultAccount, 0},
		"no model":    {[]string{failed(`"modelNotFound"`, "no")}, plugins.FaultSetup, 0},
		"stream cut":  {[]string{failed(`"other"`, "stream disconnected before completion")}, plugins.FaultTransient, 0},
		"bad gateway": {[]string{failed(`{"httpConnectionFailed":{"httpStatusCode":502}}`, "no")}, plugins.FaultTransient, 0},
		"unknown":     {[]string{said("commentary", "usage limit"), failed(`"brandNew"`, "rate limit")}, "", 0},
		"bad request": {[]string{failed(`"other"`, "Your text says: rate limit")}, plugins.FaultLostConversation, 0},
		"key's limit": {[]string{failed(`"apiKeySpendLimitExceeded"`, "no")}, plugins.FaultAccount, 0},
		"overage": {[]string{
			limits(`{"primary":` + window(100, time.Hour) + `,"credits":{"hasCredits":true}}`), ended("interrupted", "null"),
		}, plugins.FaultAccount, time.Hour},
	} {
		_, _, err := play(c.lines...)
		got, want := &plugins.Fault{}, time.Time{}
		if errors.As(err, &got); c.wait > 0 {
			want = noon.Add(c.wait)
		}
		if err == nil || got.Kind != c.kind || !got.ResetAt.Equal(want) {
			t.Errorf("%s: got %#v", name, err)
		}
	}
}

func TestReviewerThatRefusesOnlySomeIsNoFault(t *testing.T) {
	t.Parallel()
	review := func(status string) string {
		return notice("item/autoApprovalReview/completed", `"review":{"status":"`+status+`"}`)
	}
	if _, result, err := play(review("approved"), review("denied"), ended("interrupted", "null")); err != nil ||
		!result.Interrupted {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestEveryRequestIsAnswered(t *testing.T) {
	t.Parallel()
	for method, want := range map[string]string{
		"item/commandExecution/requestApproval": `{"id":0,"result":{"decision":"decline"}}`,
		"item/fileChange/requestApproval":       `{"id":0,"result":{"decision":"decline"}}`,
		"mcpServer/elicitation/request":         `{"id":0,"result":{"action":"decline"}}`,
		"item/tool/requestUserInput":            `{"id":0,"error":`,
		"not/yet/invented":                      `{"id":0,"error":`,
	} {
		m, ok := parseMessage(fmt.Appendf(nil, `{"id":0,"method":%q,"params":{"command":["of","another","type"]}}`, method))
		if got, _ := json.Marshal(answer(m, allowList{})); !ok || !strings.HasPrefix(string(got), want) {
			t.Errorf("%s: answered %s", method, got)
		}
	}
}

func FuzzStream(f *testing.F) {
	f.Add(strings.Join([]string{command, tokens(5, 5), claim, completed}, "\n"))
	f.Add(failed(`{"httpConnectionFailed":{"httpStatusCode":401}}`, "Try again at 1:00 PM"))
	f.Add(notice("item/completed", `"item":{"type":"commandExecution","aggregatedOutput":"\ud83d\ude00"}`))
	f.Add(notice("item/autoApprovalReview/started", `"action":{"files":["/repo/.goal/a"]}`))
	f.Fuzz(func(t *testing.T, output string) {
		events, result, err := play(strings.Split(output, "\n")...)
		if result.Report != nil && (err != nil || result.Interrupted) {
			t.Errorf("a turn that did not complete made the claim %+v", result.Report)
		}
		for _, event := range events {
			if event.Kind == "" || event.Tool == "Run" && strings.Contains(event.Text, "\n") {
				t.Errorf("malformed event %+v", event)
			}
		}
	})
}
