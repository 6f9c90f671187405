package integrate

import (
	"cmp"
	"maps"
	"slices"

	"goal/core/checkpoint"
	"goal/core/event"
	"goal/core/git"
	"goal/core/rules"
	"goal/core/text"
)

// overtaken is the turns of this clone, as of a worker that was killed, after which
// another clone has taken the same goal at least as far.
type overtaken struct {
	// versions is the remote's version of each file that only those turns changed.
	versions map[string]git.Blob
	// finished is set when the other clone has finished the goal, by checks that never saw those turns.
	finished bool
	// last is the newest of their commits.
	last string
}

// findOvertaken compares what a commit of this clone's and one of the remote's have each done.
func findOvertaken(repo *git.Repo, head, tip string) (overtaken, error) {
	ours, err := checkpoint.Between(repo, tip, head)
	if err != nil || !slices.ContainsFunc(ours, isWork) {
		return overtaken{}, err
	}
	theirs, err := checkpoint.Between(repo, head, tip)
	if err != nil {
		return overtaken{}, err
	}
	here, there := countSteps(ours), countSteps(theirs)
	isOvertaken := func(m checkpoint.Message) bool {
		goneOn := there[m.ID].done || there[m.ID].turns >= here[m.ID].turns
		return isWork(m) && goneOn && !here[m.ID].done && m.Saved == ""
	}
	if !slices.ContainsFunc(ours, isOvertaken) {
		return overtaken{}, nil
	}

	patches, differences, err := repo.Patches(tip, head)
	if err != nil {
		return overtaken{}, err
	}
	var found overtaken
	stale, wanted, agents := map[string]bool{}, map[string]bool{}, 0
	for _, patch := range slices.Backward(patches) {
		m, _ := checkpoint.Parse(patch.Message)
		changed := stale
		switch {
		case len(patch.Parents) > 1:
			continue
		case isOvertaken(m):
			found.finished = found.finished || there[m.ID].done
			found.last, agents = cmp.Or(found.last, patch.ID), m.Commits
		case agents > 0:
			agents--
		default:
			changed = wanted
		}
		for _, change := range patch.Changes[0] {
			changed[change.Path] = true
		}
	}
	status, err := repo.Status()
	for _, entry := range status.Entries {
		wanted[entry.Path] = true
	}
	found.versions = git.Before(differences)
	maps.DeleteFunc(found.versions, func(file string, _ git.Blob) bool {
		return !stale[file] || wanted[file] || checkpoint.IsOwn(file)
	})
	return found, err
}

func isWork(m checkpoint.Message) bool { return m.Step == rules.StepTurn || m.Step == rules.StepTick }

// steps is what one side of a merge has done for a goal.
type steps struct {
	turns int
	done  bool
}

func countSteps(messages []checkpoint.Message) map[string]steps {
	byID := map[string]steps{}
	for _, m := range messages {
		count := byID[m.ID]
		if isWork(m) {
			count.turns++
		}
		count.done = count.done || m.Step == rules.StepDone
		byID[m.ID] = count
	}
	return byID
}

// giveWay returns the versions that take the turns out of a merge in progress, if they do not fit in it.
func (o overtaken) giveWay(repo *git.Repo, emit event.Sink) (map[string]git.Blob, error) {
	if len(o.versions) == 0 {
		return nil, nil
	}
	conflicts, err := repo.Unmerged()
	clashes := slices.ContainsFunc(conflicts, func(file string) bool {
		_, stale := o.versions[file]
		return stale
	})
	if err != nil || !clashes && !o.finished {
		return nil, err
	}
	emit.Notice("Another clone went on without what this one did to %s, so that stays only in commit %.7s.",
		text.List(slices.Sorted(maps.Keys(o.versions))), o.last)
	return o.versions, nil
}
