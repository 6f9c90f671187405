package agent

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"sync"
	"time"

	"goal/core/config"
	"goal/core/pacing"
	"goal/core/rules"
	"goal/plugins"
)

// failoverRest is how long an engine rests, where there is another, after a limit with no reset time.
const failoverRest = 15 * time.Minute

// Default names the first agent that is installed.
func Default(settings map[string]plugins.Settings) (string, error) {
	for _, name := range []string{"claude", "codex"} {
		if _, err := exec.LookPath(cmp.Or(settings[name].Command, name)); err == nil {
			return name, nil
		}
	}
	return "", errors.New("no coding agent is installed: run `npm install -g @anthropic-ai/claude-code` or " +
		"`npm install -g @openai/codex`, or choose another engine from `goal engines`")
}

// Lineup returns the engines that were asked for, or else the default one.
func Lineup(engines []string, settings map[string]plugins.Settings) ([]string, error) {
	if len(engines) > 0 {
		return engines, nil
	}
	name, err := Default(settings)
	return []string{name}, err
}

// Model returns the model that an engine is asked for. A model's name means
// something to one engine only, so the model key is for the first of the
// lineup, and each engine otherwise has the one in its own settings.
func Model(work config.Work, engine string, settings plugins.Settings) string {
	own := settings.Options[string(config.KeyModel)]
	if len(work.Engines) > 0 && engine != work.Engines[0] {
		return own
	}
	return cmp.Or(work.Model, own)
}

// Wait is a time before which there is nothing to do.
type Wait struct {
	Until time.Time
	Why   string
}

// setback is an engine's last fault, and how many it has had in a row.
type setback struct {
	fault   *plugins.Fault
	at      time.Time
	pause   time.Duration
	attempt int
}

func (s setback) until(hasOthers bool) time.Time {
	switch {
	case s.fault.ResetAt.After(s.at):
		return s.fault.ResetAt
	case s.fault.Kind == plugins.FaultLimit && hasOthers:
		return s.at.Add(failoverRest)
	}
	return s.at.Add(s.pause)
}

// Limits is the usage limits that the runs of several work trees have met. They
// share an account, so what one has met holds for all.
type Limits struct{ met sync.Map }

// setback returns what holds an engine back: its own last fault here, or a later limit that another run met.
func (p *Pool) setback(name string, now time.Time) (setback, bool) {
	own, faulted := p.setbacks[name]
	value, _ := p.Limits.met.Load(name)
	if shared, met := value.(setback); met && !shared.at.Before(own.at) && !shared.at.After(now) {
		return shared, true
	}
	return own, faulted
}

// Choose returns the first of the engines that is not at a limit, or else how long to wait.
func (p *Pool) Choose(
	engines []string,
	settings map[string]plugins.Settings,
	now time.Time,
) (name string, wait Wait, err error) {
	if engines, err = Lineup(engines, settings); err != nil {
		return "", Wait{}, err
	}
	for _, name := range engines {
		s, faulted := p.setback(name, now)
		if !faulted {
			return name, Wait{}, nil
		}
		until := s.until(len(engines) > 1)
		if !until.After(now) {
			return name, Wait{}, nil
		}
		if wait.Until.IsZero() || until.Before(wait.Until) {
			wait = Wait{until, fmt.Sprintf("%s: %s", name, s.fault.Message)}
		}
		if s.fault.Kind != plugins.FaultLimit {
			break
		}
	}
	return "", wait, nil
}

// Setback notes a fault. It returns an error when waiting cannot mend it.
func (p *Pool) Setback(name string, fault *plugins.Fault, now time.Time) error {
	if fault.Kind != plugins.FaultLimit && fault.Kind != plugins.FaultTransient {
		return fmt.Errorf("%s: %w", name, fault)
	}
	attempt := p.setbacks[name].attempt + 1
	pause, again := pacing.Backoff(attempt)
	if !again {
		delete(p.setbacks, name)
		return &rules.Stop{
			Reason: rules.Limited,
			Text:   fmt.Sprintf("%s still fails after %d tries: %s", name, attempt, fault.Message),
			Next:   "`goal run`, later",
		}
	}
	p.setbacks[name] = setback{fault, now, pause, attempt}
	if fault.Kind == plugins.FaultLimit {
		p.Limits.met.Store(name, p.setbacks[name])
	}
	return nil
}

// Succeeded notes that work is being done, so retries start again from the first.
func (p *Pool) Succeeded() {
	for name, s := range p.setbacks {
		s.attempt = 0
		p.setbacks[name] = s
	}
}
