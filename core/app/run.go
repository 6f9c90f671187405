package app

import (
	"context"
	"slices"

	"goal/core/config"
	"goal/core/event"
	"goal/core/integrate"
	"goal/core/rules"
	"goal/core/runner"
	"goal/core/workspace"
)

// RunOptions is what a run is asked to do.
type RunOptions = runner.Options

// Run works all that is ready, and returns the most pressing reason for which
// anything stopped. Every stop has been sent to emit.
func (a App) Run(ctx context.Context, options RunOptions, emit event.Sink) (rules.Reason, error) {
	a.register()
	options.Engines = a.engines
	return runner.Run(ctx, a.ws, options, emit)
}

// IsBusy reports whether an error is that of a work tree in which a runner is live.
func IsBusy(err error) bool { return workspace.IsBusy(err) }

// Known refuses a name that no run here could have anything to do with.
func (a App) Known(name string) error {
	if slices.Contains(a.ws.Store.Threads(), name) {
		return nil // It may have a message to answer.
	}
	v, err := a.ws.Look()
	if err != nil {
		return err
	}
	if record, _ := v.Record(name); config.ValidName(name) == nil && record.Done() {
		return nil // There is nothing to do for a goal that is done, and CI may well ask again.
	}
	if _, err := pick(v, name, true); err != nil {
		return err
	}
	_, _, err = a.home(name)
	return err
}

// HasLoops reports whether any loop, schedule or reminder is in force.
func (a App) HasLoops() bool {
	v, err := a.ws.Look()
	return err == nil && len(v.LoopNames()) > 0
}

// Branch is the one that a run with Push shares. It may be empty.
func (a App) Branch() string { return integrate.SharedBranch(a.ws.Repo) }

// Wish is whether the caller wants work to start.
type Wish int

// The wishes.
const (
	// Later leaves it to another run.
	Later Wish = iota
	// IfReady starts work here, and takes it calmly when there is none to start.
	IfReady
	// Now starts work here, and Background in a process of its own.
	Now
	Background
)

// Action is what follows a command that leaves work to do.
type Action int

// The actions.
const (
	// Stopped is a goal that is not Active.
	Stopped Action = iota
	// HandedOver is work that the live runner takes, and Passed work that it will not.
	HandedOver
	Passed
	// Left is work for a later run.
	Left
	RunHere
	RunDetached
)

// Next is the step that follows a command.
type Next struct {
	Action Action
	// Stop is set for Stopped, and Runner for HandedOver and Passed.
	Stop   *rules.Stop
	Runner workspace.Runner
	// Options is for RunHere and RunDetached. Its Stay is set for a loop.
	Options RunOptions
}

// NextFor says how the work on a goal or a loop starts. Asking for work on a goal that is stopped is an error.
func (a App) NextFor(name string, wish Wish) (Next, error) {
	v, err := a.ws.Look()
	if err != nil {
		return Next{}, err
	}
	described, _ := a.goals(v, name) // The run reports what is broken.
	if len(described) == 0 {
		return start(name, RunOptions{Stay: true, Patient: true}, wish, a.ws.Store.Runner()), nil
	}
	if status := described[0].Status; status == rules.Active || status == rules.InReview {
		return start(name, RunOptions{}, wish, a.ws.Store.Runner()), nil
	}
	stop := described[0].stop()
	if wish == Now || wish == Background {
		return Next{}, stop
	}
	return Next{Action: Stopped, Stop: stop}, nil
}

// NextInThread says how a message to a thread gets its answer.
func (a App) NextInThread(thread string, wish Wish) Next {
	return start(thread, RunOptions{Only: thread}, wish, a.ws.Store.Runner())
}

func start(name string, options RunOptions, wish Wish, live *workspace.Runner) Next {
	next := Next{Options: options}
	switch {
	case live.Covers(name) && (live.Watch || !options.Stay):
		next.Action, next.Runner = HandedOver, *live
	case live != nil:
		next.Action, next.Runner = Passed, *live
	case wish == Later:
		next.Action = Left
	case wish == Background:
		next.Action = RunDetached
	default:
		next.Action = RunHere
	}
	return next
}
