// Package claude drives Claude Code as one warm process that speaks stream-json.
package claude

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"goal/plugins"
)

const (
	version = "1.0.0"
	// interruptGrace leaves time to end the process and still pause within two seconds.
	interruptGrace = 1200 * time.Millisecond
	// costInterval keeps quick turns from paying for questions about their cost.
	costInterval = 100 * time.Millisecond
)

// tested also tells .ci/tools which versions to install.
var tested = plugins.Tested{Oldest: "2.1.328", Newest: "2.1.358"}

type engine struct {
	environ func() []string
	// session is nil while no conversation is open.
	session *plugins.Session
	// agent is nil after a process had to be ended. The next turn resumes in a new one.
	agent *agent
	// rouse, if set, ends the watch that is kept between turns.
	rouse func()
}

// New returns the engine for Claude Code.
func New() plugins.Engine { return &engine{environ: os.Environ} }

func (e *engine) Describe(_ context.Context, settings plugins.Settings) (plugins.Info, error) {
	path, err := executable(settings)
	if err != nil {
		return plugins.Info{}, err
	}
	return plugins.Info{
		Agent:   "Claude Code",
		Version: version,
		Modes:   plugins.Modes(),
		Capabilities: []plugins.Capability{
			plugins.CanResume, plugins.CanSteer, plugins.CanCountTokens, plugins.CanCountCost, plugins.CanTellIdle,
		},
		Attach:       attachCommands(path, settings.Args),
		KeyVariables: keyVariables,
	}, nil
}

func (e *engine) Open(ctx context.Context, session plugins.Session) (plugins.Opened, error) {
	// Claude Code names files by their real paths.
	dir, err := filepath.EvalSymlinks(session.Dir)
	if err != nil {
		return plugins.Opened{}, fault(plugins.FaultSetup, "find the work tree: %v", err)
	}
	session.Dir = dir
	agent, err := startAgent(ctx, session, e.environ())
	if err != nil {
		return plugins.Opened{}, err
	}
	e.session, e.agent = &session, agent
	return agent.opened, nil
}

func (e *engine) Turn(ctx context.Context, request plugins.Turn, emit func(plugins.Event)) (plugins.Result, error) {
	if e.session == nil {
		return plugins.Result{}, errors.New("no conversation is open")
	}
	if e.endRest(); e.agent == nil {
		if _, err := e.Open(ctx, *e.session); err != nil && ctx.Err() == nil {
			return plugins.Result{}, err
		}
	}
	if ctx.Err() != nil {
		return plugins.Result{Interrupted: true}, nil
	}
	t := newTurn(e.session, &e.agent.cost, e.agent.hooks, e.agent.send, emit)
	defer t.idle.Busy()
	t.begin(request.Prompt)
	// Claude Code announces overage once a process, so a process that has done so must go.
	if settled := e.follow(ctx, t, request.Steer); !settled || t.overage {
		e.stop()
	} else {
		e.rest()
	}
	return t.outcome()
}

// rest ends a process that begins a turn of its own, as a user's asyncRewake hook
// has it do. Nobody would meter that turn, or check its work.
func (e *engine) rest() {
	roused, ended := make(chan struct{}), make(chan struct{})
	e.rouse = func() {
		close(roused)
		<-ended
	}
	go func() {
		defer close(ended)
		for {
			select {
			case <-roused:
				return
			case line, alive := <-e.agent.process.Lines:
				out := parse(line)
				e.agent.hooks.read(out)
				if !alive || out.Subtype == "init" {
					e.agent.kill()
					e.agent = nil
					return
				}
			}
		}
	}()
}

func (e *engine) endRest() {
	if e.rouse != nil {
		e.rouse()
		e.rouse = nil
	}
}

// follow feeds t until it is over, and reports whether the agent is fit for another turn.
func (e *engine) follow(ctx context.Context, t *turn, steer <-chan plugins.Message) bool {
	ended := ctx.Done()
	var costDue, overdue <-chan time.Time
	for !t.over() {
		select {
		case line, alive := <-e.agent.process.Lines:
			if !alive {
				t.fail(e.agent.process.Exit())
				return false
			}
			t.read(line)
		case message, open := <-steer:
			if open {
				t.steer(message)
			} else {
				steer = nil
			}
		case <-ended:
			ended = nil
			t.interrupt()
		case <-costDue:
			costDue = nil
			t.askCost()
		case <-t.idle.Due():
			t.checkIdle()
		case <-overdue:
			return false
		}
		if costDue == nil && t.meter.costIsStale() {
			costDue = time.After(costInterval)
		}
		if overdue == nil && t.stopping {
			overdue = time.After(interruptGrace)
		}
	}
	return true
}

func (e *engine) Close() error {
	e.stop()
	e.session = nil
	return nil
}

func (e *engine) stop() {
	if e.endRest(); e.agent != nil {
		e.agent.stop()
		e.agent = nil
	}
}
