package app

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"time"

	"goal/core/agent"
	"goal/core/git"
	"goal/core/proc"
	"goal/core/workspace"
	"goal/plugins"
)

// engineTime bounds the wait for an engine and its agent.
const engineTime = time.Minute

// Engine is one engine as it describes itself. Its JSON names are a promise to scripts.
type Engine struct {
	Name    string `json:"name"`
	Builtin bool   `json:"builtin"`
	Ready   bool   `json:"ready"`
	// Problem says why an engine is not ready, and what to do.
	Problem      string               `json:"problem,omitempty"`
	Agent        string               `json:"agent,omitempty"`
	Version      string               `json:"version,omitempty"`
	Modes        []plugins.Mode       `json:"modes,omitempty"`
	Capabilities []plugins.Capability `json:"capabilities,omitempty"`
}

// Engines asks each built-in engine, and each on PATH, what it can do under the
// user's personal settings.
func Engines(ctx context.Context, builtin []string) ([]Engine, error) {
	personal, err := workspace.PersonalDefaults()
	if err != nil {
		return nil, err
	}
	root := currentRoot()
	names := newPool(root, builtin).Catalog.Names()
	engines := make([]Engine, len(names))
	var asked sync.WaitGroup
	for i, name := range names {
		asked.Go(func() {
			e := &engines[i]
			e.Name, e.Builtin = name, slices.Contains(builtin, name)
			describe := func(_ context.Context, a *agent.Agent) error {
				e.Ready = true
				e.Agent, e.Version = a.Info.Agent, a.Info.Version
				e.Modes, e.Capabilities = a.Info.Modes, a.Info.Capabilities
				return nil
			}
			if err := visit(ctx, newPool(root, builtin), name, personal.Engines[name], describe); err != nil {
				e.Problem = err.Error()
			}
		})
	}
	asked.Wait()
	return engines, context.Cause(ctx)
}

// EngineNames lists the engines without starting any.
func EngineNames(builtin []string) []string { return newPool(currentRoot(), builtin).Catalog.Names() }

// currentRoot is the repository that no engine may be loaded from, or empty outside one.
func currentRoot() string {
	if repo, err := git.Open("."); err == nil {
		return repo.Root
	}
	return ""
}

func newPool(root string, builtin []string) *agent.Pool {
	return agent.NewPool(root, builtin, proc.Scope{Marker: rand.Text()})
}

// visit keeps an engine running for as long as ask does.
func visit(
	ctx context.Context,
	pool *agent.Pool,
	name string,
	settings plugins.Settings,
	ask func(context.Context, *agent.Agent) error,
) error {
	ctx, cancel := context.WithTimeout(ctx, engineTime)
	defer cancel()
	a, err := pool.Get(ctx, agent.Worker, name, settings)
	if err != nil {
		return err
	}
	defer pool.Dismiss(agent.Worker)
	return ask(ctx, a)
}
