// Package mockmodel is a scripted stand-in for model APIs, served on loopback,
// that lets tests and benchmarks drive the real agent CLIs with no account.
package mockmodel

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	"goal/plugins"
)

// Step is one reply of the model. The same step works for every agent, and its
// JSON form is what test scripts hold.
type Step struct {
	// Say is prose. Alone it ends the turn.
	Say string `json:"say,omitempty"`
	// Run calls the agent's shell tool.
	Run string `json:"run,omitempty"`
	// Escalate asks for Run to leave the sandbox, where the agent has one.
	Escalate bool `json:"escalate,omitempty"`
	// Write creates a file, relative to the work tree, with the agent's file tool.
	Write   string `json:"write,omitempty"`
	Content string `json:"content,omitempty"`
	// Tool calls any tool of the agent by name.
	Tool  string          `json:"tool,omitempty"`
	Input json.RawMessage `json:"input,omitempty"`
	// Report ends the turn through the agent's structured output.
	Report *plugins.Report `json:"report,omitempty"`
	// Fail answers with an error in place of a reply.
	Fail Failure `json:"fail,omitempty"`
	// ResetSeconds is how far away the end of a FailUsageLimit is.
	ResetSeconds int `json:"reset_seconds,omitempty"`
	// Hang never answers.
	Hang bool `json:"hang,omitempty"`
	// InputTokens replaces the 100 input tokens that a reply reports beside 10 of output.
	InputTokens int `json:"input_tokens,omitempty"`
	// CachedTokens are reported beside those, as read from the prompt cache.
	CachedTokens int `json:"cached_tokens,omitempty"`
	// Sized reports both by the size of the request, as a [Cache] reads it.
	Sized bool `json:"sized,omitempty"`
	// Unless has the step skipped if the request holds this text.
	Unless string `json:"unless,omitempty"`
	// DelayMillis is how long the model thinks before it answers.
	DelayMillis int `json:"delay_millis,omitempty"`
	// Headers are added to the reply. Codex's account answers with the limits that they last gave.
	Headers map[string]string `json:"headers,omitempty"`
	// Refuse has every later request that holds this text refused, with no step taken.
	Refuse string `json:"refuse,omitempty"`
	// For keeps the step for a request that holds this text, which tells agents that run at once apart.
	For string `json:"for,omitempty"`
	// Repeat keeps the step at the head of the script.
	Repeat bool `json:"repeat,omitempty"`
}

// Failure is an error that a model API gives.
type Failure string

// The failures that a step can give.
const (
	FailUsageLimit   Failure = "usage-limit"
	FailRateLimit    Failure = "rate-limit"
	FailUnauthorized Failure = "unauthorized"
	FailNoCredit     Failure = "no-credit"
	FailOverloaded   Failure = "overloaded"
	// FailRefusal is the model declining, and FailRejected a 400 from the content filter.
	FailRefusal  Failure = "refusal"
	FailRejected Failure = "rejected"
	FailTooLarge Failure = "too-large"
)

// Request is a call that the model received.
type Request struct {
	At   time.Time
	Body string
	// Side marks a request of the agent's own, such as a permission review. It takes no step.
	Side bool
}

// Server plays a script. Once the script is used up it says "ok".
type Server struct {
	*httptest.Server

	mu       sync.Mutex
	steps    []Step
	requests []Request
	deny     bool
	refused  string
	cache    Cache
	// limits holds the headers of the last reply that had any.
	limits http.Header
}

// Start serves every API that the mock knows on one loopback port.
func Start(steps ...Step) *Server {
	s := &Server{steps: steps, cache: Cache{}}
	mux := http.NewServeMux()
	s.serveAnthropic(mux)
	s.serveResponses(mux)
	s.serveChat(mux)
	s.Server = httptest.NewServer(mux)
	return s
}

// Close also ends the requests that hang.
func (s *Server) Close() {
	s.CloseClientConnections()
	s.Server.Close()
}

// Play replaces what is left of the script.
func (s *Server) Play(steps ...Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.steps = steps
}

// DenyReviews makes the agent's permission reviewer refuse everything. It
// allows everything otherwise.
func (s *Server) DenyReviews() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.deny = true
}

func (s *Server) denies() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.deny
}

// Requests returns every call so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return append([]Request(nil), s.requests...)
}

func (s *Server) addHeaders(w http.ResponseWriter, step Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, value := range step.Headers {
		w.Header().Set(name, value)
	}
	if len(step.Headers) > 0 {
		s.limits = w.Header().Clone()
	}
}

func readBody(r *http.Request) []byte {
	body, _ := io.ReadAll(r.Body) // A client that hung up reads no answer.
	return body
}

// recordSide notes a request that the script does not answer.
func (s *Server) recordSide(body []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, Request{At: time.Now(), Body: string(body), Side: true})
}

// next notes a request and returns its step, or false when the step was to hang.
func (s *Server) next(r *http.Request, body []byte) (Step, bool) {
	s.mu.Lock()
	s.requests = append(s.requests, Request{At: time.Now(), Body: string(body)})
	for len(s.steps) > 0 && s.steps[0].Unless != "" && bytes.Contains(body, []byte(s.steps[0].Unless)) {
		s.steps = s.steps[1:]
	}
	step := Step{Say: "ok"}
	if s.refused != "" && bytes.Contains(body, []byte(s.refused)) {
		step = Step{Fail: FailRefusal}
	} else if i := slices.IndexFunc(s.steps, func(s Step) bool { return bytes.Contains(body, []byte(s.For)) }); i >= 0 {
		step = s.steps[i]
		if !step.Repeat {
			s.steps = slices.Concat(s.steps[:i], s.steps[i+1:])
		}
	}
	if step.Sized {
		step.CachedTokens, step.InputTokens = s.cache.Read(body)
	}
	s.refused = cmp.Or(step.Refuse, s.refused)
	s.mu.Unlock()
	select {
	case <-r.Context().Done():
	case <-time.After(time.Duration(step.DelayMillis) * time.Millisecond):
	}
	if step.InputTokens == 0 {
		step.InputTokens = 100
	}
	if step.Hang {
		<-r.Context().Done()
	}
	return step, !step.Hang
}
