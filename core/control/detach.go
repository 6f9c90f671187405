package control

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"goal/core/config"
	"goal/core/lifecycle"
	"goal/core/proc"
	"goal/core/progress"
	"goal/core/runner"
	"goal/core/state"
	"goal/core/status"
	"goal/core/text"
)

// Detach starts goal run in the background, and returns its process id once it
// owns the work tree.
func (c Control) Detach(ctx context.Context, options runner.Options) (int, error) {
	if live := c.Store.Runner(); live != nil {
		return 0, lifecycle.Stopf(lifecycle.HeldElsewhere, "%v", &state.BusyError{Runner: *live})
	}
	if err := c.worthRunning(options); err != nil {
		return 0, err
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

// worthRunning gives the reason for which a run would end at once, which from
// the background nobody would hear.
func (c Control) worthRunning(options runner.Options) error {
	v, err := c.Look()
	if err != nil || options.Watch || options.Stay || options.Push || len(v.LoopNames()) > 0 || c.Store.InFlight() {
		return err
	}
	described, err := status.Goals(c.Workspace, v, strings.Fields(options.Only)...)
	if len(described) == 0 {
		return cmp.Or(err, v.Broken())
	}
	worst := &lifecycle.Stop{}
	for _, g := range described {
		err := mayChange(v, g.Name)
		if err == nil && g.Status == lifecycle.Active {
			return nil
		} else if err == nil {
			err = fmt.Errorf("%s is %w", g.Name, lifecycle.Standing{Status: g.Status, Reason: g.Reason, Next: g.Next}.Stop())
		}
		if stop := lifecycle.StopFor(err); stop.Reason >= worst.Reason {
			worst = stop
		}
	}
	return worst
}

// Known refuses a name that nothing here has.
func (c Control) Known(name string) error {
	if slices.Contains(c.Store.Threads(), name) {
		return nil // It may have a message to answer.
	}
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
