package git

import (
	"context"
	"errors"
	"strings"
)

// Conflicts tries the merge of a commit, takes it back, and returns the paths that conflict.
func (r *Repo) Conflicts(ctx context.Context, commit string) ([]string, error) {
	if err := r.spareIgnored(commit); err != nil {
		return nil, err
	}
	err := r.merging(true, commit, "--no-commit", "--no-ff").stream(ctx, nil)
	conflicts, listing := r.Unmerged()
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

// Unmerged lists the files that are in conflict.
func (r *Repo) Unmerged() ([]string, error) { return r.unmerged("") }

func (r *Repo) unmerged(index string) ([]string, error) {
	return r.git("diff", "--cached", "--name-only", "--diff-filter=U", "-z").on(index).records()
}

// Conflict is a merge or a revert that could not be made. Nothing was changed.
type Conflict struct{ Paths []string }

func (e *Conflict) Error() string { return "conflict in " + strings.Join(e.Paths, ", ") }
