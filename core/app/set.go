package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/integrate"
	"goal/core/rules"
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
	// Tasks is the file that Changes have the goal follow, if they do.
	Tasks string
	// Changes write the goal's file, or with Update change it.
	Changes []workspace.Change
	// From is the folder in which the goal was asked for. A new goal belongs to it, unless its file says otherwise.
	From string
	// Grant is access that must not be in a file.
	Grant           rules.Grant
	Update, Replace bool
	// Wish is whether work is to start at once, and Permission the mode of that run, if it has its own.
	Wish       Wish
	Permission plugins.Mode
	// Offer, if it is set, asks whether the project's test command is to check a goal that has no check.
	Offer func(ctx context.Context, check string) (bool, error)
}

// SetGoal is a goal that has just been set or updated.
type SetGoal struct {
	Name, File string
	Checks     []string
	Parts      int
	// PartChecks is the checks that hold {}.
	PartChecks []string
	// Inherited is the limits that the defaults set, for a goal that has none of its own.
	Inherited []config.Key
	// Dir is the folder that the goal belongs to, and CheckDir where its checks run.
	Dir, CheckDir string
	// InPlace is set for a new goal that works in the user's own work tree.
	InPlace bool
	// UncommittedConfig is set for a new goal whose .goal.toml other clones will lack.
	UncommittedConfig bool
}

// Set writes and commits a goal.
func (a App) Set(ctx context.Context, n NewGoal) (SetGoal, error) {
	write := a.create
	if n.Update {
		write = a.update
	}
	name, err := write(ctx, n)
	if err != nil {
		return SetGoal{}, err
	}
	set := SetGoal{Name: name, File: workspace.GoalPath(name)}
	v, err := a.ws.Look()
	if err != nil {
		return set, err
	}
	set.Inherited = limitKeys(v.Defaults.Goal.Limits)
	g, _ := v.Goal(name)
	if g == nil {
		return set, nil // A live runner has finished it already.
	}
	if place, err := integrate.Locate(a.ws, v, g); err == nil {
		goal := place.Goal.Goal
		set.Checks, set.Dir, set.CheckDir = goal.Checks, goal.Dir, goal.CheckDir
		set.PartChecks = goal.PartChecks
	}
	set.Parts = len(g.Progress.Parts)
	set.InPlace = !n.Update && !g.Goal.Worktree && set.Parts == 0
	set.UncommittedConfig = !n.Update && v.Has(checkpoint.ConfigFile) && a.ws.IsUncommitted(checkpoint.ConfigFile)
	return set, nil
}

func limitKeys(limits config.Limits) (keys []config.Key) {
	for key, set := range map[config.Key]bool{
		config.KeyTurns: limits.Turns > 0, config.KeyMaxTime: limits.MaxTime > 0,
		config.KeyMaxCost: limits.MaxCost > 0, config.KeyMaxTokens: limits.MaxTokens > 0,
	} {
		if set {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

func (a App) create(ctx context.Context, n NewGoal) (string, error) {
	if err := a.ws.Widen(a.emit); err != nil {
		return "", err
	}
	mode, err := a.ws.CheckoutMode()
	if err != nil {
		return "", err
	}
	if dir := a.ws.Repo.Folder(n.From); dir != "" && !checkpoint.IsOwn(dir) {
		n.Changes = append(n.Changes, unlessSet(config.KeyDir, config.Text(dir)))
	}
	if mode == plugins.ModePlan {
		n.Changes = append(n.Changes, unlessSet(config.KeyPlan, config.Bool(true)))
	}
	v, err := a.ws.Look()
	if err != nil {
		return "", err
	}
	// Nothing is replaced until the new goal is known to be good.
	content, name, err := a.draft(ctx, v, n)
	if err != nil {
		return "", err
	}
	if n.Replace {
		if err := a.makeWay(ctx, v, n.Name); err != nil {
			return "", err
		}
	}
	if err := a.ws.Update(func(tx *workspace.Tx) error { return a.write(tx, name, content, n) }); err != nil {
		return "", err
	}
	return name, a.commit(ctx)
}

func unlessSet(key config.Key, value config.Value) workspace.Change {
	return func(content []byte) ([]byte, error) {
		if config.Show(content, key) != "" {
			return content, nil
		}
		return config.Set(content, key, value)
	}
}

func (a App) draft(ctx context.Context, v *workspace.View, n NewGoal) (content []byte, name string, err error) {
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
	if parsed.Deliver == config.DeliverPR {
		if err := rules.RefuseRequest(rules.State{Goal: parsed}); err != nil {
			return nil, "", err
		}
	}
	if err := v.VetTasks(parsed.Tasks); err != nil {
		return nil, "", err
	}
	about := parsed.Objective
	if n.Tasks != "" {
		about = workspace.NameOf(n.Tasks)
	}
	name = cmp.Or(n.Name, config.NameFrom(about))
	if parsed.Each != "" {
		if _, err := a.ws.Matches(parsed); err != nil {
			return nil, "", err
		}
	}
	if err := config.ValidName(name); err != nil {
		return nil, "", invalid("%v", err)
	}
	if v.OnDisk(workspace.LoopPath(name)) != nil {
		return nil, "", invalid("a loop is named %s already: choose another name with --name", name)
	}
	_, err = v.Order().Awaits(&workspace.Goal{State: rules.State{Name: name, Goal: parsed}})
	if err != nil && rules.StopFor(err).Reason == rules.Invalid {
		return nil, "", err
	}
	if err := refuseSecond(v, name, n); err != nil && !n.Replace {
		return nil, "", err
	}
	if err := a.readyForGoal(ctx, v, n, parsed); err != nil {
		return nil, "", err
	}
	content, err = a.offerCheck(ctx, n, parsed, content)
	return content, name, err
}

// offerCheck returns a goal's file with the check that a person has agreed to, if it had none.
func (a App) offerCheck(ctx context.Context, n NewGoal, g config.Goal, content []byte) ([]byte, error) {
	// A part cannot pass the tests of the whole project alone, and a pull request has its CI.
	needsNone := len(g.Checks) > 0 || g.Each != "" || g.Request != 0 || config.Show(content, config.KeyCheck) != ""
	if n.Offer == nil || needsNone {
		return content, nil
	}
	check := config.GuessCheck(os.DirFS(a.ws.Repo.Abs(g.Dir)))
	if check == "" {
		return content, nil
	}
	if wanted, err := n.Offer(ctx, check); !wanted || err != nil {
		return content, err
	}
	return config.Set(content, config.KeyCheck, config.Text(check))
}

// refuseSecond keeps a goal from being set over another, or beside one unless it was given a name.
func refuseSecond(v *workspace.View, name string, n NewGoal) error {
	present := v.PresentGoals()
	isApart := len(present) == 0 || n.Name != ""
	if isApart && !slices.Contains(present, name) {
		return nil
	}
	return &rules.Stop{
		Reason: rules.Invalid,
		Text:   fmt.Sprintf("there is a goal already (%s), so nothing was changed", text.List(withoutParts(present))),
		Next:   "add --update to change it and keep its counters, --replace to start over, or --name NEW to add another",
	}
}

// makeWay clears the goal that a new one replaces: its namesake, or the only one.
func (a App) makeWay(ctx context.Context, v *workspace.View, name string) error {
	present := withoutParts(v.PresentGoals())
	switch {
	case len(present) == 0:
		return nil
	case len(present) == 1:
		name = present[0]
	case !slices.Contains(present, name):
		return invalid("there are several goals, so say which to replace with --name: %s", text.List(present))
	}
	_, err := a.Clear(ctx, name)
	return err
}

func (a App) write(tx *workspace.Tx, name string, content []byte, n NewGoal) error {
	if err := refuseSecond(tx.View, name, n); err != nil {
		return err
	}
	if tx.Flies(name) {
		return invalid("the last turn of the earlier %s is still being checkpointed: try again in a moment", name)
	}
	if err := tx.Edit(workspace.GoalPath(name), workspace.Overwrite(content)); err != nil {
		return err
	}
	g, err := tx.Goal(name)
	if err != nil {
		return err
	}
	if err := tx.Adopt(g); err != nil {
		return err
	}
	return errors.Join(tx.Do(&g.State, a.emit, rules.Granted{Grant: n.Grant}), a.handOver(tx, &g.State), tendAtOnce(tx, g))
}

// handOver lets a live runner work on what this session has just made.
func (a App) handOver(tx *workspace.Tx, state *rules.State) error {
	if live := a.ws.Store.Runner(); live == nil || live.Session == a.ws.Session {
		return nil
	}
	return tx.Do(state, a.emit, rules.Taken{})
}

func (a App) update(ctx context.Context, n NewGoal) (string, error) {
	name, v, err := a.pick(n.Name, false)
	if err != nil {
		return "", err
	}
	_, err = a.changeGoal(ctx, v, name, func(tx *workspace.Tx, g *workspace.Goal) error {
		file := workspace.GoalPath(name)
		if err := tx.Problem(file); err != nil {
			return err
		}
		if err := tx.VetTasks(n.Tasks); err != nil {
			return err
		}
		if err := tx.Edit(file, n.Changes...); err != nil {
			return err
		}
		return tx.Do(&g.State, a.emit, rules.Granted{Grant: n.Grant})
	})
	return name, err
}
