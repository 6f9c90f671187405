package git

import (
	"context"
	"slices"
)

// onlyEdits reports a draft whose paths git commit can stage by itself, which spares reading and writing
// a large index once. That way takes no new file, and none outside a sparse cone. It compares each path
// with every entry, and keeps the index locked through any hook.
func (r *Repo) onlyEdits(d Draft) bool {
	const mostPaths = 16
	isPlain := d.Glanced && len(d.Blobs) == 0 && len(d.Staged) == 0
	if !isPlain || len(d.Paths) == 0 || len(d.Paths) > mostPaths || r.HasCommitHooks() {
		return false
	}
	if _, sparse := r.sparsePatterns(); sparse {
		return false
	}
	list := r.git(append([]string{"ls-tree", "-z", "HEAD", "--"}, d.Paths...)...).literally()
	committed, _ := list.listing(inTree) // Where there is no HEAD, every file is new.
	return !slices.ContainsFunc(d.Paths, func(path string) bool { return !committed[path].IsFile() })
}

func (r *Repo) commitEdits(ctx context.Context, d Draft) error {
	args := slices.Concat(anyLineEnds, commitArgs, []string{"--include", "--"}, d.Paths)
	commit := r.committing(d.SkipHooks, args...).literally().glancing()
	return commit.reading([]byte(d.Message)).stream(ctx, nil)
}
