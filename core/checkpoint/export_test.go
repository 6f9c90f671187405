package checkpoint

import (
	"time"

	"goal/core/git"
)

// Look is one look of a watch, at changes that are known to be the user's or not, without the wait.
func (b *Baseline) Look(repo *git.Repo, users bool) error {
	*b = *b.clone()
	since, began := b.Seen.At, time.Now()
	c, err := b.survey(repo)
	if err != nil {
		return err
	}
	byUser := func(changed time.Time) bool { return users && c.Derailed == "" && changed.After(since.Add(-tick)) }
	_, err = look{Changes: c, byUser: byUser}.run()
	b.Seen.At = began
	return err
}
