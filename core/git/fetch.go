package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
)

// fetch brings in only what its arguments name.
func (r *Repo) fetch(ctx context.Context, args ...string) error {
	_, err := r.online(ctx, append([]string{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head"}, args...)...)
	return err
}

// pushedTo is the place that a remote's pushes go to, which may be a fork.
func (r *Repo) pushedTo(remote string) string {
	return cmp.Or(r.Config("remote."+remote+".pushurl"), remote)
}

// Fetch brings a remote's ref into a local one and returns its commit, or ""
// when the remote has no such ref.
func (r *Repo) Fetch(ctx context.Context, remote, ref, into string) (string, error) {
	err := r.fetch(ctx, "--", r.pushedTo(remote), "+"+ref+":"+into)
	failure, failed := errors.AsType[*Error](err)
	if failed && strings.Contains(failure.Output, "couldn't find remote ref") {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return r.Resolve(into), nil
}

// FetchUnder makes the remote-tracking branches under a prefix, which ends in a slash, those of the remote.
func (r *Repo) FetchUnder(ctx context.Context, remote, prefix string) error {
	spec := "+refs/heads/" + prefix + "*:refs/remotes/" + remote + "/" + prefix + "*"
	return r.fetch(ctx, "--prune", "--", r.pushedTo(remote), spec)
}

// Unshallow fetches the history that a shallow clone lacks, without which git cannot merge.
func (r *Repo) Unshallow(ctx context.Context, remote string) error {
	if !r.Shallow() {
		return nil
	}
	return r.fetch(ctx, "--unshallow", "--", remote)
}

// Deepen fetches so many more commits of a shallow clone's history, and moves no ref.
func (r *Repo) Deepen(ctx context.Context, remote string, commits int) error {
	return r.fetch(ctx, "--no-recurse-submodules", "--refmap=", fmt.Sprint("--deepen=", commits), "--", remote, "HEAD")
}
