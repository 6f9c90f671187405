package mockmodel

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

// The failures that only the Anthropic API gives.
const (
	FailPromptTooLong Failure = "prompt-too-long"
	// FailOverage gives the step's reply, paid for beyond the subscription.
	FailOverage Failure = "overage"
	// FailNoVerdicts gives the step's reply as a gateway does that drops auto mode's verdicts.
	FailNoVerdicts Failure = "no-verdicts"
)

// reportReminder marks what Claude Code says to a model that ends in prose when
// a report is due.
const reportReminder = "[structured-output-enforce]"

const limitHeader = "anthropic-ratelimit-unified-"

// ClaudeEnv returns the variables, beside PATH and HOME, that point Claude Code
// at s and keep its files under home.
func (s *Server) ClaudeEnv(home string) ([]string, error) {
	config := filepath.Join(home, ".claude")
	return []string{
		"CLAUDE_CONFIG_DIR=" + config,
		"ANTHROPIC_BASE_URL=" + s.URL,
		// Only a subscriber is told when a usage limit ends.
		"CLAUDE_CODE_OAUTH_TOKEN=mock",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		// Containers run tests as root, to whom bypassPermissions is otherwise refused.
		"IS_SANDBOX=1",
	}, os.MkdirAll(config, 0o700)
}

type anthropicRequest struct {
	Model    string     `json:"model"`
	Stream   bool       `json:"stream"`
	Tools    []struct{} `json:"tools"`
	Messages []struct {
		Role    string          `json:"role"`
		Content json.RawMessage `json:"content"`
	} `json:"messages"`
}

// isSide is true of requests that offer no tools, and of the reminder, so that
// a step of prose ends a turn here as it does with other agents.
func (r anthropicRequest) isSide() bool {
	for i := len(r.Messages) - 1; i >= 0 && r.Messages[i].Role != "assistant"; i-- {
		if bytes.Contains(r.Messages[i].Content, []byte(reportReminder)) {
			return true
		}
	}
	return len(r.Tools) == 0
}

func (s *Server) serveAnthropic(mux *http.ServeMux) {
	mux.HandleFunc("POST /v1/messages", func(w http.ResponseWriter, r *http.Request) {
		body := readBody(r)
		var request anthropicRequest
		if err := json.Unmarshal(body, &request); err != nil {
			anthropicError(w, http.StatusBadRequest, "invalid_request_error", err.Error())
			return
		}
		step, answer := Step{Say: "ok"}, true
		if request.isSide() {
			s.recordSide(body)
		} else {
			step, answer = s.next(r, body)
		}
		s.addHeaders(w, step)
		if !answer || anthropicFailure(w, step) {
			return
		}
		reply := newAnthropicMessage(request.Model, step)
		if step.Fail != FailNoVerdicts {
			reply.review(s.denies())
		}
		reply.write(w, request.Stream)
	})
}

// anthropicFailure acts out step.Fail, and reports whether that is the whole answer.
func anthropicFailure(w http.ResponseWriter, step Step) bool {
	switch step.Fail {
	case FailUsageLimit:
		spendSubscription(w.Header(), step, "rejected")
		anthropicError(w, http.StatusTooManyRequests, "rate_limit_error", "This request would exceed your account's limit.")
	case FailRateLimit:
		anthropicError(w, http.StatusTooManyRequests, "rate_limit_error", "Too many requests this minute.")
	case FailUnauthorized:
		anthropicError(w, http.StatusUnauthorized, "authentication_error", "Invalid bearer token")
	case FailNoCredit:
		anthropicError(w, http.StatusBadRequest, "invalid_request_error",
			"Your credit balance is too low to access the Anthropic API.")
	case FailOverloaded:
		anthropicError(w, 529, "overloaded_error", "Overloaded")
	case FailPromptTooLong:
		anthropicError(w, http.StatusBadRequest, "invalid_request_error",
			"prompt is too long: 1200000 tokens > 1000000 maximum")
	case FailRejected:
		anthropicError(w, http.StatusBadRequest, "invalid_request_error", "Output blocked by content filtering policy")
	case FailTooLarge:
		anthropicError(w, http.StatusRequestEntityTooLarge, "request_too_large", "Request exceeds the maximum size")
	case FailOverage:
		spendSubscription(w.Header(), step, "allowed")
		return false
	default:
		return false
	}
	return true
}

func spendSubscription(header http.Header, step Step, overage string) {
	header.Set(limitHeader+"status", "rejected")
	header.Set(limitHeader+"representative-claim", "five_hour")
	header.Set(limitHeader+"reset", strconv.FormatInt(time.Now().Unix()+int64(step.ResetSeconds), 10))
	header.Set(limitHeader+"overage-status", overage)
}

func anthropicError(w http.ResponseWriter, status int, kind, message string) {
	type detail struct {
		Type    string `json:"type"`
		Message string `json:"message"`
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(anthropicJSON(struct {
		Type  string `json:"type"`
		Error detail `json:"error"`
	}{"error", detail{kind, message}}))
}
