// Package agent keeps engines warm between turns, and decides which one works
// next when some are at their limits.
package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"time"

	"goal/core/engine"
	"goal/core/lifecycle"
	"goal/core/pacing"
	"goal/core/proc"
	"goal/plugins"
)

// failoverRest is how long an engine rests, where there is another, after a limit with no reset time.
const failoverRest = 15 * time.Minute

// Role is what an agent is used for. Each role has a process of its own.
type Role int

// The roles.
const (
	Worker Role = iota
	Judge
)

// Pool is the agents of one runner.
type Pool struct {
	Catalog  engine.Catalog
	agents   [2]*Agent
	setbacks map[string]setback
}

// NewPool returns a pool whose engines run in root.
func NewPool(root string, builtin []string, scope proc.Scope) *Pool {
	return &Pool{Catalog: engine.Catalog{Builtin: builtin, Root: root, Scope: scope}, setbacks: map[string]setback{}}
}

// setback is an engine's last fault, and the wait that follows from it.
type setback struct {
	fault   *plugins.Fault
	until   time.Time
	attempt int
}

// Wait is a time before which there is nothing to do.
type Wait struct {
	Until time.Time
	Why   string
}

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

// Choose returns the first of the engines that is not at a limit, or else how long to wait.
func (p *Pool) Choose(engines []string, settings map[string]plugins.Settings, now time.Time) (name string, wait Wait, err error) {
	if len(engines) == 0 {
		if name, err = Default(settings); err != nil {
			return "", Wait{}, err
		}
		engines = []string{name}
	}
	for _, name := range engines {
		s := p.setbacks[name]
		if !s.until.After(now) {
			return name, Wait{}, nil
		}
		if wait.Until.IsZero() || s.until.Before(wait.Until) {
			wait = Wait{s.until, fmt.Sprintf("%s: %s", name, s.fault.Message)}
		}
		if s.fault.Kind != plugins.FaultLimit {
			break
		}
	}
	return "", wait, nil
}

// Setback notes a fault. It returns an error when waiting cannot mend it.
func (p *Pool) Setback(name string, fault *plugins.Fault, hasOthers bool, now time.Time) error {
	if fault.Kind != plugins.FaultLimit && fault.Kind != plugins.FaultTransient {
		return fmt.Errorf("%s: %w", name, fault)
	}
	s := setback{fault: fault, attempt: p.setbacks[name].attempt + 1}
	pause, again := pacing.Backoff(s.attempt)
	switch {
	case !again:
		delete(p.setbacks, name)
		return &lifecycle.Stop{Reason: lifecycle.Limited, Text: fmt.Sprintf("%s still fails after %d tries: %s", name, s.attempt, fault.Message), Next: "`goal run`, later"}
	case fault.ResetAt.After(now):
		s.until = fault.ResetAt
	case fault.Kind == plugins.FaultLimit && hasOthers:
		s.until = now.Add(failoverRest)
	default:
		s.until = now.Add(pause)
	}
	p.setbacks[name] = s
	return nil
}

// Succeeded notes that work is being done, so retries start again from the first.
func (p *Pool) Succeeded() {
	for name, s := range p.setbacks {
		s.attempt = 0
		p.setbacks[name] = s
	}
}

// Get returns the role's agent, on the named engine.
func (p *Pool) Get(ctx context.Context, role Role, name string, settings plugins.Settings) (*Agent, error) {
	if a := p.agents[role]; a != nil && a.Name == name && a.process.Alive() && sameSettings(a.settings, settings) {
		return a, nil
	}
	p.Dismiss(role)
	process, err := p.Catalog.Start(ctx, name)
	if err != nil {
		return nil, err
	}
	info, err := process.Describe(ctx, settings)
	if err != nil {
		process.Stop()
		return nil, err
	}
	p.agents[role] = &Agent{Name: name, Info: info, process: process, settings: settings}
	return p.agents[role], nil
}

// Dismiss ends the agents in these roles, with all that they started.
func (p *Pool) Dismiss(roles ...Role) {
	for _, role := range slices.DeleteFunc(roles, func(role Role) bool { return p.agents[role] == nil }) {
		p.agents[role].process.Stop()
		p.agents[role].letGo()
		p.agents[role] = nil
	}
}
