package app

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	"goal/core/proc"
	"goal/core/rules"
	"goal/core/text"
	"goal/core/workspace"
)

// Detached is a runner in the background.
type Detached struct {
	PID int
	// Log is the file that it writes to.
	Log string
}

// Detach starts goal run in the background, and returns once that owns the work tree.
func (a App) Detach(ctx context.Context, options RunOptions) (Detached, error) {
	if live := a.ws.Store.Runner(); live != nil {
		return Detached{}, rules.Stopf(rules.HeldElsewhere, "%v", &workspace.BusyError{Runner: *live})
	}
	if err := a.worthRunning(options); err != nil {
		return Detached{}, err
	}
	args := []string{"run", "--patient", "--session", a.ws.Session, "--permission", string(options.Permission)}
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
		return Detached{}, err
	}
	log, err := a.ws.Store.OpenDetachedLog()
	if err != nil {
		return Detached{}, err
	}
	defer log.Close()
	cmd.Dir, cmd.Stdout, cmd.Stderr = a.ws.Repo.Root, log, log
	proc.Detach(cmd)
	if err := cmd.Start(); err != nil {
		return Detached{}, fmt.Errorf("start a runner: %w", err)
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	await(ctx, answerTime, func() bool {
		live := a.ws.Store.Runner()
		serving := live != nil && live.PID == cmd.Process.Pid
		return serving || len(exited) > 0
	})
	if len(exited) > 0 && <-exited != nil {
		said, _ := os.ReadFile(log.Name()) // Its words only add to the error.
		return Detached{}, fmt.Errorf("the runner ended at once:\n%s", text.Clip(string(said), 4<<10))
	}
	return Detached{PID: cmd.Process.Pid, Log: log.Name()}, nil
}

// worthRunning gives the reason for which a run would end at once, which from
// the background nobody would hear.
func (a App) worthRunning(options RunOptions) error {
	v, err := a.ws.Look()
	if err != nil || options.Watch || options.Stay || options.Push || len(v.LoopNames()) > 0 || a.ws.Store.InFlight() {
		return err
	}
	described, err := a.goals(v, strings.Fields(options.Only)...)
	if len(described) == 0 {
		return cmp.Or(err, v.Broken())
	}
	worst := &rules.Stop{}
	for _, g := range described {
		err := v.MayChange(g.Name)
		if err == nil && g.Status == rules.Active {
			return nil
		} else if err == nil {
			err = fmt.Errorf("%s is %w", g.Name, g.stop())
		}
		if stop := rules.StopFor(err); stop.Reason >= worst.Reason {
			worst = stop
		}
	}
	return worst
}
