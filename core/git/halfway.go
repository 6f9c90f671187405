package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// Unmerged lists the files that are in conflict.
func (r *Repo) Unmerged() ([]string, error) { return r.unmerged("") }

// mergeMark names the commit that [Repo.Merge] is at work on. After a kill it is left, with nobody holding its lock.
func (r *Repo) mergeMark() string { return filepath.Join(r.Dir, "goal", "merging") }

func (r *Repo) mergeLock() *flock.Flock { return flock.New(r.mergeMark() + ".lock") }

// markMerge notes that a merge has begun, until unmark is called.
func (r *Repo) markMerge(commit string) (unmark func(), err error) {
	if err := os.MkdirAll(filepath.Dir(r.mergeMark()), 0o700); err != nil {
		return nil, err
	}
	lock := r.mergeLock()
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	if err := os.WriteFile(r.mergeMark(), []byte(commit), 0o600); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return func() {
		_ = os.Remove(r.mergeMark()) // One that stays matches no later merge.
		_ = lock.Close()
	}, nil
}

// AbortKilledMerge gives up a merge that [Repo.Merge] was killed in the middle of, if there is one.
func (r *Repo) AbortKilledMerge() error {
	merging, err := os.ReadFile(r.mergeMark())
	if err != nil {
		return nil // No merge was begun.
	}
	lock := r.mergeLock()
	defer lock.Close()
	if killed, err := lock.TryLock(); !killed {
		return err
	}
	if r.Operation() == "merge" && r.Resolve("MERGE_HEAD") == string(merging) {
		if err := r.abortMerge(); err != nil {
			return fmt.Errorf("a run was killed while it merged; keep what you need, then run `git merge --abort`: %w", err)
		}
	}
	return os.RemoveAll(r.mergeMark())
}

// Continue gives files the versions that a rule has for them, and has the merge or
// the rebase that they stopped go on. A rebase may then stop at another conflict.
func (r *Repo) Continue(ctx context.Context, rule func() (map[string]Blob, error)) error {
	if err := r.settle(Merge{Settle: rule}); err != nil {
		return err
	}
	err := r.committing(false, r.Operation(), "--continue").with("GIT_EDITOR=true").stream(ctx, nil)
	if unmerged, _ := r.Unmerged(); len(unmerged) > 0 { // Otherwise the error is the news.
		return nil
	}
	return err
}
