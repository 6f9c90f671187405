package checkpoint

import (
	"maps"
	"slices"
	"time"

	"goal/core/git"
	"goal/core/secret"
)

// Glance is [Baseline.Scan], but takes the monitor's word for what has happened to tracked files
// since the last full scan. If it [Changes.Glanced], it may have missed some. The full scans of
// the next turn find those; where none follows at once, [Changes.Missed] must be asked.
func (b *Baseline) Glance(repo *git.Repo, screen secret.Screen, protect []string) (*Changes, error) {
	return b.scan(repo, screen, protect, b.glance)
}

func (b *Baseline) glance(repo *git.Repo) (*Changes, error) {
	// However short the turns, the user's saves get their copies as soon as a watch would make them.
	if !repo.Monitored() || time.Since(b.scanned) > lookEvery {
		return b.survey(repo)
	}
	at := time.Now()
	status, err := repo.Glance()
	if err != nil {
		return nil, err
	}
	// That a file known to have changed is back as it was takes more than the monitor's silence.
	listed := entriesOf(status)
	isUnlisted := func(path string) bool { return listed[path].Path == "" }
	if slices.ContainsFunc(keysOf(maps.Keys(b.Work), maps.Keys(b.Seen.Files)), isUnlisted) {
		return b.survey(repo)
	}
	c, err := b.changesIn(repo, status, at)
	if err == nil {
		c.Glanced = true
	}
	return c, err
}

// Missed scans in full, and lists the files that the turn, or one that handed over to it, changed unseen.
func (c *Changes) Missed() ([]string, error) {
	b := c.baseline
	paths, err := Uncommitted(c.repo)
	return slices.DeleteFunc(paths, func(path string) bool {
		_, seen := c.dirty[path]
		changed := arrival(c.repo, path, b.At)
		return seen || changed.After(c.at) || b.Seen.wasIdle(changed)
	}), err
}
