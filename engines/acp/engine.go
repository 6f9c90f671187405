// Package acp is the engine for agents that speak the Agent Client Protocol.
package acp

import (
	"context"
	"slices"

	"goal/plugins"
)

const version = "1"

type engine struct {
	preset string
	// conversation is nil unless one is open.
	conversation *conversation
}

// New returns the engine for one of [Presets]. With no preset it drives the
// agent that its settings name.
func New(preset string) plugins.Engine { return &engine{preset: preset} }

func (e *engine) Describe(ctx context.Context, settings plugins.Settings) (plugins.Info, error) {
	agent, err := resolve(e.preset, settings)
	if err != nil {
		return plugins.Info{}, err
	}
	info := plugins.Info{Agent: agent.title, Version: version, Modes: agent.modes(), Capabilities: agent.capabilities}
	info.KeyVariables = agent.keys
	if agent.attach != nil {
		info.Attach = map[plugins.Mode][]string{}
		for mode, args := range agent.attach {
			info.Attach[mode] = slices.Concat([]string{agent.command}, args)
		}
	}
	if agent.confine != nil {
		return info, nil
	}
	// Of any other agent, only what it says itself is known.
	conn, err := connect(ctx, agent, "", launch{}, &listener{})
	if err != nil {
		return plugins.Info{}, err
	}
	defer conn.close()
	if conn.resumes() {
		info.Capabilities = []plugins.Capability{plugins.CanResume}
	}
	return info, nil
}

func (e *engine) Open(ctx context.Context, session plugins.Session) (plugins.Opened, error) {
	agent, err := resolve(e.preset, session.Settings)
	if err != nil {
		return plugins.Opened{}, err
	}
	if !slices.Contains(agent.modes(), session.Mode) {
		return plugins.Opened{}, fault(plugins.FaultMode,
			"goal cannot hold %s to the mode %q; choose one of %v", agent.title, session.Mode, agent.modes())
	}
	var notice string
	if session.Mode == plugins.ModeAuto && agent.reviewer == nil {
		session.Mode = plugins.ModeEdit
		notice = agent.title + " has no reviewer, so it works in edit mode; `--permission full` lets it run any command"
	}
	if session.Mode == plugins.ModeEdit || session.Mode == plugins.ModeAuto {
		// A hook in any of these would be a way to run commands.
		session.ReadOnly = slices.Concat(session.ReadOnly, agent.settings, []string{".git"})
	}
	c := &conversation{agent: agent, session: session, notice: notice}
	opened, err := c.open(ctx)
	if err == nil {
		e.conversation = c
	}
	return opened, err
}

func (e *engine) Turn(ctx context.Context, turn plugins.Turn, emit func(plugins.Event)) (plugins.Result, error) {
	if e.conversation == nil {
		return plugins.Result{}, fault(plugins.FaultSetup, "no conversation is open")
	}
	return e.conversation.turn(ctx, turn.Prompt, emit)
}

func (e *engine) Close() error {
	if e.conversation != nil {
		e.conversation.close()
		e.conversation = nil
	}
	return nil
}
