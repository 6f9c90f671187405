package git

import (
	"context"
	"errors"
)

// Conflicts tries the merge of a commit, takes it back, and returns the paths that conflict.
func (r *Repo) Conflicts(ctx context.Context, commit string) ([]string, error) {
	if err := r.spareIgnored(commit); err != nil {
		return nil, err
	}
	err := r.merging(true, commit, "--no-commit", "--no-ff").stream(ctx, nil)
	conflicts, listing := r.unmerged("")
	if saidNo(err) && len(conflicts) > 0 {
		err = nil
	}
	return conflicts, errors.Join(err, listing, r.GiveUpMerge(commit))
}

// GiveUpMerge takes back the merge of a commit, if that is under way.
func (r *Repo) GiveUpMerge(commit string) error {
	if r.Resolve("MERGE_HEAD") != commit {
		return nil
	}
	return r.abortMerge()
}
