package workspace

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/git"
	"goal/core/rules"
	"goal/core/text"
)

// Matches returns the parts of a goal with each: one for every tracked file or
// folder that matches, as a shell would expand the pattern.
func (w *Workspace) Matches(goal config.Goal) ([]config.Part, error) {
	pattern := goal.Each
	tracked, err := w.Repo.Tracked()
	if err != nil {
		return nil, err
	}
	wanted, foldersOnly := path.Clean(pattern), strings.HasSuffix(pattern, "/")
	found := map[string]bool{}
	for file := range tracked {
		// Its checks run in the goal's folder, so its paths start there.
		file, inside := strings.CutPrefix("./"+file, "./"+strings.TrimPrefix(path.Clean(goal.Dir)+"/", "./"))
		if !inside {
			continue
		}
		candidates := slices.Collect(git.Parents(file))
		if !foldersOnly {
			candidates = append(candidates, file)
		}
		// The outermost match takes in all that it holds.
		if i := slices.IndexFunc(candidates, func(candidate string) bool { return globs(wanted, candidate) }); i >= 0 {
			found[candidates[i]] = true
		}
	}
	switch {
	case len(found) == 0:
		return nil, rules.Stopf(rules.Invalid,
			"each = %q matches no file or folder that git tracks: it is a pattern such as 'pkg/*'", pattern)
	case len(found) > config.MostParts:
		return nil, rules.Stopf(rules.Invalid,
			"each = %q matches %d paths, and a goal may have %d parts: match their folders instead", pattern, len(found),
			config.MostParts)
	}
	return config.PartsOf(slices.Sorted(maps.Keys(found))), nil
}

func globs(pattern, file string) bool {
	hidden := strings.HasPrefix(path.Base(file), ".") && !strings.HasPrefix(path.Base(pattern), ".")
	matches, _ := doublestar.Match(pattern, file) // A bad pattern matches nothing, which is reported.
	return matches && !hidden && !checkpoint.IsOwn(file)
}

// PlannedParts returns the parts of a goal's plan.
func (v *View) PlannedParts(name string) ([]config.Part, error) {
	parts, err := config.ParseParts(v.Accepted(PlanPath(name)))
	if err != nil {
		return nil, &config.Error{File: PlanPath(name), Message: err.Error() + "; `goal edit --plan` mends it"}
	}
	return parts, nil
}

// LiveParts names the parts of a goal that are goals now.
func (v *View) LiveParts(g *Goal) (names []string) {
	for _, part := range g.Progress.Parts {
		if name := config.PartName(g.Name, part.Name); part.Stage == rules.PartBegun && v.HasFile(name) {
			names = append(names, name)
		}
	}
	return names
}

// NeedsTending reports whether a goal has parts to make or to take in.
func (v *View) NeedsTending(g *Goal) bool {
	return g.AwaitsParts() && g.Progress.DueForTending(len(v.LiveParts(g)))
}

// Tend divides a goal if that is still to do, takes in the parts that have ended, and makes goals of the next.
func (tx *Tx) Tend(g *Goal) error {
	if len(g.Progress.Parts) == 0 {
		if err := tx.divide(g); err != nil {
			return err
		}
	}
	tended := rules.PartsTended{Ended: map[string]rules.Record{}}
	for _, part := range g.Progress.Parts {
		name := config.PartName(g.Name, part.Name)
		if part.Stage != rules.PartBegun || tx.HasFile(name) {
			continue
		}
		record, err := tx.Record(name)
		if err != nil {
			return err
		}
		tended.Ended[part.Name] = record
	}
	effects, err := tx.Apply(&g.State, tended, nil)
	for _, part := range effects.Begin {
		if err == nil {
			err = tx.makePart(g, part)
		}
	}
	return err
}

func (tx *Tx) divide(g *Goal) (err error) {
	var parts []config.Part
	if g.Goal.Each != "" {
		parts, err = tx.w.Matches(g.Goal)
	} else {
		parts, err = tx.PlannedParts(g.Name)
	}
	if err != nil {
		return err
	}
	for _, part := range parts {
		name := config.PartName(g.Name, part.Name)
		if err := config.ValidName(name); err != nil {
			return rules.Stopf(rules.Invalid, "%v. Give the goal a shorter name", err)
		}
		if tx.HasFile(name) {
			return rules.Stopf(rules.Invalid, "a part would be named %s, which is taken: `goal clear %[1]s` makes way", name)
		}
	}
	return tx.Do(&g.State, nil, rules.Divided{Parts: parts})
}

// notInherited is the keys of a goal that say nothing of its parts. Its limits bind them all together.
var notInherited = []config.Key{
	config.KeyEach,
	config.KeySplit,
	config.KeyRequest,
	config.KeyAfter,
	config.KeyPaused,
	config.KeyWorktree,
	config.KeyMetric,
	config.KeyTurns,
	config.KeyMaxTime,
	config.KeyMaxCost,
	config.KeyMaxTokens,
}

// makePart writes a part's file, from its parent's, and has it committed with the parent's step.
func (tx *Tx) makePart(parent *Goal, part config.Part) error {
	part = parent.Goal.Filled(part)
	name := config.PartName(parent.Name, part.Name)
	changes := []Change{Overwrite(tx.Accepted(GoalPath(parent.Name)))}
	for _, key := range notInherited {
		changes = append(changes, UnsetKey(key))
	}
	changes = append(changes,
		SetKey(config.KeyObjective, config.Text(part.Objective)),
		SetKey(config.KeyCheck, config.List(part.Checks)),
		SetKey(config.KeyNotes, config.Text(background(parent))),
		SetKey(config.KeyPlan, config.Bool(false)),
		SetKey(config.KeyDeliver, config.Text(string(config.DeliverMerge))),
		SetKey(config.KeyParent, config.Text(parent.Name)),
	)
	if after := awaited(parent, part); len(after) > 0 {
		changes = append(changes, SetKey(config.KeyAfter, config.List(after)))
	}
	if err := tx.Edit(GoalPath(name), changes...); err != nil {
		return err
	}
	state := rules.State{Name: name}
	if err := tx.beginAs(&state, rules.PartID(parent.Progress.ID, part.Name)); err != nil {
		return err
	}
	pending := tx.ledger.Pending[parent.Name]
	pending.With = append(slices.Clip(pending.With), name)
	tx.setPending(parent.Name, pending)
	return tx.Do(&state, nil, rules.MadePart{Parent: parent.Record})
}

// awaited names the goals that a part must wait for, leaving out those that are known to be merged.
func awaited(parent *Goal, part config.Part) (names []string) {
	for _, other := range parent.Progress.Parts {
		if other.Stage != rules.PartMerged && slices.Contains(part.After, other.Name) {
			names = append(names, config.PartName(parent.Name, other.Name))
		}
	}
	return names
}

// background tells a part's agent what it is a part of.
func background(parent *Goal) string {
	about := fmt.Sprintf("This is one of %s of a larger job. Other agents do the rest at the same time, "+
		"so change only what your part needs. The whole job, as background:\n\n%s",
		text.Count(len(parent.Progress.Parts), "part"), parent.Aim.Objective)
	if file := parent.Goal.Tasks; file != "" {
		about += "\n\nRead " + file + " for the details, and leave it as it is: " +
			"its boxes are ticked once all parts have merged."
	}
	if parent.Aim.Plan != "" {
		about += "\n\nIts plan is in " + PlanPath(parent.Name) + "."
	}
	return strings.TrimSpace(about + "\n\n" + parent.Goal.Notes)
}

// addParts has a commit take in the files of parts that have just been made, unless the project ignores them.
func (tx *Tx) addParts(own checkpoint.Contents, names []string) error {
	if len(names) == 0 {
		return nil
	}
	files := checkpoint.Contents{}
	for _, name := range names {
		written, err := tx.WriteProgress(name)
		if err != nil {
			return err
		}
		files[GoalPath(name)], files[ProgressPath(name)] = tx.Accepted(GoalPath(name)), written
	}
	status, err := tx.w.Repo.Status(slices.Collect(maps.Keys(files))...)
	for _, entry := range status.Entries {
		own[entry.Path] = files[entry.Path]
	}
	return err
}
