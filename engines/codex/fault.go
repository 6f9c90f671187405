package codex

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"goal/plugins"
)

const (
	contextWindowExceeded = "contextWindowExceeded"
	modeRemedy            = "Choose another permission, or ask whoever manages Codex's requirements to allow this one."
)

func fault(kind plugins.FaultKind, format string, args ...any) error {
	return &plugins.Fault{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// openFault makes any failure to open a thread one that costs no turn.
func openFault(err error) error {
	if _, ok := errors.AsType[*plugins.Fault](err); ok {
		return err
	}
	return fault(plugins.FaultSetup, "Codex did not start: %v. Check that `codex` runs, and is %s or later (`%s`).",
		err, tested.Oldest, updateCommand)
}

// loadFault reads a refusal to start or resume a thread. They all share one code.
func loadFault(err error, session plugins.Session) error {
	refusal, ok := errors.AsType[*rpcError](err)
	switch {
	case !ok:
		return err
	case strings.Contains(refusal.Message, "active writer"):
		return fault(plugins.FaultTransient, "%v. Close the Codex that has this conversation open.", refusal)
	case strings.Contains(refusal.Message, "requirements"):
		return fault(plugins.FaultMode, "Codex cannot work in %s mode here: %v. %s", session.Mode, refusal, modeRemedy)
	case session.Conversation == "" || strings.Contains(refusal.Message, "configuration"):
		return err
	}
	return fault(plugins.FaultLostConversation, "Codex cannot resume the conversation: %v.", refusal)
}

func startFault(err error) error {
	if refusal, ok := errors.AsType[*rpcError](err); ok && refusal.Data.InputErrorCode == "input_too_large" {
		return fault(plugins.FaultSetup,
			"The prompt is too long for Codex. %v Move the long text to a file, and name that file in the objective.", refusal)
	}
	return err
}

type turnError struct {
	Message           string
	AdditionalDetails string
	Info              errorInfo `json:"codexErrorInfo"`
}

func (e turnError) String() string { return strings.TrimSpace(e.Message + " " + e.AdditionalDetails) }

// errorInfo arrives as "code" or as {"code":{"httpStatusCode":N}}.
type errorInfo struct {
	Code   string
	Status int
}

func (i *errorInfo) UnmarshalJSON(data []byte) error {
	var detailed map[string]struct{ HTTPStatusCode int }
	if json.Unmarshal(data, &i.Code) != nil && json.Unmarshal(data, &detailed) == nil {
		for code, detail := range detailed {
			i.Code, i.Status = code, detail.HTTPStatusCode
		}
	}
	return nil // A shape that is new leaves an error of no known kind.
}

// turnFault sorts a failed turn by Codex's own error, never by the model's text.
func turnFault(e turnError, limit rateLimit, now time.Time) error {
	words := strings.TrimRight(e.String(), ".") + "."
	switch code, status := e.Info.Code, e.Info.Status; {
	case strings.HasSuffix(code, "SpendLimitExceeded"):
		return fault(plugins.FaultAccount, "%s Raise that limit, or use another account with `codex login`.", words)
	case code == "usageLimitExceeded" && !strings.Contains(e.Message, "usage limit"):
		// An exhausted API quota shares the code, and waiting does not end it.
		return fault(plugins.FaultAccount, "%s Add credit, or use another account with `codex login`.", words)
	case code == "usageLimitExceeded":
		resetAt := limit.resetAt(now)
		if resetAt.IsZero() {
			resetAt = retryTime(e.Message, now)
		}
		return &plugins.Fault{Kind: plugins.FaultLimit, Message: words, ResetAt: resetAt}
	case code == "rateLimitExceeded", status == http.StatusTooManyRequests:
		return fault(plugins.FaultLimit, "%s", words)
	case code == "unauthorized", status == http.StatusUnauthorized, status == http.StatusPaymentRequired,
		status == http.StatusForbidden, lacksKey(e):
		return fault(plugins.FaultAccount, "%s Run `codex login`, or check the provider's key.", words)
	case code == "modelNotFound", status == http.StatusNotFound:
		return fault(plugins.FaultSetup, "%s Check the model's name and Codex's provider.", words)
	case code == contextWindowExceeded, status == http.StatusRequestEntityTooLarge:
		return fault(plugins.FaultLostConversation, "%s", words)
	case code == "sandboxError":
		return fault(plugins.FaultMode, "%s Check that `codex sandbox` works on this machine.", words)
	case transient(e):
		return fault(plugins.FaultTransient, "%s", words)
	case rejected(e):
		return fault(plugins.FaultLostConversation, "The conversation keeps being refused: %s", words)
	}
	return fmt.Errorf("the Codex turn failed: %s", words)
}

func lacksKey(e turnError) bool { return strings.HasPrefix(e.Message, "Missing environment variable") }

// rejected tells whether the API objected to what a request held, as its content filter
// does. When the cause is in the history, every later request holds it too.
func rejected(e turnError) bool {
	switch e.Info.Code {
	case "badRequest", "cyberPolicy", "bioPolicy":
		return true
	case "other":
		// A 400 comes with no status, and only in the provider's own words.
		return !transient(e) && !lacksKey(e)
	}
	return e.Info.Status == http.StatusBadRequest
}

func transient(e turnError) bool {
	switch e.Info.Code {
	case "serverOverloaded", "internalServerError", "flexUnavailable", "policyCapacityUnavailable":
		return true
	case "httpConnectionFailed",
		"responseStreamConnectionFailed",
		"responseStreamDisconnected",
		"responseTooManyFailedAttempts":
		return e.Info.Status/100 != 4 || e.Info.Status == http.StatusRequestTimeout
	}
	return strings.HasPrefix(e.Message, "stream disconnected") || strings.HasPrefix(e.Message, "request timed out")
}

var retryPhrase = regexp.MustCompile(`[Tt]ry again at (?:(\w+ \d+)\w\w(, \d+) )?(\d+:\d+ [AP]M)`)

// retryTime reads the local time that Codex's message gives when no window does.
func retryTime(message string, now time.Time) time.Time {
	match := retryPhrase.FindStringSubmatch(message)
	if match == nil {
		return time.Time{}
	}
	day := match[1] + match[2]
	if day == "" {
		day = now.Format("Jan 2, 2006")
	}
	at, err := time.ParseInLocation("Jan 2, 2006 3:04 PM", day+" "+match[3], now.Location())
	if err != nil {
		return time.Time{}
	}
	return at.Add(time.Minute) // The message drops the seconds.
}
