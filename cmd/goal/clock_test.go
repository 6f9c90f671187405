package main

import (
	"fmt"
	"os"
	"time"

	"goal/core/workspace"

	"github.com/rogpeppe/go-internal/testscript"
)

const clockVariable = "TEST_CLOCK"

// fileClock is the real time plus an offset that all of a script's processes
// share through a file.
type fileClock string

type clockSetting struct {
	offset time.Duration
	// skips makes every wait end at once, by moving the clock to its end.
	skips bool
}

func (c fileClock) read() (s clockSetting) {
	content, _ := os.ReadFile(string(c))
	_, _ = fmt.Sscan(string(content), &s.offset, &s.skips)
	return s
}

func (c fileClock) write(s clockSetting) error {
	return workspace.Replace(string(c), fmt.Appendln(nil, int64(s.offset), s.skips), 0o600)
}

func (c fileClock) Now() time.Time { return time.Now().Round(0).Add(c.read().offset) }

func (c fileClock) Alarm(at time.Time, patience time.Duration) <-chan time.Time {
	s, rang := c.read(), make(chan time.Time, 1)
	if s.skips && at.After(c.Now()) {
		s.offset = time.Until(at)
		_ = c.write(s)
	}
	go func() {
		for end := time.Now().Add(patience); time.Now().Before(end) && c.read() == s && (at.IsZero() || c.Now().Before(at)); {
			time.Sleep(10 * time.Millisecond)
		}
		rang <- c.Now()
	}()
	return rang
}

func cmdClock(ts *testscript.TestScript, neg bool, args []string) {
	clock := fileClock(ts.Getenv(clockVariable))
	s := clock.read()
	switch args[0] {
	case "skips":
		s.skips = !neg
	case "add":
		step, err := time.ParseDuration(args[1])
		ts.Check(err)
		s.offset += step
	case "set":
		at, err := time.Parse(time.RFC3339, args[1])
		ts.Check(err)
		s.offset = time.Until(at)
	default:
		ts.Fatalf("usage: clock skips | add DURATION | set TIME")
	}
	ts.Check(clock.write(s))
}
