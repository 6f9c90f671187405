package checkpoint

import (
	"errors"
	"maps"
	"strings"
	"time"

	"goal/core/git"
)

// Until returns the baseline of a turn that a crash ended at some time. What has
// been written or committed since then is the user's, however long that has been.
func (b *Baseline) Until(repo *git.Repo, end time.Time) (*Baseline, error) {
	status, err := repo.Status()
	if err != nil || repo.Operation() != "" {
		return b, err
	}
	// last is where the turn left the branch.
	last := status.Head.Commit
	if err := repo.Walk(last, func(c git.Commit) bool {
		if c.ID == last && c.ID != b.Head.Commit && c.Time.After(end) {
			last = c.Parent()
		}
		return c.Time.After(end) && c.ID != b.Head.Commit
	}); err != nil {
		return nil, err
	}
	movedOn := last != status.Head.Commit
	var turns, later []string
	for _, entry := range status.Entries {
		file := strings.TrimSuffix(entry.Path, "/")
		switch _, users := b.Work[file]; {
		case entry.Conflict:
			return b, nil
		case stampOf(repo, file).Modified > end.UnixNano(): // A deletion has no time, and loses nothing.
			later = append(later, file)
		case !users:
			turns = append(turns, file)
		}
	}
	if !movedOn && len(later) == 0 {
		return b, nil
	}
	now, err := Take(repo, turns)
	if err != nil {
		return nil, err
	}
	if movedOn {
		now.Head.Branch = b.Head.Branch // The turn's work belongs on no other.
		return now, now.inherit(repo, b, last)
	}
	merged := *b
	merged.Work = ByPath[Work]{}
	maps.Copy(merged.Work, b.Work)
	for _, file := range later {
		if work, users := now.Work[file]; users {
			merged.Work[file] = work
		}
	}
	return &merged, nil
}

// inherit keeps on the turn's account what it committed, up to last, and the user has not changed since.
func (b *Baseline) inherit(repo *git.Repo, old *Baseline, last string) error {
	if kept, err := repo.Descends(last, old.Head.Commit); err != nil || !kept || last == "" {
		return err
	}
	turns, err := repo.Changes(old.Head.Commit, last)
	users, usersErr := repo.Changes(last, b.Head.Commit)
	b.Committed = ByPath[git.Change]{}
	maps.Copy(b.Committed, old.Committed)
	for _, change := range turns {
		b.Committed[change.Path] = change
	}
	for _, change := range users {
		delete(b.Committed, change.Path)
	}
	return errors.Join(err, usersErr)
}
