package work

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"strings"

	"goal/core/agent"
	"goal/core/check"
	"goal/core/rules"
	"goal/core/workspace"
	"goal/plugins"
)

// vet refuses, before any turn, what would otherwise stop the goal halfway: an
// engine of its lineup, or its judge, that is missing, lacks a mode that it
// will need, or cannot measure a budget.
func (w *Goals) vet(ctx context.Context, v *workspace.View, g *workspace.Goal, first string) error {
	// The engine that works first is started once, for this and for its turn.
	if _, err := w.Pipeline.Agents.Get(ctx, agent.Worker, first, v.Defaults.Engines[first]); err != nil {
		return err
	}
	workers, err := agent.Lineup(g.Goal.Engines, v.Defaults.Engines)
	if err != nil {
		return err
	}
	modes := []plugins.Mode{g.WorkMode(w.Permission)}
	if rules.Planning(g.Goal, g.Progress) {
		modes = append(modes, plugins.ModePlan)
	}
	if err := w.allFit(ctx, v, g, workers, modes...); err != nil {
		return err
	}
	judges, err := w.judges(ctx, v, g)
	if err == nil {
		err = w.allFit(ctx, v, g, judges, plugins.ModePlan)
	}
	if err != nil {
		return fmt.Errorf("judge: %w", err)
	}
	return nil
}

// vetCheck refuses a check that is not meant to end, or that begins with a program which is not
// installed, most likely a slip. A path is left alone, since the agent may be meant to write it.
func (w *Goals) vetCheck() error {
	failure := w.known.checks.Failure
	if failure == nil {
		return nil
	}
	if failure.Hang != nil && failure.Hang.ByDesign {
		w.known.checks = nil
		return &rules.Stop{
			Reason: rules.Invalid,
			Text:   neverEnds(failure),
			Next:   "mend it with `goal set --update --check COMMAND`",
		}
	}
	if failure.Hang != nil {
		w.Pipeline.Emit.Warn("%s. It runs again only when the agent may be done.", neverEnds(failure))
	}
	program, _, _ := strings.Cut(strings.TrimSpace(failure.Command), " ")
	_, missing := exec.LookPath(program)
	notFound := regexp.MustCompile(regexp.QuoteMeta(program) + ": (command )?not found")
	if missing == nil || strings.Contains(program, "/") || !notFound.MatchString(failure.Output) {
		return nil
	}
	w.known.checks = nil
	return &rules.Stop{
		Reason: rules.Invalid,
		Text:   fmt.Sprintf("the check cannot run, since there is no program %q", program),
		Next: "install it, or mend the check with `goal set --update --check COMMAND`; " +
			"begin that with `env` if the agent is to install it",
	}
}

func neverEnds(failure *check.Failure) string {
	return fmt.Sprintf("%s: %s", failure, failure.Hang.Cause)
}

func (w *Goals) allFit(
	ctx context.Context,
	v *workspace.View,
	g *workspace.Goal,
	engines []string,
	modes ...plugins.Mode,
) error {
	for _, name := range engines {
		profile, err := w.Pipeline.Agents.Profile(ctx, name, v.Defaults.Engines[name])
		if err != nil {
			return err
		}
		for _, mode := range modes {
			if err := profile.Fits(mode, g.Goal.Limits); err != nil {
				return err
			}
		}
	}
	return nil
}

// judges returns the engines that may judge a goal, in order of preference.
// They do not depend on which are at a limit, so no limit does away with the judge.
func (w *Goals) judges(ctx context.Context, v *workspace.View, g *workspace.Goal) ([]string, error) {
	switch {
	case g.Goal.Judge.Off:
		return nil, nil
	case g.Goal.Judge.Engine != "":
		return []string{g.Goal.Judge.Engine}, nil
	}
	lineup, err := agent.Lineup(g.Goal.Engines, v.Defaults.Engines)
	if err != nil {
		return nil, err
	}
	var able []string
	for _, name := range lineup {
		profile, err := w.Pipeline.Agents.Profile(ctx, name, v.Defaults.Engines[name])
		if err != nil {
			return nil, err
		}
		if profile.Gives(plugins.ModePlan) {
			able = append(able, name)
		}
	}
	if len(able) == 0 && g.Goal.Judge.Required {
		return lineup[:1], nil // Asking it gives the refusal.
	}
	return able, nil
}
