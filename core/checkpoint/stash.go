package checkpoint

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"

	"goal/core/git"
)

// Stash is the user's stash.
type Stash struct {
	Entries []git.Move `json:"entries,omitempty"`
	// changes is what each entry holds, asked of git once a run.
	changes map[string][]git.Change
}

func (s *Stash) refs() (refs []string) {
	if s == nil {
		return nil
	}
	for _, entry := range s.Entries {
		refs = append(refs, git.RefOf("stash", entry.Commit))
	}
	return refs
}

func (s *Stash) knownChanges() (changes []git.Change) {
	if s == nil {
		return nil
	}
	for _, entry := range s.Entries {
		changes = append(changes, s.changes[entry.Commit]...)
	}
	return changes
}

func (b *Baseline) takeStash(repo *git.Repo) error {
	entries, err := repo.Stash()
	if err != nil {
		return err
	}
	return b.holdStash(repo, entries)
}

// holdStash records the user's entries, and holds each under a ref against `git stash clear`.
func (b *Baseline) holdStash(repo *git.Repo, entries []git.Move) error {
	// What another goal's agent has shelved in its work tree is its own to take out.
	entries = slices.DeleteFunc(entries, func(entry git.Move) bool {
		return strings.HasPrefix(branchOf(entry), "goal/") && branchOf(entry) != b.Head.Branch
	})
	stash := &Stash{Entries: entries}
	if b.Stash != nil {
		stash.changes = b.Stash.changes
	}
	b.Stash = stash
	for i, ref := range stash.refs() {
		if _, err := os.Lstat(routineNote(repo, ref)); err == nil {
			continue
		}
		if _, err := repo.Keep("stash", entries[i].Commit); err != nil {
			return err
		}
		if err := noteRoutine(repo, ref, 0); err != nil {
			return err
		}
	}
	return nil
}

// branchOf returns the branch on which an entry was made, or "" for none.
func branchOf(entry git.Move) string {
	place, _, _ := strings.Cut(entry.Message, ": ")
	_, branch, _ := strings.Cut(strings.Replace(place, "WIP on ", "On ", 1), "On ")
	return strings.TrimPrefix(branch, "(no branch)")
}

func hasEntry(entries []git.Move, entry git.Move) bool {
	return slices.ContainsFunc(entries, func(e git.Move) bool { return e.Commit == entry.Commit })
}

// mendStash gives the stash the entries that it had, and takes out those that the turn added.
func (c *Changes) mendStash() error {
	b := c.baseline
	// A rebase that is half done may hold the user's work in the stash.
	if b.Stash == nil || c.repo.Operation() != "" {
		return nil
	}
	now, err := c.repo.Stash()
	if err != nil {
		return err
	}
	want := slices.Clone(b.Stash.Entries)
	for _, entry := range now {
		madeHere := branchOf(entry) == b.Head.Branch || branchOf(entry) == c.head.Branch
		switch {
		case hasEntry(want, entry):
		case !madeHere, !entry.ByAgent:
			want = append(want, entry)
		default:
			ref, err := c.repo.Keep("stashed", entry.Commit)
			if err != nil {
				return err
			}
			c.Unstashed = append(c.Unstashed, ref)
		}
	}
	c.Restashed = slices.ContainsFunc(want, func(entry git.Move) bool { return !hasEntry(now, entry) })
	if !c.Restashed && len(c.Unstashed) == 0 {
		return nil
	}
	return c.repo.SetStash(now, want)
}

// concedeStashed makes the user's whatever has come into the work tree out of their stash.
func (c *Changes) concedeStashed() error {
	stash := c.baseline.Stash
	changed := slices.AppendSeq(slices.Collect(maps.Keys(c.dirty)), maps.Keys(c.history.agents))
	if stash == nil || !slices.ContainsFunc(changed, func(path string) bool { return !IsOwn(path) }) {
		return nil
	}
	if stash.changes == nil {
		stash.changes = map[string][]git.Change{}
	}
	for _, entry := range stash.Entries {
		changes, known := stash.changes[entry.Commit]
		if !known {
			changes, _ = c.repo.Stashed(entry.Commit) // What git cannot show, it cannot apply.
			stash.changes[entry.Commit] = changes
		}
		for _, change := range changes {
			_, dirty := c.dirty[change.Path]
			if IsOwn(change.Path) || c.usersWork(change.Path).Unsaved || !dirty && !c.Committed(change.Path) {
				continue
			}
			// An entry for only some paths also records the others, which it leaves in the work tree.
			added, isNew := c.baseline.Seen.Stashed[entry.Commit]
			if isNew && !stampOf(c.repo, change.Path).time().After(added) {
				continue
			}
			if err := c.concedeIfApplied(change); err != nil {
				return err
			}
		}
	}
	return nil
}

// concedeIfApplied adds a stashed change to the user's version, if the file has all of it, on
// disk or in a commit of the turn's.
func (c *Changes) concedeIfApplied(change git.Change) error {
	work := c.usersWork(change.Path)
	with, err := follow(c.repo, change.Old, change.New, work.Content)
	if err != nil || with == work.Content {
		return err
	}
	now, err := c.onDisk(change.Path)
	if err != nil {
		return err
	}
	for _, version := range append(c.history.versionsOf(change.Path), now) {
		rest, err := carry(c.repo, with, version, work.Content)
		if err != nil {
			return err
		}
		if rest.isClean() {
			work.First = cmp.Or(work.First, work.Content)
			work.Content, work.Derived = with, true
			c.baseline.Work[change.Path] = work
			c.baseline.Seen.Conceded[change.Path] = true
			break
		}
	}
	return nil
}
