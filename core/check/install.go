package check

import (
	"context"
	"time"

	"goal/core/event"
	"goal/core/proc"
)

// Install runs the commands that install a project's dependencies. One that fails
// is only told of: nobody asked for it, and the goal may not need it.
func (s Site) Install(ctx context.Context, emit event.Sink, commands []string, timeout time.Duration) error {
	for _, command := range commands {
		emit(event.Event{Kind: event.Checking, Text: command})
		outcome, err := s.runCode(ctx, proc.Command{Script: command, Timeout: timeout, Limit: 2 << 10})
		if err != nil {
			return err
		}
		if outcome.ExitCode != 0 {
			emit.Warn("`%s` %s. If the goal needs it, give the goal a `setup` command.\n%s",
				command, outcome.Status, outcome.Output)
		}
	}
	return nil
}
