// Command goal-engine-example is a whole engine, for an agent that reads a prompt
// on stdin, prints prose, and may end with a report on a line of its own.
package main

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"goal/plugins"
)

func main() { plugins.Serve(&engine{}) }

type engine struct{ session plugins.Session }

func (*engine) Describe(_ context.Context, settings plugins.Settings) (plugins.Info, error) {
	if _, err := exec.LookPath(settings.Command); err != nil {
		return plugins.Info{}, &plugins.Fault{
			Kind:    plugins.FaultSetup,
			Message: fmt.Sprintf("%v; set command under [engines.example]", err),
		}
	}
	// Nothing here can keep the agent from writing, so ModePlan is left out.
	modes := []plugins.Mode{plugins.ModeDefault, plugins.ModeEdit, plugins.ModeAuto, plugins.ModeFull}
	return plugins.Info{Agent: "Example", Version: "1.0.0", Modes: modes}, nil
}

func (e *engine) Open(_ context.Context, session plugins.Session) (plugins.Opened, error) {
	e.session = session
	return plugins.Opened{}, nil
}

func (e *engine) Turn(ctx context.Context, turn plugins.Turn, emit func(plugins.Event)) (plugins.Result, error) {
	cmd := exec.CommandContext(ctx, e.session.Settings.Command, e.session.Settings.Args...)
	cmd.Dir, cmd.Stdin = e.session.Dir, strings.NewReader(turn.Prompt)
	// A command that the agent left running may hold its output open; goal ends it.
	cmd.WaitDelay = 200 * time.Millisecond
	output, err := cmd.Output()
	if ctx.Err() != nil {
		return plugins.Result{Interrupted: true}, nil
	}
	if cmd.ProcessState == nil || !cmd.ProcessState.Success() {
		return plugins.Result{}, fmt.Errorf("run the agent: %w", err)
	}
	output = bytes.TrimSpace(output)
	emit(plugins.Event{Kind: plugins.EventText, Text: string(output)})
	// A last line that is not a report means that the agent gave none.
	report, _ := plugins.ParseReport(output[bytes.LastIndexByte(output, '\n')+1:])
	return plugins.Result{Report: report, Text: string(output)}, nil
}

func (*engine) Close() error { return nil }
