package app

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"

	"goal/core/proc"
	"goal/core/rules"
	"goal/core/runner"
	"goal/core/text"
	"goal/core/workspace"
)

// Detached is a runner in the background.
type Detached struct {
	PID int
	// Log is the file that it writes to.
	Log string
}

// Detach starts goal run in the background, and returns once that has begun a turn or
// settled down to wait. If it fails before, so does Detach. A long first check is not waited out.
func (a App) Detach(ctx context.Context, options RunOptions) (Detached, error) {
	if live := a.ws.Store.Runner(); live != nil {
		return Detached{}, rules.Stopf(rules.HeldElsewhere, "%v", &workspace.BusyError{Runner: *live})
	}
	if err := a.worthRunning(options); err != nil {
		return Detached{}, err
	}
	cmd, err := proc.Self(runArguments(a.ws.Session, options, "--keep")...)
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
	exited, detached := make(chan error, 1), Detached{PID: cmd.Process.Pid, Log: log.Name()}
	go func() { exited <- cmd.Wait() }()
	await(ctx, answerTime, func() bool {
		live := a.ws.Store.Runner()
		if live != nil {
			detached.PID = live.PID
		}
		return len(exited) > 0 || (live != nil && live.Started)
	})
	if len(exited) > 0 && <-exited != nil {
		said, _ := os.ReadFile(log.Name()) // Its words only add to the error.
		reason := rules.ReasonOf(cmd.ProcessState.ExitCode())
		return Detached{}, rules.Stopf(reason, "the runner ended at once:\n%s", text.Clip(string(said), 4<<10))
	}
	return detached, nil
}

// Keep runs goal run in a process of its own, so that its death can be told, and returns why it ended.
func (a App) Keep(ctx context.Context, options RunOptions) (rules.Reason, error) {
	cmd, err := proc.Self(runArguments(a.ws.Session, options)...)
	if err != nil {
		return rules.Failed, err
	}
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Start(); err != nil {
		return rules.Failed, fmt.Errorf("start a runner: %w", err)
	}
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Signal(syscall.SIGTERM) })()
	if err := cmd.Wait(); cmd.ProcessState == nil {
		return rules.Failed, err
	}
	return rules.ReasonOf(cmd.ProcessState.ExitCode()), runner.ReportDeath(a.ws, cmd.ProcessState, a.emit)
}

func runArguments(session string, options RunOptions, more ...string) []string {
	args := append([]string{"run", "--patient", "--session", session, "--permission", string(options.Permission)}, more...)
	for flag, on := range map[string]bool{
		"--watch": options.Watch, "--stay": options.Stay, "--push": options.Push,
		"--pr": options.Requests, "--allow-overage": options.AllowOverage,
	} {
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
	return args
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
