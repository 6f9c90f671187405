package checkpoint

import (
	"slices"
	"time"

	"goal/core/git"
)

// Until returns the baseline of a turn that a crash ended at some time. Whatever has been
// written, moved in or committed since then is the user's, however long that has been.
func (b *Baseline) Until(repo *git.Repo, end time.Time) (*Baseline, error) {
	b = b.clone()
	b.Seen.Idle = append(b.Seen.Idle, Span{From: end, To: endOfTime})
	c, err := b.survey(repo)
	if err != nil {
		return nil, err
	}
	later := func(changed time.Time) bool { return changed.After(end) }
	if c.Derailed == "" {
		_, err := look{Changes: c, byUser: later, last: true, crashed: true}.run()
		b.Seen.At = time.Time{} // What changes from here on is the landing's doing.
		return b, err
	}
	last, err := b.headAt(repo, end)
	if err != nil || last == "" || c.halfDone() != "" {
		return b, err
	}
	// The user has reset or switched since, so the turn begins anew where they left it.
	turns := Unfinished{}
	for path := range c.dirty {
		if _, users := b.Work[path]; !users && !later(arrival(repo, path, b.At)) {
			turns[path] = Shared{}
		}
	}
	now, err := Take(repo, turns)
	if err != nil {
		return nil, err
	}
	now.Head.Branch = b.Head.Branch // The turn's work belongs on no other.
	return now, now.inherit(repo, b, last)
}

// endOfTime is later than any commit, whatever clock it was made by.
var endOfTime = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// headAt returns where HEAD was at some time, or "" if it has not moved since.
func (b *Baseline) headAt(repo *git.Repo, end time.Time) (string, error) {
	moves, err := repo.Moves()
	later := slices.IndexFunc(moves, func(move git.Move) bool { return move.Time.After(end) })
	switch {
	case later < 0:
		return "", err
	case later == 0:
		return b.Head.Commit, err
	}
	return moves[later-1].Commit, err
}

// inherit keeps on the turn's account what it committed, up to last, and the user has not changed since.
func (b *Baseline) inherit(repo *git.Repo, old *Baseline, last string) error {
	turns, err := old.history(repo, git.Head{Commit: last})
	if err != nil || !turns.descends {
		return err
	}
	users, err := repo.Changes(last, b.Head.Commit)
	b.Committed = turns.agents
	for path := range git.After(users) {
		delete(b.Committed, path)
	}
	return err
}
