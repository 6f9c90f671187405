package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// Unmerged lists the files that are in conflict.
func (r *Repo) Unmerged() ([]string, error) { return r.unmerged("") }

// mergeMark is there for as long as [Repo.Merge] is at work, and after a kill in that time.
func (r *Repo) mergeMark() string { return filepath.Join(r.Dir, "GOAL_MERGE") }

// AbortKilledMerge gives up a merge that [Repo.Merge] was killed in the middle of, if there is one.
func (r *Repo) AbortKilledMerge() error {
	merging, err := os.ReadFile(r.mergeMark())
	if err != nil {
		return nil // No merge was begun.
	}
	if r.Operation() == "merge" && r.Resolve("MERGE_HEAD") == strings.TrimSpace(string(merging)) {
		if err := r.abortMerge(); err != nil {
			return err
		}
	}
	return os.Remove(r.mergeMark())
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
