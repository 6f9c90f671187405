package notify

import (
	"context"
	"net/http"
	"strconv"
	"sync"
	"time"
)

const (
	// mostTries is how often a notice goes to a destination that keeps asking for time.
	mostTries = 5
	// longestPause is the most time that it can ask for.
	longestPause = time.Hour
	// closingPause is the longest pause that the end of a run sits out.
	closingPause = 30 * time.Second
)

// busyError is a destination that did not take a notice, and asks for it again later.
type busyError struct{ pause time.Duration }

func (busyError) Error() string { return "dropped a notice because the server keeps answering 429" }

// retryAfter reads the header of that name, which holds seconds or a date.
func retryAfter(header string, now time.Time) time.Duration {
	var pause time.Duration
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		pause = time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(header); err == nil {
		pause = at.Sub(now)
	}
	return min(max(pause, time.Second), longestPause)
}

// Pause is the time that a server has asked all of its callers to keep away. The zero value is none.
type Pause struct {
	mu    sync.Mutex
	until time.Time
}

// Extend makes the pause last at least this much longer.
func (p *Pause) Extend(by time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if until := time.Now().Add(by); until.After(p.until) {
		p.until = until
	}
}

func (p *Pause) end() time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.until
}

func (p *Pause) left() time.Duration { return time.Until(p.end()) }

// Wait returns once the pause is over, or with the error of ctx.
func (p *Pause) Wait(ctx context.Context) error {
	for p.left() > 0 && ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-time.After(p.left()):
		}
	}
	return ctx.Err()
}
