package app

import (
	"context"

	"goal/core/proc"
	"goal/core/rules"
)

// RefuseInsideTurn fails in a process that this checkout's runner has started. [Open] goes
// by the environment, which an agent need not pass on to the servers that it starts.
func (a App) RefuseInsideTurn() error {
	live := a.ws.Store.Runner()
	if live == nil {
		return nil
	}
	inside, err := proc.DescendsFrom(live.PID)
	if inside {
		return rules.Stopf(rules.Invalid, "goal does not run from inside one of its own turns: do the job in this one")
	}
	return err
}

// CarryOn has a goal or a loop worked on after the caller has gone, by the live runner
// or else by a new one. The result's Action is HandedOver for both.
func (a App) CarryOn(ctx context.Context, name string) (Next, error) {
	next, err := a.NextFor(name, Later)
	if err != nil || next.Action != Left {
		return next, err
	}
	// The caller may hand a loop over next, and has no terminal to start another runner in.
	next.Options.Stay = true
	return a.inBackground(ctx, next)
}

// CarryOnInThread is [App.CarryOn] for the answer to a message.
func (a App) CarryOnInThread(ctx context.Context, thread string) (Next, error) {
	next := a.NextInThread(thread, Later)
	if next.Action != Left {
		return next, nil
	}
	next.Options = RunOptions{Stay: true}
	return a.inBackground(ctx, next)
}

func (a App) inBackground(ctx context.Context, next Next) (Next, error) {
	detached, err := a.Detach(ctx, next.Options)
	next.Action, next.Runner.PID = HandedOver, detached.PID
	return next, err
}
