package control

import (
	"context"
	"fmt"
	"os"
	"strconv"

	"goal/core/config"
	"goal/core/lifecycle"
	"goal/core/proc"
	"goal/core/progress"
	"goal/core/runner"
	"goal/core/state"
	"goal/core/text"
)

// Detach starts goal run in the background, and returns its process id once it
// owns the work tree.
func (c Control) Detach(ctx context.Context, options runner.Options) (int, error) {
	if live := c.Store.Runner(); live != nil {
		return 0, lifecycle.Stopf(lifecycle.HeldElsewhere, "%v", &state.BusyError{Runner: *live})
	}
	args := []string{"run", "--patient", "--session", c.Session, "--permission", string(options.Permission)}
	for flag, on := range map[string]bool{"--watch": options.Watch, "--stay": options.Stay, "--push": options.Push} {
		if on {
			args = append(args, flag)
		}
	}
	for flag, n := range map[string]int{"--turns": options.Turns, "--jobs": options.Jobs} {
		if n > 0 {
			args = append(args, flag, strconv.Itoa(n))
		}
	}
	if options.Only != "" {
		args = append(args, options.Only)
	}
	cmd, err := proc.Self(args...)
	if err != nil {
		return 0, err
	}
	log, err := c.Store.OpenDetachedLog()
	if err != nil {
		return 0, err
	}
	defer log.Close()
	cmd.Dir, cmd.Stdout, cmd.Stderr = c.Repo.Root, log, log
	proc.Detach(cmd)
	if err := cmd.Start(); err != nil {
		return 0, fmt.Errorf("start a runner: %w", err)
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	await(ctx, answerTime, func() bool {
		live := c.Store.Runner()
		return len(exited) > 0 || live != nil && live.PID == cmd.Process.Pid
	})
	if len(exited) > 0 && <-exited != nil {
		said, _ := os.ReadFile(log.Name()) // Its words only add to the error.
		return 0, fmt.Errorf("the runner ended at once:\n%s", text.Clip(string(said), 4<<10))
	}
	return cmd.Process.Pid, nil
}

// Known refuses a name that nothing here has.
func (c Control) Known(name string) error {
	v, err := c.Look()
	if err != nil {
		return err
	}
	if record, _ := v.Record(name); config.ValidName(name) == nil && record.Progress.Outcome != nil && record.Progress.Outcome.Result == progress.Done {
		return nil // There is nothing to do for a goal that is done, and CI may well ask again.
	}
	_, err = Pick(v, name, true)
	return err
}
