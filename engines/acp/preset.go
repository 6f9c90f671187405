package acp

import (
	"cmp"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"goal/plugins"
)

// agent is what the engine knows of an agent before it starts it.
type agent struct {
	title   string
	command string
	args    []string
	// install is the npm package that provides command.
	install string
	// modelFlag picks the model. Without one, the protocol's model option does.
	modelFlag string
	attach    map[plugins.Mode][]string
	// confine makes the agent ask for, or do without, whatever a mode forbids.
	// The protocol lets an agent act unasked, so one without confine can be held
	// to nothing.
	confine func(plugins.Session) (launch, error)
	// capabilities are those of a confined agent, which were tested.
	capabilities []plugins.Capability
	// settings are the files in a work tree that configure the agent.
	settings []string
	// loadsAnyID marks an agent that begins a new conversation, and says nothing,
	// when asked for one that it does not have.
	loadsAnyID bool
}

// launch is what a mode adds to an agent's start.
type launch struct {
	args, env []string
	// mode is the agent's own mode to select, or empty to leave it.
	mode sdk.SessionModeId
	// scratch, if set, is a directory that the agent needs only while it starts.
	scratch string
}

func presets() map[string]agent {
	return map[string]agent{
		"gemini":   {title: "Gemini CLI", command: "gemini", args: []string{"--acp"}, install: "@google/gemini-cli", modelFlag: "--model"},
		"opencode": opencode(),
		"qoder":    {title: "Qoder CLI", command: "qodercli", args: []string{"--acp"}, install: "@qoder-ai/qodercli"},
		"qwen":     qwen(),
	}
}

// Presets names the agents that [New] knows how to start.
func Presets() []string { return slices.Sorted(maps.Keys(presets())) }

// modes never has auto, which promises a reviewer that the protocol does not have.
func (a agent) modes() []plugins.Mode {
	if a.confine == nil {
		return []plugins.Mode{plugins.ModeDefault, plugins.ModeFull}
	}
	return []plugins.Mode{plugins.ModePlan, plugins.ModeDefault, plugins.ModeEdit, plugins.ModeFull}
}

// resolve applies the user's settings to a preset, which may be empty.
func resolve(preset string, settings plugins.Settings) (agent, error) {
	for key := range settings.Options {
		if key != "preset" || preset != "" {
			return agent{}, fault(plugins.FaultSetup, "[engines.%s] has no setting %q; remove it", cmp.Or(preset, "acp"), key)
		}
	}
	preset = cmp.Or(preset, settings.Options["preset"])
	found, known := presets()[preset]
	if !known && (preset != "" || settings.Command == "") {
		return agent{}, fault(plugins.FaultSetup,
			"under [engines.acp], set command to an agent's executable, or preset to one of %s", strings.Join(Presets(), ", "))
	}
	found.command = cmp.Or(settings.Command, found.command)
	found.title = cmp.Or(found.title, filepath.Base(found.command))
	found.args = slices.Concat(found.args, settings.Args)
	if _, err := exec.LookPath(found.command); err != nil {
		if settings.Command == "" {
			return agent{}, fault(plugins.FaultSetup, "%v; install it with: npm install -g %s", err, found.install)
		}
		return agent{}, fault(plugins.FaultSetup, "%v; install it, or correct the engine's command", err)
	}
	return found, nil
}
