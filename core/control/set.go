package control

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/goals"
	"goal/core/lifecycle"
	"goal/core/state"
	"goal/core/text"
	"goal/core/workspace"
	"goal/plugins"
)

// NewGoal is what goal set was given.
type NewGoal struct {
	// Name is made from the objective when it is empty.
	Name string
	// Source is the TOML file that Changes begin from, if there is one.
	Source string
	// Changes write the goal's file, or with Update change it.
	Changes []workspace.Change
	// Grant is access that must not be in a file.
	Grant           state.Grant
	Update, Replace bool
}

// Set writes and commits a goal, and returns its name.
func (c Control) Set(ctx context.Context, n NewGoal) (string, error) {
	if n.Update {
		return c.update(ctx, n)
	}
	if err := c.Widen(c.Emit); err != nil {
		return "", err
	}
	mode, err := c.CheckoutMode()
	if err != nil {
		return "", err
	}
	if mode == plugins.ModePlan {
		n.Changes = append(n.Changes, unlessSet(config.KeyPlan, config.Bool(true)))
	}
	v, err := c.Look()
	if err != nil {
		return "", err
	}
	// Nothing is replaced until the new goal is known to be good.
	content, name, err := n.draft(v)
	if err != nil {
		return "", err
	}
	if n.Replace {
		if err := c.makeWay(ctx, v, n.Name); err != nil {
			return "", err
		}
	}
	if err := c.Update(func(v *workspace.View) error { return c.write(v, name, content, n) }); err != nil {
		return "", err
	}
	return name, c.commit(ctx)
}

func unlessSet(key config.Key, value config.Value) workspace.Change {
	return func(content []byte) ([]byte, error) {
		if config.Show(content, key) != "" {
			return content, nil
		}
		return config.Set(content, key, value)
	}
}

func (n NewGoal) draft(v *workspace.View) (content []byte, name string, err error) {
	if err := v.Problem(checkpoint.ConfigFile); err != nil {
		return nil, "", err
	}
	if content, err = workspace.Apply(nil, n.Changes...); err != nil {
		return nil, "", err
	}
	parsed, err := v.Defaults.ParseGoal(config.File{Path: n.Source, Data: content})
	if fault := new(config.Error); errors.As(err, &fault) && n.Source == "" {
		return nil, "", invalid("%s", fault.Message) // Flags have no lines.
	} else if err != nil {
		return nil, "", err
	}
	if name = n.Name; name == "" {
		name = config.NameFrom(parsed.Objective)
	}
	if err := config.ValidName(name); err != nil {
		return nil, "", invalid("%v", err)
	}
	if v.OnDisk(workspace.LoopPath(name)) != nil {
		return nil, "", invalid("a loop is named %s already: choose another name with --name", name)
	}
	if _, err := goals.Awaits(v, &workspace.Goal{Goal: parsed, Name: name}); err != nil && lifecycle.StopFor(err).Reason == lifecycle.Invalid {
		return nil, "", err
	}
	return content, name, nil
}

// makeWay clears the goal that a new one replaces: its namesake, or the only one.
func (c Control) makeWay(ctx context.Context, v *workspace.View, name string) error {
	present := v.PresentGoals()
	switch {
	case len(present) == 0:
		return nil
	case len(present) == 1:
		name = present[0]
	case !slices.Contains(present, name):
		return invalid("there are several goals, so say which to replace with --name: %s", text.List(present))
	}
	_, err := c.Clear(ctx, name)
	return err
}

func (c Control) write(v *workspace.View, name string, content []byte, n NewGoal) error {
	present := v.PresentGoals()
	switch {
	case slices.Contains(present, name) || len(present) > 0 && n.Name == "":
		return &lifecycle.Stop{
			Reason: lifecycle.Invalid, Text: fmt.Sprintf("there is a goal already (%s), so nothing was changed", text.List(present)),
			Next: "add --update to change it and keep its counters, --replace to start over, or --name NEW to add another",
		}
	case v.Flies(name):
		return invalid("the last turn of the earlier %s is still being checkpointed: try again in a moment", name)
	}
	if err := v.Edit(workspace.GoalPath(name), workspace.Overwrite(content)); err != nil {
		return err
	}
	g, err := v.Goal(name)
	if err != nil {
		return err
	}
	if err := v.Adopt(g); err != nil {
		return err
	}
	g.Grant.Allow = n.Grant.Allow
	grantMode(g, n.Grant.Mode)
	c.handOver(&g.Record)
	return v.Save(name, g.Record)
}

// handOver lets a live runner work on what this session has just made.
func (c Control) handOver(record *state.Record) {
	if live := c.Store.Runner(); live != nil && live.Session != c.Session {
		record.Holder = ""
	}
}

func (c Control) update(ctx context.Context, n NewGoal) (string, error) {
	_, name, err := c.changeGoal(ctx, n.Name, func(v *workspace.View, g *workspace.Goal) error {
		file := workspace.GoalPath(g.Name)
		if err := v.Problem(file); err != nil {
			return err
		}
		if err := v.Edit(file, n.Changes...); err != nil {
			return err
		}
		grantMode(g, n.Grant.Mode)
		g.Grant.Allow = append(g.Grant.Allow, n.Grant.Allow...)
		return nil
	})
	return name, err
}

// grantMode keeps full access for this checkout. Any other mode is in the goal's
// file, which an earlier grant must then not outrank.
func grantMode(g *workspace.Goal, mode plugins.Mode) {
	if mode == plugins.ModeFull {
		g.Grant.Mode = mode
	} else if mode != "" {
		g.Grant.Mode = ""
	}
}
