package checkpoint

import (
	"maps"
	"slices"
	"strings"

	"goal/core/git"
)

// history is the commits between a baseline and HEAD, and whose each is.
type history struct {
	// patches has parents first.
	patches []git.Patch
	// made holds the commits that the turn made.
	made map[string]bool
	// descends is set when the baseline's commit is still in the history.
	descends bool
	// agents is what the turn's commits changed. Old is the version that HEAD would have without them.
	agents map[string]git.Change
	// others is the version that others' commits gave to each path that they changed.
	others map[string]git.Blob
}

// remadeBy begins the reflog's message for a rewrite, which goes on to list the turn's commits.
const remadeBy = "goal: rewrite"

func (b *Baseline) history(repo *git.Repo, head git.Head) (history, error) {
	h := history{descends: true, agents: cloned(b.Committed), others: map[string]git.Blob{}}
	if head.Commit == b.Head.Commit {
		return h, nil
	}
	if head.Commit == "" {
		h.descends = false
		return h, nil
	}
	patches, whole, err := repo.Patches(b.Head.Commit, head.Commit)
	if err != nil {
		return h, err
	}
	h.patches = patches
	h.descends = b.Head.Commit == "" || slices.ContainsFunc(patches, func(p git.Patch) bool {
		return slices.Contains(p.Parents, b.Head.Commit)
	})
	if h.made, err = b.madeInTurn(repo, head, patches); err != nil {
		return h, err
	}
	return h, h.attribute(repo, whole)
}

// Arrived lists the files that have been changed since the baseline only by commits of others'.
func (b *Baseline) Arrived(repo *git.Repo) ([]string, error) {
	head, err := repo.Head()
	if err != nil || head.Branch != b.Head.Branch {
		return nil, err
	}
	h, err := b.history(repo, head)
	return h.arrived(), err
}

func (h history) arrived() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(h.others)), func(path string) bool {
		_, changedToo := h.agents[path]
		return changedToo
	})
}

// madeInTurn picks the commits that were made in this checkout while the agent could have made them.
func (b *Baseline) madeInTurn(repo *git.Repo, head git.Head, patches []git.Patch) (map[string]bool, error) {
	moves, err := repo.Moves()
	if err != nil {
		return nil, err
	}
	if len(moves) == 0 {
		// Without a reflog, only what a remote has is known to come from elsewhere.
		commits, err := repo.Unpublished(b.Head.Commit, head.Commit)
		return setOf(commits), err
	}
	short := map[string]bool{}
	for _, move := range slices.Backward(moves) {
		earlier := move.Time.Unix() < b.At.Unix() || move.Makes()
		if move.Commit == b.Head.Commit && earlier {
			break
		}
		if commits, isRewrite := strings.CutPrefix(move.Message, remadeBy); isRewrite {
			maps.Copy(short, setOf(strings.Fields(commits)))
		} else if move.Makes() && !b.Seen.idleAt(move.Time) {
			short[shortID(move.Commit)] = true
		}
	}
	made := map[string]bool{}
	for _, patch := range patches {
		if short[shortID(patch.ID)] {
			made[patch.ID] = true
		}
	}
	return made, nil
}

func shortID(commit string) string { return commit[:12] }

// ownChanges is what a commit does beyond joining its parents. Old is the first parent's version.
func ownChanges(p git.Patch) []git.Change {
	changes := p.Changes[0]
	for _, against := range p.Changes[1:] {
		differs := git.After(against)
		changes = slices.DeleteFunc(slices.Clone(changes), func(change git.Change) bool {
			_, listed := differs[change.Path]
			return !listed
		})
	}
	return changes
}

// attribute divides what differs between the baseline and HEAD among the turn and others.
func (h *history) attribute(repo *git.Repo, whole []git.Change) error {
	byTurn, byOthers := map[string]bool{}, map[string][]git.Change{}
	for _, patch := range h.patches {
		for _, change := range ownChanges(patch) {
			if h.made[patch.ID] {
				byTurn[change.Path] = true
			} else {
				byOthers[change.Path] = append(byOthers[change.Path], change)
			}
		}
	}
	for _, change := range whole {
		theirs := byOthers[change.Path]
		if len(theirs) > 0 && !byTurn[change.Path] {
			h.others[change.Path] = change.New
			delete(h.agents, change.Path)
			continue
		}
		for _, their := range theirs {
			var err error
			if change.Old, err = follow(repo, their.Old, their.New, change.Old); err != nil {
				return err
			}
			h.others[change.Path] = change.Old
		}
		if change.Old != change.New {
			h.agents[change.Path] = change
		}
	}
	return nil
}

// versionsOf returns the versions of a path that the turn's commits made.
func (h history) versionsOf(path string) (versions []git.Blob) {
	for _, patch := range h.patches {
		if version, changed := git.After(ownChanges(patch))[path]; changed && h.made[patch.ID] {
			versions = append(versions, version)
		}
	}
	return versions
}

// onTop counts the turn's commits since the last that came from elsewhere, along first parents.
func (h history) onTop() (count int) {
	next := ""
	for i, patch := range slices.Backward(h.patches) {
		if i < len(h.patches)-1 && patch.ID != next {
			continue
		}
		if !h.made[patch.ID] || h.joinsOthers(patch) {
			break
		}
		count++
		if len(patch.Parents) > 0 {
			next = patch.Parents[0]
		}
	}
	return count
}

func (h history) joinsOthers(p git.Patch) bool { return len(p.Parents) > 1 && len(h.others) > 0 }

// advance moves the user's work onto the versions that others have committed.
func (b *Baseline) advance(repo *git.Repo, versions map[string]git.Blob) error {
	for path, version := range versions {
		work, users := b.Work[path]
		if !users || work.Head == version {
			continue
		}
		var err error
		if work.Index, err = follow(repo, work.Head, version, work.Index); err != nil {
			return err
		}
		if !work.Unsaved {
			if work.Content, err = follow(repo, work.Head, version, work.Content); err != nil {
				return err
			}
		}
		work.Head, work.Derived, work.Intended = version, true, false
		b.setWork(path, work)
	}
	return nil
}

// setWork records the user's version of a path, unless that is only what is committed.
func (b *Baseline) setWork(path string, work Work) {
	b.Work[path] = work
	if work.Content == work.Head && work.Index == work.Head && !work.Unsaved && !work.Overlooked {
		delete(b.Work, path)
	}
}
