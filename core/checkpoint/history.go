package checkpoint

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"goal/core/git"
)

// history is the commits between a baseline and HEAD, and whose each is.
type history struct {
	// patches has parents first.
	patches []git.Patch
	// made holds the commits that the turn made.
	made map[string]bool
	// doubted holds others' commits that were made here while the agent could write, and so may hold its edits.
	doubted map[string]bool
	// descends is set when the baseline's commit is still in the history, and rebased when the user has made it again.
	descends, rebased bool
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
	moves, logged, err := b.movesSince(repo)
	if err != nil {
		return h, err
	}
	if !logged {
		// Without a reflog, only what a remote has is known to come from elsewhere.
		unpublished, err := repo.Unpublished(b.Head.Commit, head.Commit)
		h.made = setOf(unpublished)
		return h, errors.Join(err, h.attribute(repo, whole))
	}
	h.findMakers(moves, b.Seen)
	h.rebased = !h.descends && b.rebasedByUser(repo, moves)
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

// movesSince returns where HEAD has been since the baseline, and whether git keeps a log of that.
func (b *Baseline) movesSince(repo *git.Repo) (since []git.Move, logged bool, err error) {
	moves, err := repo.Moves()
	for i, move := range slices.Backward(moves) {
		earlier := move.Time.Unix() < b.At.Unix() || move.Makes()
		if move.Commit == b.Head.Commit && earlier {
			return moves[i+1:], true, err
		}
	}
	return moves, len(moves) > 0, err
}

// findMakers picks the commits that the agent's git made in this checkout. One that is rebased stays whose it was.
func (h *history) findMakers(moves []git.Move, seen Seen) {
	agents, doubted, bySubject := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, move := range moves {
		if commits, isRewrite := strings.CutPrefix(move.Message, remadeBy); isRewrite {
			maps.Copy(agents, setOf(strings.Fields(commits)))
		}
		if !move.Makes() {
			continue
		}
		byAgent, known := bySubject[move.Subject()]
		if !known || !move.Repeats() {
			byAgent = move.ByAgent
		}
		bySubject[move.Subject()], agents[shortID(move.Commit)] = byAgent, byAgent
		doubted[shortID(move.Commit)] = !move.Repeats() && !seen.idleThrough(move.Time, move.Time.Add(time.Second))
	}
	h.made, h.doubted = map[string]bool{}, map[string]bool{}
	for _, patch := range h.patches {
		h.made[patch.ID], h.doubted[patch.ID] = agents[shortID(patch.ID)], doubted[shortID(patch.ID)]
	}
}

// rebasedByUser reports whether HEAD has gone back only for the user's rebase or amend.
// A reset would leave the changes of their commits on disk, to pass for the turn's.
func (b *Baseline) rebasedByUser(repo *git.Repo, moves []git.Move) (rebased bool) {
	from := b.Head.Commit
	for _, move := range moves {
		if move.Rebases() && !move.ByAgent {
			rebased = true
		} else if !strings.HasPrefix(move.Message, remadeBy) {
			if forward, _ := repo.Descends(move.Commit, from); !forward { // Nor is it, if git has lost either.
				return false
			}
		}
		from = move.Commit
	}
	return rebased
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
	// found is the version in which the turn's commits found each path that they changed.
	found, byOthers := map[string]git.Blob{}, map[string][]git.Change{}
	for _, patch := range h.patches {
		for _, change := range ownChanges(patch) {
			// An edit that the agent made to a goal's file is still held if the user's `git commit -a` takes it along.
			takenAlong := h.doubted[patch.ID] && IsOwn(change.Path)
			switch _, again := found[change.Path]; {
			case !h.made[patch.ID] && !takenAlong:
				byOthers[change.Path] = append(byOthers[change.Path], change)
			case !again && h.rebased:
				found[change.Path], byOthers[change.Path] = change.Old, nil
			case !again:
				found[change.Path] = change.Old
			}
		}
	}
	for _, change := range whole {
		theirs := byOthers[change.Path]
		first, byTurn := found[change.Path]
		if !byTurn && (len(theirs) > 0 || h.rebased) {
			h.others[change.Path] = change.New
			delete(h.agents, change.Path)
			continue
		}
		// What came before it repeats the baseline's commits, and so cannot be added to their version.
		if h.rebased && first != change.Old {
			change.Old, h.others[change.Path] = first, first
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
