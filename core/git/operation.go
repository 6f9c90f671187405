package git

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"time"
)

// Operation names the merge, rebase or the like that is half done, if any.
func (r *Repo) Operation() string {
	for _, marker := range [][2]string{
		{"MERGE_HEAD", "merge"}, {"rebase-merge", "rebase"}, {"rebase-apply/applying", "am"}, {"rebase-apply", "rebase"},
		{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},
	} {
		if _, err := os.Lstat(filepath.Join(r.Dir, marker[0])); err == nil {
			return marker[1]
		}
		// A reftable repository keeps these two in its tables, not in files.
		if r.usesReftable() && (marker[1] == "cherry-pick" || marker[1] == "revert") && r.Resolve(marker[0]) != "" {
			return marker[1]
		}
	}
	return ""
}

// Rebasing reports whether a rebase is running, in which files come and go for a moment.
// One that has stopped for a person, or has long been silent, is not.
func (r *Repo) Rebasing() bool {
	const silence = 10 * time.Second
	dir := filepath.Join(r.Dir, "rebase-merge")
	state, err := os.Lstat(dir)
	if err != nil || time.Since(state.ModTime()).Abs() > silence {
		return false
	}
	if _, err := os.Lstat(filepath.Join(dir, "stopped-sha")); err == nil {
		return false
	}
	done, _ := os.ReadFile(filepath.Join(dir, "done"))           // It may have done nothing yet.
	stops, _ := regexp.Match(`(?m)^(break|exec)\b.*\n?\z`, done) // The pattern is valid.
	return !stops
}

// AwaitRebase returns once no rebase is running.
func (r *Repo) AwaitRebase() {
	for r.Rebasing() {
		time.Sleep(20 * time.Millisecond)
	}
}

// AwaitCheckout returns once git is writing no files, or has long been at it.
func (r *Repo) AwaitCheckout() {
	const patience = 10 * time.Second
	for {
		lock, err := os.Lstat(r.IndexFile() + ".lock")
		if err != nil || lock.Size() > 0 || time.Since(lock.ModTime()).Abs() > patience {
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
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
