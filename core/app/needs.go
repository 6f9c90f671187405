package app

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"

	"goal/core/agent"
	"goal/core/config"
	"goal/core/workspace"
	"goal/plugins"
)

// need is something that will be asked of an engine.
type need struct {
	// engine is empty for the first one that is installed.
	engine string
	model  string
	mode   plugins.Mode
	limits config.Limits
}

func needsOfWork(work config.Work, mode plugins.Mode, limits config.Limits) (needs []need) {
	for _, engine := range work.Engines {
		needs = append(needs, need{
			engine: engine, model: agent.Model(work, engine, plugins.Settings{}), mode: mode, limits: limits,
		})
	}
	if needs == nil {
		return []need{{model: work.Model, mode: mode, limits: limits}}
	}
	return needs
}

func needsOfGoal(g config.Goal) []need {
	needs := needsOfWork(g.Work, g.Permission, g.Limits)
	judgesItself := g.Judge.Required && g.Judge.Engine == ""
	if g.Plan != config.PlanOff || judgesItself {
		needs = append(needs, needsOfWork(g.Work, plugins.ModePlan, config.Limits{})...)
	}
	if g.Judge.Engine != "" {
		needs = append(needs, need{engine: g.Judge.Engine, mode: plugins.ModePlan})
	}
	return needs
}

// needsIn gathers what the goals and loops need, or else what a new goal would.
func needsIn(v *workspace.View, checkout plugins.Mode) (needs []need) {
	for _, name := range v.GoalNames() {
		if g, _ := v.Goal(name); g != nil {
			g.Goal.Permission = g.WorkMode("")
			needs = append(needs, needsOfGoal(g.Goal)...)
		}
	}
	for _, name := range v.LoopNames() {
		if l, _ := v.Loop(name); l != nil && !l.IsReminder() {
			needs = append(needs, needsOfWork(l.Loop.Work, cmp.Or(l.Grant.Mode, checkout), l.Loop.Limits)...)
		}
	}
	if needs == nil {
		return needsOfGoal(v.Defaults.Goal)
	}
	return needs
}

func (d Doctor) examineEngines(ctx context.Context, needs []need, personal, inForce config.Defaults) {
	seen := map[need]bool{}
	for _, n := range needs {
		// All that matters of a limit is whether the engine must measure it.
		n.limits = config.Limits{MaxTokens: min(n.limits.MaxTokens, 1), MaxCost: min(n.limits.MaxCost, 0.01)}
		var err error
		if n.engine == "" {
			n.engine, err = agent.Default(inForce.Engines)
		}
		if seen[n] || ctx.Err() != nil {
			continue
		}
		seen[n] = true
		settings := personal.Engines[n.engine]
		n.model = agent.Model(config.Work{Model: n.model}, n.engine, inForce.Engines[n.engine])
		switch {
		case err != nil:
			d.say(Problem, "engine", "%v", err)
			return
		case !startAlike(settings, inForce.Engines[n.engine]):
			d.say(Warning, n.engine, "not tried, since .goal.toml says how it starts: read [engines.%s] there before `goal run`",
				n.engine)
		default:
			if err := d.try(ctx, n, settings); err != nil {
				d.say(Problem, n.engine, "%v", err)
			}
		}
	}
}

// startAlike overlooks the model, which is no command.
func startAlike(a, b plugins.Settings) bool {
	options := func(s plugins.Settings) map[string]string {
		rest := maps.Clone(s.Options)
		delete(rest, string(config.KeyModel))
		return rest
	}
	return a.Command == b.Command && slices.Equal(a.Args, b.Args) && maps.Equal(options(a), options(b))
}

// try opens a conversation and sends nothing, which is enough for an agent to say
// who is logged in and which mode it gives.
func (d Doctor) try(ctx context.Context, n need, settings plugins.Settings) error {
	// In the repository an agent would run the project's hooks and servers.
	dir, err := os.MkdirTemp("", "goal-doctor-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	pool := newPool(currentRoot(), d.Builtin)
	return visit(ctx, pool, n.engine, settings, func(ctx context.Context, a *agent.Agent) error {
		if err := a.Fits(n.mode, n.limits); err != nil {
			return err
		}
		session := plugins.Session{Dir: dir, Name: "doctor", Mode: n.mode, Model: n.model}
		if err := a.Open(ctx, session, "", nil, engineTime); err != nil {
			return err
		}
		d.say(OK, n.engine, "%s", a.Terms())
		if untested := a.Untested(); untested != "" {
			d.say(Warning, n.engine, "%s", untested)
		}
		return nil
	})
}
