package agent

import (
	"context"
	"fmt"

	"goal/core/proc"
	"goal/plugins"
)

// Process is a running engine under a guard.
type Process struct {
	*plugins.Client
	guarded *proc.Guarded
}

// Start runs the named engine. ctx bounds only the start; the caller must call
// Stop. An engine that is unknown or cannot start is a [plugins.FaultSetup].
func (c Catalog) Start(ctx context.Context, name string) (*Process, error) {
	cmd, err := c.command(name)
	if err != nil {
		return nil, err
	}
	cmd.Dir = c.Root
	guarded, err := c.Scope.Guard(context.WithoutCancel(ctx), cmd)
	if err != nil {
		return nil, fmt.Errorf("engine %q: %w", name, err)
	}
	client, err := plugins.Connect(ctx, guarded.Cmd)
	if err != nil {
		_ = guarded.End() // The failed start is the news.
		return nil, fmt.Errorf("engine %q: %w", name, err)
	}
	return &Process{Client: client, guarded: guarded}, nil
}

// Sweep kills, and waits for, whatever the agent's commands left behind. The
// engine and its agent stay. A process that cannot be killed is left for
// [proc.Reap] to report.
func (p *Process) Sweep() { _ = p.guarded.Sweep() }

// Stop closes the agent in good order if it can, and returns when the engine
// and everything under it has gone. It may be called more than once.
func (p *Process) Stop() {
	p.Kill()
	_ = p.guarded.End() // As in Sweep.
}
