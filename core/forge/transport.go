package forge

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/armon/circbuf"

	"goal/core/text"
)

const (
	// largestAnswer is far above any page of a list. Of a longer log, the end is kept.
	largestAnswer = 16 << 20
	// mostRemembered bounds what a run of many weeks keeps for conditional requests.
	mostRemembered = 500
	patience       = time.Minute
)

// transport gives both forges' clients one way with tokens, conditional requests, limits and failures.
type transport struct {
	at    Address
	token Token
	now   func() time.Time

	mu         sync.Mutex
	remembered map[string]answer
	// limited is the rate limit that was met last. Nothing is sent while it lasts.
	limited Unavailable
}

type answer struct {
	header http.Header
	body   []byte
}

func newTransport(at Address, token Token, now func() time.Time) *transport {
	return &transport{at: at, token: token, now: now, remembered: map[string]answer{}}
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	key := request.URL.String()
	t.mu.Lock()
	limited, earlier := t.limited, t.remembered[key]
	t.mu.Unlock()
	if t.now().Before(limited.Until) {
		return nil, &limited
	}
	ctx, cancel := context.WithTimeout(request.Context(), patience)
	defer cancel()
	sent := request.Clone(ctx)
	// A redirect, such as the one to a log, may lead anywhere.
	if strings.HasPrefix(key, t.at.API+"/") {
		sent.Header.Set("Authorization", "Bearer "+t.token.secret)
	}
	if tag := earlier.header.Get("ETag"); tag != "" && sent.Method == http.MethodGet {
		sent.Header.Set("If-None-Match", tag)
	}
	response, body, err := exchange(sent)
	if err != nil {
		reason := fmt.Sprintf("%s does not answer (%v)", request.URL.Hostname(), err)
		return nil, cmp.Or(request.Context().Err(), error(&Unavailable{Reason: reason}))
	}
	if err := t.judge(response, body); err != nil {
		return nil, err
	}
	switch {
	case response.StatusCode == http.StatusNotModified:
		response.StatusCode, response.Header, body = http.StatusOK, earlier.header.Clone(), earlier.body
	case sent.Method == http.MethodGet && response.StatusCode == http.StatusOK:
		t.remember(key, answer{response.Header.Clone(), body})
	}
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return response, nil
}

func exchange(request *http.Request) (*http.Response, []byte, error) {
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, largestAnswer))
	if err != nil || len(body) < largestAnswer {
		return response, body, err
	}
	end, err := circbuf.NewBuffer(largestAnswer)
	if err == nil {
		_, err = io.Copy(end, io.MultiReader(bytes.NewReader(body), response.Body))
	}
	return response, end.Bytes(), err
}

func (t *transport) remember(key string, a answer) {
	if a.header.Get("ETag") == "" || !strings.Contains(a.header.Get("Content-Type"), "json") {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.remembered) >= mostRemembered {
		clear(t.remembered)
	}
	t.remembered[key] = a
}

// judge turns a status that is a failure into its error.
func (t *transport) judge(response *http.Response, body []byte) error {
	status, host := response.StatusCode, hostOf(t.at.API)
	if status < http.StatusBadRequest {
		return nil
	}
	said := strings.ReplaceAll(explanation(body), t.token.secret, "[token]")
	said = cmp.Or(text.Line(said, 300), http.StatusText(status))
	until := t.comeBack(response, said)
	switch {
	case status >= http.StatusInternalServerError:
		return &Unavailable{Reason: fmt.Sprintf("%s fails with status %d", host, status), Until: until}
	case !until.IsZero():
		limited := Unavailable{Reason: fmt.Sprintf("the rate limit of %s is used up", host), Until: until}
		t.mu.Lock()
		defer t.mu.Unlock()
		t.limited = limited
		return &limited
	default:
		return &Refusal{Status: status, Said: said, at: t.at, token: t.token.Source}
	}
}

// comeBack follows GitHub's order: Retry-After, then the end of a spent limit, then one minute.
func (t *transport) comeBack(response *http.Response, said string) time.Time {
	header, status, now := response.Header, response.StatusCode, t.now()
	// The forge's clock may differ from this one.
	theirs, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		theirs = now
	}
	after := func(wait time.Duration) time.Time { return now.Add(min(max(wait, time.Second), time.Hour)) }
	if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil {
		return after(time.Duration(seconds) * time.Second)
	}
	if status != http.StatusForbidden && status != http.StatusTooManyRequests {
		return time.Time{}
	}
	reset, err := strconv.ParseInt(header.Get("X-RateLimit-Reset"), 10, 64)
	if err == nil && header.Get("X-RateLimit-Remaining") == "0" {
		return after(time.Unix(reset, 0).Sub(theirs) + time.Second)
	}
	if status == http.StatusTooManyRequests || strings.Contains(strings.ToLower(said), "rate limit") {
		return after(time.Minute)
	}
	return time.Time{}
}

func explanation(body []byte) string {
	var said struct {
		Message string
		Errors  []struct{ Message string }
	}
	_ = json.Unmarshal(body, &said) // A proxy's page explains nothing, and the status is the news.
	for _, detail := range said.Errors {
		said.Message += " " + detail.Message
	}
	return said.Message
}
