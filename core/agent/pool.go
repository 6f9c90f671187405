// Package agent finds and starts engines, keeps them warm between turns, and
// decides which one works next when some are at their limits.
package agent

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"time"

	"goal/core/config"
	"goal/core/proc"
	"goal/plugins"
)

// describeLimit bounds a call that starts no agent.
const describeLimit = 20 * time.Second

// Role is what an agent is used for. Each role has a process of its own.
type Role int

// The roles.
const (
	Worker Role = iota
	Judge
)

// Pool is the agents of one runner.
type Pool struct {
	Catalog  Catalog
	Limits   *Limits
	agents   [2]*Agent
	profiles map[string]Profile
	setbacks map[string]setback
}

// NewPool returns a pool whose engines run in root.
func NewPool(root string, builtin []string, scope proc.Scope) *Pool {
	return &Pool{
		Catalog:  Catalog{Builtin: builtin, Root: root, Scope: scope},
		Limits:   &Limits{},
		profiles: map[string]Profile{}, setbacks: map[string]setback{},
	}
}

// Get returns the role's agent, on the named engine.
func (p *Pool) Get(ctx context.Context, role Role, name string, settings plugins.Settings) (*Agent, error) {
	settings = forEngine(settings)
	if a := p.agents[role]; a != nil && a.Name == name && a.process.Alive() && reflect.DeepEqual(a.settings, settings) {
		return a, nil
	}
	p.Dismiss(role)
	a, err := p.start(ctx, name, settings)
	p.agents[role] = a
	return a, err
}

// Profile says what an engine can do, and starts it only if it has not been asked before.
func (p *Pool) Profile(ctx context.Context, name string, settings plugins.Settings) (Profile, error) {
	settings = forEngine(settings)
	if known, asked := p.profiles[name]; asked && reflect.DeepEqual(known.settings, settings) {
		return known, nil
	}
	a, err := p.start(ctx, name, settings)
	if err != nil {
		return Profile{}, err
	}
	a.process.Stop()
	return a.Profile, nil
}

func (p *Pool) start(ctx context.Context, name string, settings plugins.Settings) (*Agent, error) {
	process, err := p.Catalog.Start(ctx, name)
	if err != nil {
		return nil, err
	}
	info, err := within(ctx, describeLimit, func(ctx context.Context) (plugins.Info, error) {
		return process.Describe(ctx, settings)
	})
	if err != nil {
		process.Stop()
		if fault := new(plugins.Fault); !errors.As(err, &fault) {
			err = fmt.Errorf("engine %q: %w", name, err)
		}
		return nil, err
	}
	p.profiles[name] = Profile{name, info, settings}
	return &Agent{Profile: p.profiles[name], process: process}, nil
}

// forEngine leaves out the model, which every engine is given with its session.
func forEngine(settings plugins.Settings) plugins.Settings {
	settings.Options = maps.Clone(settings.Options)
	delete(settings.Options, string(config.KeyModel))
	return settings
}

// within makes a call to an engine, and gives up on one that hangs.
func within[Answer any](
	ctx context.Context,
	limit time.Duration,
	call func(context.Context) (Answer, error),
) (Answer, error) {
	bounded, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	answer, err := call(bounded)
	if err != nil && ctx.Err() == nil && bounded.Err() != nil {
		err = fmt.Errorf("it was not ready within %s; check that its agent starts when you run it yourself",
			config.FormatDuration(limit))
	}
	return answer, err
}

// Dismiss ends the agents in these roles, with all that they started.
func (p *Pool) Dismiss(roles ...Role) {
	for _, role := range roles {
		if a := p.agents[role]; a != nil {
			a.process.Stop()
			a.letGo()
			p.agents[role] = nil
		}
	}
}
