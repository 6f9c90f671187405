package config

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"goal/plugins"
)

// The defaults of a [metric] table.
const (
	defaultPatience = 5
	defaultSamples  = 5
)

func builtIn() Defaults {
	return Defaults{
		Goal: Goal{
			Permission: plugins.ModeAuto,
			MaxContext: 100_000,
			Deliver:    DeliverBranch,
			Work: Work{
				IdleTimeout:  30 * time.Minute,
				TurnTimeout:  2 * time.Hour,
				CheckTimeout: 30 * time.Minute,
				MaxWait:      15 * time.Minute,
				CommitHooks:  true,
			},
		},
		Checks:  Leeway{Sandbox: true},
		Loops:   LoopLimits{Ticks: 24, MinInterval: time.Minute, ScheduleMinInterval: time.Hour, MaxEnabled: 20},
		Lease:   10 * time.Minute,
		Engines: map[string]plugins.Settings{},
	}
}

// PersonalPath returns where the user's personal defaults are kept.
func PersonalPath() (string, error) {
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("find personal defaults: %w", err)
	}
	return filepath.Join(dir, "goal", "config.toml"), nil
}

// ParseDefaults lays the personal defaults over the built-in ones, and the
// repository's over both, key by key. A list replaces the one beneath it.
func ParseDefaults(personal, repo File) (Defaults, error) {
	d := draft{Defaults: builtIn()}
	if _, err := decode(personal, inPersonal, &d); err != nil {
		return Defaults{}, err
	}
	if _, err := decode(repo, inRepo, &d); err != nil {
		return Defaults{}, err
	}
	return d.Defaults, nil
}

// ParseGoal reads a goal's file over the defaults. The result shares the lists
// that it inherits, so copy one before changing its items.
func (defaults Defaults) ParseGoal(file File) (Goal, error) {
	d := draft{Defaults: defaults, metric: Metric{Patience: defaultPatience, Samples: defaultSamples}}
	doc, err := decode(file, inGoal, &d)
	if err != nil {
		return Goal{}, err
	}
	d.Goal.place(doc.has)
	d.Goal.leaveTasksToParent()
	if doc.has(KeyMetric) {
		d.Goal.Metric = new(d.metric)
	}
	if d.Goal.Request != 0 {
		d.Goal.Deliver = DeliverPR
	}
	if d.Goal.Deliver != DeliverBranch {
		d.Goal.Worktree = true
	}
	return d.Goal, d.Goal.prepareParts(doc)
}
