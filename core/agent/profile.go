package agent

import (
	"slices"
	"strings"

	"goal/core/config"
	"goal/core/rules"
	"goal/plugins"
)

// Profile is what an engine says that it can do.
type Profile struct {
	Name string
	Info plugins.Info

	// settings is what the answer holds for.
	settings plugins.Settings
}

// Can reports whether the engine has a capability.
func (p Profile) Can(capability plugins.Capability) bool {
	return slices.Contains(p.Info.Capabilities, capability)
}

// Gives reports whether the engine enforces a mode.
func (p Profile) Gives(mode plugins.Mode) bool { return slices.Contains(p.Info.Modes, mode) }

// Fits refuses, before any money is spent, a mode that the engine cannot give
// or a budget that it cannot measure.
func (p Profile) Fits(mode plugins.Mode, limits config.Limits) error {
	refuse := func(why string) error { return rules.Stopf(rules.Invalid, "the %s engine %s", p.Name, why) }
	switch {
	case !p.Gives(mode) && mode == plugins.ModePlan:
		return refuse("cannot work read-only, as plan mode and a judge must: " +
			"choose one that can from `goal engines`, or for exec set plan_command")
	case !p.Gives(mode):
		modes := make([]string, len(p.Info.Modes))
		for i, m := range p.Info.Modes {
			modes[i] = string(m)
		}
		return refuse("cannot enforce " + string(mode) + " mode, only " + strings.Join(modes, ", ") +
			": choose one of those (`goal set --update --permission MODE`, or --mode for a loop), or another engine")
	case limits.MaxCost > 0 && !p.Can(plugins.CanCountCost):
		instead := "turns or max_time"
		if p.Can(plugins.CanCountTokens) {
			instead = "max_tokens, " + instead
		}
		return refuse("does not report cost, so max_cost cannot be kept: use " + instead + " instead")
	case limits.MaxTokens > 0 && !p.Can(plugins.CanCountTokens):
		return refuse("does not report tokens, so max_tokens cannot be kept: use turns or max_time instead")
	}
	return nil
}
