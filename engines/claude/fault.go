package claude

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"goal/plugins"
)

const (
	loginRemedy = "Run `claude auth login`, or set a valid ANTHROPIC_API_KEY"
	editRemedy  = "set `permission = \"edit\"` in the goal's file"

	authenticationFailed = "authentication_failed"
)

func fault(kind plugins.FaultKind, format string, values ...any) *plugins.Fault {
	return &plugins.Fault{Kind: kind, Message: fmt.Sprintf(format, values...)}
}

// startFault explains a process that ended before it was asked to do anything.
func startFault(cause error) error {
	switch text := cause.Error(); {
	case strings.Contains(text, "No conversation found"):
		return fault(plugins.FaultLostConversation, "%s", text)
	case strings.Contains(text, "--dangerously-skip-permissions"):
		return fault(plugins.FaultMode, "Claude Code refuses full mode: %s. Use auto mode, or run as another user", text)
	default:
		return fault(plugins.FaultSetup,
			"Claude Code did not start: %s. Check [engines.claude], and that `claude` is %s or later (`claude update`)",
			text, tested.Oldest)
	}
}

// checkMode catches Claude Code falling back to another mode, which it does in silence.
func checkMode(want plugins.Mode, got, model string) error {
	switch {
	case want == plugins.ModeDefault || got == nativeModes[want]:
		return nil
	case want == plugins.ModeAuto:
		return fault(plugins.FaultMode,
			"Claude Code does not offer auto mode with %s and these settings: %s, or choose another model", model, editRemedy)
	default:
		return fault(plugins.FaultMode, "Claude Code's settings forbid %s mode (it is in %q): choose another mode", want, got)
	}
}

func noVerdictsFault() error {
	return fault(plugins.FaultMode,
		"auto mode refuses every checked action, because the model's endpoint returns no safety verdicts: %s, "+
			"or set CLAUDE_CODE_AUTO_MODE_SERVER=0 to pay for a review of each action", editRemedy)
}

func overageFault(limit rateLimit) error {
	f := fault(plugins.FaultAccount, "Claude Code is on paid extra usage, beyond the subscription: "+
		"run again after the limit resets, turn extra usage off so that goal waits for it, "+
		"or pay with `goal run --allow-overage`")
	f.ResetAt = limit.reset()
	return f
}

func (l rateLimit) reset() time.Time {
	if l.Status != "rejected" || l.ResetsAt <= 0 {
		return time.Time{}
	}
	return time.Unix(l.ResetsAt, 0)
}

func tooLong(result *output) bool {
	reasons := []string{"prompt_too_long", "blocking_limit", "rapid_refill_breaker"}
	return slices.Contains(reasons, result.TerminalReason) || result.HTTPStatus == http.StatusRequestEntityTooLarge
}

// rejected tells whether the API objected to what a request held, as its content filter
// does. When the cause is in the history, every later request holds it too.
func rejected(result *output, class string) bool {
	unexplained := class == "unknown" || class == "invalid_request"
	return result.IsError && result.HTTPStatus == http.StatusBadRequest && unexplained && !tooLong(result)
}

// resultError explains a failed result by the class of the API error before it.
func resultError(result *output, class string, limit rateLimit) error {
	said := strings.TrimRight(result.complaint(), ". \n")
	switch {
	case tooLong(result):
		return fault(plugins.FaultLostConversation, "the conversation no longer fits the model: %s", said)
	case result.StopReason == "refusal", rejected(result, class): // Claude Code asks twice before it takes a refusal.
		reason, _, _ := strings.Cut(said, "\n")
		return fault(plugins.FaultLostConversation, "the conversation keeps being refused: %s", reason)
	}
	switch class {
	case authenticationFailed:
		return fault(plugins.FaultAccount, "%s. %s", said, loginRemedy)
	case "billing_error", "oauth_org_not_allowed", "account_on_hold", "verification_required", "cloud_credential_error":
		return fault(plugins.FaultAccount, "%s. Mend the account that Claude Code uses, then run again", said)
	case "model_not_found":
		return fault(plugins.FaultSetup, "%s. Set `model` to one that the account can use", said)
	case "rate_limit":
		return &plugins.Fault{Kind: plugins.FaultLimit, Message: said, ResetAt: limit.reset()}
	case "overloaded", "server_error":
		return fault(plugins.FaultTransient, "%s", said)
	}
	return fmt.Errorf("the turn failed in Claude Code: %s", said)
}
