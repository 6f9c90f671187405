// Package exec is the engine for any program: it runs the user's shell command
// once a turn, with the prompt on stdin.
package exec

import (
	"context"
	"fmt"
	"strings"

	"goal/plugins"
)

// planOption names the command for read-only turns. Nothing stops it from
// writing: setting it is the user's word that it does not.
const planOption = "plan_command"

type engine struct {
	session plugins.Session
	script  string
}

// New returns the exec engine.
func New() plugins.Engine { return &engine{} }

func (*engine) Describe(_ context.Context, settings plugins.Settings) (plugins.Info, error) {
	if err := validate(settings); err != nil {
		return plugins.Info{}, err
	}
	info := plugins.Info{Agent: "shell command", Version: "1"}
	for _, mode := range plugins.Modes() {
		if scriptFor(settings, mode) != "" {
			info.Modes = append(info.Modes, mode)
		}
	}
	return info, nil
}

func (e *engine) Open(_ context.Context, session plugins.Session) (plugins.Opened, error) {
	if err := validate(session.Settings); err != nil {
		return plugins.Opened{}, err
	}
	e.session, e.script = session, scriptFor(session.Settings, session.Mode)
	if e.script == "" {
		return plugins.Opened{}, &plugins.Fault{
			Kind: plugins.FaultMode,
			Message: "the exec engine cannot work read-only; under [engines.exec], set " + planOption +
				" to a command that does not write",
		}
	}
	return plugins.Opened{Model: session.Model}, nil
}

// Close has nothing to end, since no process outlasts a turn.
func (*engine) Close() error { return nil }

func scriptFor(settings plugins.Settings, mode plugins.Mode) string {
	if mode == plugins.ModePlan {
		return strings.TrimSpace(settings.Options[planOption])
	}
	return settings.Command
}

func validate(settings plugins.Settings) error {
	if strings.TrimSpace(settings.Command) == "" {
		return setupFault(`the exec engine has nothing to run; set command = "..." under [engines.exec]`)
	}
	if len(settings.Args) > 0 {
		return setupFault("[engines.exec] takes no args; write them in command")
	}
	for key := range settings.Options {
		if key != planOption {
			return setupFault(fmt.Sprintf("[engines.exec] has no key %q; its keys are command and %s", key, planOption))
		}
	}
	return nil
}

func setupFault(message string) error {
	return &plugins.Fault{Kind: plugins.FaultSetup, Message: message}
}
