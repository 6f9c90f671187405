package acp

import (
	"cmp"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"golang.org/x/mod/semver"

	"goal/plugins"
)

// agent is what the engine knows of an agent before it starts it.
type agent struct {
	title   string
	command string
	args    []string
	// install is the npm package that provides command.
	install string
	// tested is the version that the tests run, and the oldest that is accepted.
	// It is empty for an agent that they cannot run.
	tested string
	// keys are the environment variables that can hold its keys.
	keys []string
	// reviewer holds the arguments that turn on its own auto mode, if it has one.
	reviewer []string
	dialect  dialect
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

// dialect names an agent that says in a way of its own what the protocol leaves open.
type dialect string

const (
	dialectCopilot dialect = "copilot"
	dialectGemini  dialect = "gemini"
	dialectQwen    dialect = "qwen"
)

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
		"copilot": copilot(), "gemini": gemini(), "opencode": opencode(), "qwen": qwen(),
		"qoder": {
			title: "Qoder CLI", command: "qodercli", args: []string{"--acp"}, install: "@qoder-ai/qodercli",
			reviewer: []string{"--permission-mode", "auto"},
		},
	}
}

// Presets names the agents that [New] knows how to start.
func Presets() []string { return slices.Sorted(maps.Keys(presets())) }

// modes has auto for every preset. One that has no reviewer is held to edit in
// it, as if a reviewer declined the rest.
func (a agent) modes() []plugins.Mode {
	switch {
	case a.confine != nil:
		return plugins.Modes()
	case a.reviewer != nil:
		return []plugins.Mode{plugins.ModeDefault, plugins.ModeAuto, plugins.ModeFull}
	}
	return []plugins.Mode{plugins.ModeDefault, plugins.ModeFull}
}

// launch returns what a session adds to the agent's start. The caller removes its scratch, also after an error.
func (a agent) launch(session plugins.Session) (start launch, err error) {
	if a.confine != nil {
		start, err = a.confine(session)
	}
	if session.Mode == plugins.ModeAuto {
		start.args = append(start.args, a.reviewer...)
	}
	if a.modelFlag != "" && session.Model != "" {
		start.args = append(start.args, a.modelFlag+"="+session.Model)
	}
	return start, err
}

// compare is below zero for a version before the tested one, or none, and above zero for a later one.
func (a agent) compare(version string) int {
	if a.tested == "" {
		return 0
	}
	return semver.Compare("v"+version, "v"+a.tested)
}

// remedy says what to do about an agent that is too old, or does not speak the protocol.
func (a agent) remedy() string {
	if a.install == "" {
		return "check its command and args"
	}
	return "update it with: npm install -g " + a.install + "@latest"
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
