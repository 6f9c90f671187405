package workspace

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"goal/core/config"
	"goal/core/rules"
)

// A new file that has the objective of a goal whose own file has gone is that goal, renamed.
// Its progress file shows that it has gone by hand, and not with a branch or by its ending.

// readRenamed shows each such goal under its new name, or under its old one if it must keep that.
func (v *View) readRenamed() {
	var added []string
	for file := range v.disk {
		if path.Dir(file) == GoalDir && !v.Has(file) && !v.ledger.Files[file].Removing {
			added = append(added, file)
		}
	}
	if len(added) == 0 {
		return
	}
	slices.Sort(added)
	var names []string
	for _, progress := range v.w.list(ProgressDir) {
		names = append(names, NameOf(progress))
	}
	// Goals may share an objective, so those whose files are unchanged are paired first.
	unchanged := func(file, old string) bool { return same(v.OnDisk(file), v.Accepted(GoalPath(old))) }
	added = v.pairRenamed(names, added, unchanged)
	v.pairRenamed(names, added, func(string, string) bool { return true })
}

// pairRenamed finds, among the added files that fit, those of names whose own have gone. It returns the others.
func (v *View) pairRenamed(names, added []string, fits func(file, old string) bool) []string {
	for _, old := range names {
		present := v.OnDisk(GoalPath(old)) != nil || v.OnDisk(LoopPath(old)) != nil
		paired := slices.Contains(slices.Collect(maps.Values(v.moves)), ProgressPath(old))
		if present || paired || v.isEnding(old) {
			continue
		}
		record, _ := v.Record(old) // One that cannot be read has nothing to pass on.
		if !record.Underway() || record.Progress.Loop != nil {
			continue
		}
		i := slices.IndexFunc(added, func(file string) bool {
			return fits(file, old) && v.isRenamed(file, old, record.Progress)
		})
		if i < 0 {
			continue
		}
		if why := v.keepsName(added[i], record); why != "" {
			v.putBack(added[i], old, why)
		} else {
			v.rename(old, NameOf(added[i]), record)
		}
		added = slices.Delete(added, i, i+1)
	}
	return added
}

func (v *View) isEnding(name string) bool { return v.ledger.Pending[name].Outcome != nil }

func (v *View) parsedOnDisk(file string) (config.Goal, error) {
	return v.Defaults.ParseGoal(config.File{Path: file, Data: v.OnDisk(file)})
}

func (v *View) isRenamed(file, old string, progress rules.Progress) bool {
	hasProgress := v.w.read(ProgressPath(NameOf(file)), onDisk{}).content != nil
	if hasProgress || v.Validate(file, v.OnDisk(file)) != nil {
		return false
	}
	goal, _ := v.parsedOnDisk(file) // It is valid.
	if was, err := v.Defaults.ParseGoal(v.accepted(GoalPath(old))); err == nil {
		return was.WholeObjective() == goal.WholeObjective()
	}
	// A fresh clone has never seen the old file.
	aim := Aim{Objective: goal.WholeObjective()}
	if progress.Plan != "" {
		aim.Plan = cmp.Or(string(v.OnDisk(PlanPath(old))), string(v.OnDisk(PlanPath(NameOf(file)))))
	}
	return aim.Digest() == progress.Aim
}

// keepsName says why a goal cannot take the name of a file, or is empty.
func (v *View) keepsName(file string, record rules.Record) string {
	goal, _ := v.parsedOnDisk(file) // It is valid.
	switch {
	case goal.Worktree, record.Forwarded != nil:
		return "its branch and its work tree go by that name"
	case len(record.Progress.Parts) > 0:
		return "its parts go by that name"
	case v.InTurn:
		return "no goal is renamed during a turn"
	}
	return ""
}

func (v *View) putBack(file, name, why string) {
	v.move(file, GoalPath(name))
	v.notePersonsChange(name, "keep the name of "+name, "")
	v.news = append(v.news, "Moved "+file+" back to "+GoalPath(name)+": "+why+".")
}

func (v *View) rename(old, name string, record rules.Record) {
	for each, from := range map[string]rules.Record{name: record, old: {}} {
		stored, _ := v.stored(each) // A damaged one is replaced.
		state, _ := rules.Apply(rules.State{Name: each, Record: stored}, rules.Renamed{From: from})
		v.keep(each, state.Record)
	}
	v.move(ProgressPath(old), ProgressPath(name))
	if len(v.w.list(SaidPath(old))) > 0 && len(v.w.list(SaidPath(name))) == 0 {
		v.move(SaidPath(old), SaidPath(name))
	}
	if v.OnDisk(PlanPath(old)) != nil && v.OnDisk(PlanPath(name)) == nil {
		v.move(PlanPath(old), PlanPath(name))
	}
	// What is held stays so, and what was edited along with the name is an edit like any other.
	for _, pathOf := range []func(string) string{GoalPath, PlanPath} {
		v.setVersion(pathOf(name), v.ledger.Files[pathOf(old)])
		v.setVersion(pathOf(old), Version{})
	}
	v.dropPending(old)
	v.noteChange(name, "rename "+old+" to "+name)
}
