package mcp

import (
	"context"
	"strings"

	"goal/core/app"
	"goal/core/config"
	"goal/core/rules"
	"goal/core/workspace"
)

// job has no mode: how much an unattended agent may do is for the user's own files to say.
type job struct {
	Name      string   `json:"name" jsonschema:"A short name such as fix-parser, also for its branch."`
	Objective string   `json:"objective,omitempty" jsonschema:"What must be true at the end. Required for a new goal."`
	Notes     string   `json:"notes,omitempty" jsonschema:"What this conversation has learnt, tried and decided."`
	Checks    []string `json:"checks,omitempty" jsonschema:"Shell commands that must pass, in place of the default."`
	Protect   []string `json:"protect,omitempty" jsonschema:"Patterns of paths that the agent may not change."`
	Turns     *int64   `json:"turns,omitempty" jsonschema:"The most turns to take."`
	MaxTime   string   `json:"max_time,omitempty" jsonschema:"The most time to work, such as 2h."`
	MaxCost   *float64 `json:"max_cost,omitempty" jsonschema:"The most dollars to spend. Codex reports no cost."`
	Engine    string   `json:"engine,omitempty" jsonschema:"The agent, such as claude or codex, if the user named one."`
	InPlace   bool     `json:"in_place,omitempty" jsonschema:"Use no work tree, and commit this session's edits too."`
	Update    bool     `json:"update,omitempty" jsonschema:"Change the given fields of the goal that has this name."`
}

func (c call) set(ctx context.Context, in job) error {
	if err := required("name", in.Name); err != nil {
		return err
	}
	var k keys
	k.text(config.KeyObjective, in.Objective)
	k.list(config.KeyCheck, in.Checks)
	k.count(config.KeyTurns, in.Turns)
	k.text(config.KeyMaxTime, in.MaxTime)
	if in.MaxCost != nil {
		k.set(config.KeyMaxCost, config.Float(*in.MaxCost))
	}
	k.list(config.KeyProtect, in.Protect)
	k.text(config.KeyEngine, in.Engine)
	k.text(config.KeyNotes, in.Notes)
	if !in.Update {
		k.set(config.KeyWorktree, config.Bool(!in.InPlace))
	}
	set, err := c.app.Set(ctx, app.NewGoal{Name: in.Name, Changes: k, Update: in.Update})
	if err != nil {
		return err
	}
	c.say("%s is in %s.", set.Name, set.File)
	for _, check := range set.Checks {
		c.say("It is done only when `%s` passes.", check)
	}
	if !in.Update && !set.InPlace {
		c.say("It works on a branch of its own, from what is committed. Once it is done, `goal merge %s` brings that in.",
			set.Name)
	}
	return c.tell(c.app.CarryOn(ctx, set.Name))
}

type repetition struct {
	Prompt string   `json:"prompt" jsonschema:"What to do at each tick, and when to stop."`
	Every  string   `json:"every,omitempty" jsonschema:"Such as 5m, or weekdays at 9. Without it the agent paces itself."`
	Name   string   `json:"name,omitempty" jsonschema:"A short name. That of an existing loop replaces it."`
	When   string   `json:"when,omitempty" jsonschema:"A shell command. The model is called only when its output changes."`
	Allow  []string `json:"allow,omitempty" jsonschema:"Commands that ticks may run unasked, such as: gh run view"`
	Ticks  *int64   `json:"ticks,omitempty" jsonschema:"The most ticks to take."`
	Engine string   `json:"engine,omitempty" jsonschema:"The agent, such as claude or codex, if the user named one."`
}

func (c call) loop(ctx context.Context, in repetition) error {
	if err := required("prompt", in.Prompt); err != nil {
		return err
	}
	words := []string{in.Prompt}
	if in.Every != "" {
		words = []string{in.Every, in.Prompt}
	}
	loop, err := c.app.ReadLoop(config.KindLoop, words...)
	if err != nil {
		return err
	}
	if in.Every != "" && loop.Prompt != strings.TrimSpace(in.Prompt) {
		return rules.Stopf(rules.Invalid, "every = %q is not a time: give one such as 5m", in.Every)
	}
	k := keys(loop.Changes)
	k.text(config.KeyWhen, in.When)
	k.count(config.KeyTicks, in.Ticks)
	k.text(config.KeyEngine, in.Engine)
	loop.Name, loop.Changes, loop.Grant.Allow = in.Name, k, in.Allow
	name, err := c.app.Arm(ctx, loop)
	if err != nil {
		return err
	}
	c.say("The loop is named %s.", name)
	return c.tell(c.app.CarryOn(ctx, name))
}

func required(argument, value string) error {
	if strings.TrimSpace(value) == "" {
		return rules.Stopf(rules.Invalid, "%s is empty: call the tool again with one", argument)
	}
	return nil
}

// keys gathers what the arguments that were given write in a file, which checks them.
type keys []workspace.Change

func (k *keys) set(key config.Key, value config.Value) { *k = append(*k, workspace.SetKey(key, value)) }

func (k *keys) text(key config.Key, value string) {
	if value != "" {
		k.set(key, config.Text(value))
	}
}

func (k *keys) list(key config.Key, items []string) {
	if len(items) > 0 {
		k.set(key, config.List(items))
	}
}

func (k *keys) count(key config.Key, n *int64) {
	if n != nil {
		k.set(key, config.Int(*n))
	}
}
