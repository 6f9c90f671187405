package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// Unmerged lists the files that are in conflict.
func (r *Repo) Unmerged() ([]string, error) { return r.unmerged("") }

// mergeMark names the commit that is being merged, and the one that HEAD was at.
// After a kill it is left, with nobody holding its lock.
func (r *Repo) mergeMark() string { return filepath.Join(r.Dir, "goal", "merging") }

func (r *Repo) mergeLock() *flock.Flock { return flock.New(r.mergeMark() + ".lock") }

// markMerge notes that a merge has begun, until unmark is called.
func (r *Repo) markMerge(commit string) (unmark func(), err error) {
	if err := os.MkdirAll(filepath.Dir(r.mergeMark()), 0o700); err != nil {
		return nil, err
	}
	lock := r.mergeLock()
	mark := commit + " " + r.Resolve("HEAD")
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	if err := os.WriteFile(r.mergeMark(), []byte(mark), 0o600); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return func() {
		_ = os.Remove(r.mergeMark()) // One that stays matches no later merge.
		_ = lock.Close()
	}, nil
}

// AbortKilledMerge gives up a merge that a run was killed in the middle of, or completes a fast-forward.
func (r *Repo) AbortKilledMerge() error {
	mark, err := os.ReadFile(r.mergeMark())
	if err != nil {
		return nil // No merge was begun.
	}
	lock := r.mergeLock()
	defer lock.Close()
	if killed, err := lock.TryLock(); !killed {
		return err
	}
	commit, from, _ := strings.Cut(string(mark), " ")
	switch {
	case r.Operation() == "merge" && r.Resolve("MERGE_HEAD") == commit:
		if err := r.abortMerge(); err != nil {
			return fmt.Errorf("a run was killed while it merged; keep what you need, then run `git merge --abort`: %w", err)
		}
	case r.Operation() == "" && from != "" && r.Resolve("HEAD") == from:
		if err := r.completeForward(from, commit); err != nil {
			return fmt.Errorf("a run was killed while it merged; keep what you need, then run `git merge %s`: %w", commit, err)
		}
	}
	return os.RemoveAll(r.mergeMark())
}

// completeForward finishes a fast-forward that has begun to write files. git writes
// those first and moves the branch last, so in between they would pass for the user's work.
func (r *Repo) completeForward(from, to string) error {
	if forward, _ := r.Descends(to, from); !forward { // A commit that is gone cannot be moved to.
		return nil
	}
	changes, err := r.Changes(from, to)
	if err != nil {
		return err
	}
	var paths []string
	for _, change := range changes {
		paths = append(paths, change.Path)
	}
	onDisk, err := r.Hash(paths)
	if err != nil {
		return err
	}
	written := map[string]Blob{}
	for _, change := range changes {
		if onDisk[change.Path] == change.New {
			written[change.Path] = change.New
		}
	}
	if len(written) == 0 {
		return nil
	}
	if err := r.StageBlobs(written); err != nil {
		return err
	}
	return r.forward(to)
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
