package git

import (
	"context"
	"io"
)

// OverlayHead is [Repo.DiffHead] for a snapshot laid over a commit. A snapshot
// holds only the files that were saved, so those that it lacks are no deletions.
func (r *Repo) OverlayHead(commit, snapshot string, limit int) (diff string, cut bool, err error) {
	output, stdout := io.Pipe()
	defer output.Close()
	patch := r.git("-c", "core.quotePath=false", "diff-tree", "-r", "--patch", "--no-ext-diff", "--no-textconv", "--diff-filter=d", commit, snapshot)
	go func() { stdout.CloseWithError(patch.stream(context.Background(), stdout)) }()
	start, err := io.ReadAll(io.LimitReader(output, int64(limit)+1))
	return string(start[:min(len(start), limit)]), len(start) > limit, err
}
