package work

import (
	"context"
	"slices"

	"goal/core/agent"
	"goal/core/rules"
	"goal/core/workspace"
	"goal/plugins"
)

// meet asks a goal's engines how far their agents reach, before any command runs what one may have written.
func (w *Goals) meet(ctx context.Context, v *workspace.View, g *workspace.Goal) error {
	lineup, err := agent.Lineup(g.Goal.Engines, v.Defaults.Engines)
	if err != nil {
		return err
	}
	judges, err := w.judges(ctx, v, g)
	if err != nil {
		return err
	}
	mode := g.WorkMode(w.Permission)
	met := rules.Met{Afresh: mode == plugins.ModeFull || !slices.Contains(lineup, g.Engine)}
	for _, name := range slices.Concat(lineup, judges) {
		profile, err := w.Pipeline.Agents.Profile(ctx, name, v.Defaults.Engines[name])
		if err != nil {
			return err
		}
		confines := slices.Contains(lineup, name) && slices.Contains(profile.Info.Confined, mode)
		met.Reach.Confined = met.Reach.Confined || confines
		met.Reach.Keys = append(met.Reach.Keys, profile.Info.KeyVariables...)
	}
	if g.Reach.Covers(met.Reach) && g.Reach.Confined == met.Reach.Confined {
		return nil
	}
	return w.apply(g, met)
}
