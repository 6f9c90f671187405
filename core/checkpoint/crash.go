package checkpoint

import (
	"maps"
	"path"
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
	movedOn := false
	if status.Head != b.Head {
		if err := repo.Walk(status.Head.Commit, func(c git.Commit) bool {
			movedOn = c.Time.After(end)
			return false
		}); err != nil {
			return nil, err
		}
	}
	var turns, later []string
	for _, entry := range status.Entries {
		file := strings.TrimSuffix(entry.Path, "/")
		switch _, users := b.Work[file]; {
		case entry.Conflict:
			return b, nil
		case lastChange(repo, file).After(end):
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
		return now, nil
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

// lastChange is when a file was written or, at the latest, removed.
func lastChange(repo *git.Repo, file string) time.Time {
	for file != "." && stampOf(repo, file) == (stamp{}) {
		file = path.Dir(file)
	}
	return time.Unix(0, stampOf(repo, file).Modified)
}
