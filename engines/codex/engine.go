// Package codex is the engine for the Codex CLI. It keeps one `codex app-server`
// warm for each conversation and speaks JSON-RPC to it over standard streams.
package codex

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"goal/plugins"
)

const (
	version       = "1"
	updateCommand = "npm install -g @openai/codex@latest"
)

// tested also tells .ci/tools which versions to install.
var tested = plugins.Tested{Oldest: "0.160.0", Newest: "0.177.4"}

// New returns the Codex engine.
func New() plugins.Engine { return &engine{} }

type engine struct {
	thread *thread
}

// attachFlags gives Codex's own interface each mode. Every mode names a sandbox,
// since Codex may otherwise look for the engine's profile, which is saved nowhere.
var attachFlags = map[plugins.Mode][]string{
	plugins.ModePlan:    {"--sandbox", "read-only", "--ask-for-approval", "never"},
	plugins.ModeDefault: {"--sandbox", "read-only"},
	plugins.ModeEdit:    {"--sandbox", "workspace-write"},
	plugins.ModeAuto:    {"--approve-for-me"},
	plugins.ModeFull:    {"--dangerously-bypass-approvals-and-sandbox"},
}

func (*engine) Describe(_ context.Context, settings plugins.Settings) (plugins.Info, error) {
	command, err := commandLine(settings)
	if err != nil {
		return plugins.Info{}, err
	}
	attach := map[plugins.Mode][]string{}
	for mode, flags := range attachFlags {
		// A daemon would keep the thread locked after the interface has closed.
		attach[mode] = slices.Concat(command, []string{"resume", "--no-daemon"}, flags)
	}
	return plugins.Info{
		Agent:   "Codex",
		Version: version,
		Modes:   plugins.Modes(),
		Capabilities: []plugins.Capability{
			plugins.CanResume, plugins.CanSteer, plugins.CanCountTokens, plugins.CanTellIdle,
		},
		Attach:       attach,
		Confined:     []plugins.Mode{plugins.ModePlan, plugins.ModeEdit, plugins.ModeAuto},
		KeyVariables: []string{"OPENAI_API_KEY", "CODEX_API_KEY", "CODEX_ACCESS_TOKEN", "AWS_BEARER_TOKEN_BEDROCK"},
	}, nil
}

// commandLine is the user's way to run Codex, up to the subcommand.
func commandLine(settings plugins.Settings) ([]string, error) {
	if keys := slices.Sorted(maps.Keys(settings.Options)); len(keys) > 0 {
		return nil, fault(plugins.FaultSetup,
			`[engines.codex] has no key %q. Give Codex its own settings as args = ["-c", "KEY=VALUE"].`, keys[0])
	}
	for _, arg := range settings.Args {
		// A wrapper, such as npx, has flags of its own.
		direct := strings.HasPrefix(filepath.Base(cmp.Or(settings.Command, "codex")), "codex")
		flag, _, _ := strings.Cut(arg, "=")
		if direct && slices.Contains([]string{"-m", "--model", "-p", "--profile"}, flag) {
			return nil, fault(plugins.FaultSetup,
				`Codex's app-server does not heed %s: under [engines.codex], set model, or args = ["-c", "KEY=VALUE"].`, flag)
		}
	}
	path, err := exec.LookPath(cmp.Or(settings.Command, "codex"))
	if err != nil {
		return nil, fault(plugins.FaultSetup,
			"Codex is not installed (%v). Install it with `npm install -g @openai/codex`, then run `codex login`.", err)
	}
	// Codex starts in another directory.
	path, err = filepath.Abs(path)
	return append([]string{path}, settings.Args...), err
}

func (e *engine) Open(ctx context.Context, session plugins.Session) (plugins.Opened, error) {
	thread, err := openThread(ctx, session)
	if err != nil {
		return plugins.Opened{}, err
	}
	e.thread = thread
	return thread.opened, nil
}

func (e *engine) Turn(ctx context.Context, turn plugins.Turn, emit func(plugins.Event)) (plugins.Result, error) {
	if e.thread == nil {
		return plugins.Result{}, errors.New("no Codex conversation is open")
	}
	var err error
	if e.thread.stale() {
		e.thread.close()
		_, err = e.Open(ctx, e.thread.session)
	}
	switch {
	case ctx.Err() != nil:
		return plugins.Result{Interrupted: true}, nil
	case err != nil:
		return plugins.Result{}, err
	}
	return e.thread.turn(ctx, turn, emit)
}

func (e *engine) Close() error {
	if e.thread != nil {
		e.thread.close()
		e.thread = nil
	}
	return nil
}
