package git

import (
	"cmp"
	"context"
	"errors"
	"strings"
)

// Conflict is a merge or a revert that could not be made. Nothing was changed.
type Conflict struct{ Paths []string }

func (e *Conflict) Error() string { return "conflict in " + strings.Join(e.Paths, ", ") }

// Merge is a commit to bring into HEAD.
type Merge struct {
	Commit, Message string
	// Squash makes one ordinary commit. Otherwise HEAD moves forward if it can.
	Squash bool
	// Theirs lists paths whose conflicts the incoming commit wins.
	Theirs    []string
	SkipHooks bool
}

// Merge brings a commit into HEAD, or changes nothing.
func (r *Repo) Merge(ctx context.Context, m Merge) error {
	args := []string{"merge", "--quiet", "--no-commit", "--no-autostash", "--ff"}
	if m.Squash {
		args = append(args, "--squash")
	}
	err := r.committing(m.SkipHooks, append(args, m.Commit)...).stream(ctx, nil)
	if saidNo(err) {
		if err = r.settle(m, err); err != nil {
			return errors.Join(err, r.git("reset", "--quiet", "--merge").run())
		}
	}
	if err != nil || !m.Squash && r.Operation() == "" {
		return err
	}
	if err := r.commitIndex(ctx, "", Draft{Message: m.Message, SkipHooks: m.SkipHooks}); err != nil {
		return errors.Join(err, r.git("reset", "--quiet", "--merge").run())
	}
	return nil
}

// settle resolves the conflicts that the incoming commit wins, and fails on any other.
func (r *Repo) settle(m Merge, failure error) error {
	unmerged, err := r.git("diff", "--name-only", "--diff-filter=U", "-z").records()
	if err != nil || len(unmerged) == 0 {
		return errors.Join(failure, err)
	}
	incoming, err := r.Changes("", m.Commit)
	if err != nil {
		return err
	}
	blobs := map[string]Blob{}
	for _, path := range m.Theirs {
		blobs[path] = Blob{}
	}
	for _, path := range unmerged {
		if _, wins := blobs[path]; !wins {
			return &Conflict{Paths: unmerged}
		}
	}
	for _, change := range incoming {
		if _, wins := blobs[change.Path]; wins {
			blobs[change.Path] = change.New
		}
	}
	return errors.Join(r.Checkout(blobs), r.StageBlobs(blobs))
}

// FastForward moves HEAD on to a commit. git refuses if that would touch uncommitted work.
func (r *Repo) FastForward(commit string) error {
	return r.committing(false, "merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", commit).run()
}

// Reverted works out, without changing anything, which files of HEAD change when
// a range is undone.
func (r *Repo) Reverted(span Range) (changes []Change, err error) {
	parent, err := r.orEmptyTree(span.From)
	if err != nil {
		return nil, err
	}
	patch, err := r.git("diff-tree", "--patch", "--binary", "--full-index", span.To, parent, "--", ".", ":(exclude)"+span.Except).output(context.Background())
	if err != nil || patch == "" {
		return nil, err
	}
	err = r.withScratchIndex(func(index string) error {
		if err := r.git("read-tree", "HEAD").on(index).run(); err != nil {
			return err
		}
		if err := r.git("apply", "--cached", "--3way", "--whitespace=nowarn").on(index).reading([]byte(patch)).run(); saidNo(err) {
			return r.revertConflict(span, index)
		} else if err != nil {
			return err
		}
		tree, err := r.git("write-tree").on(index).text()
		if err == nil {
			changes, err = r.Changes("HEAD", tree)
		}
		return err
	})
	return changes, err
}

// revertConflict names the files that kept a range from being undone in an index.
func (r *Repo) revertConflict(span Range, index string) error {
	paths, err := r.git("diff", "--cached", "--name-only", "--diff-filter=U", "-z").on(index).records()
	if err != nil || len(paths) > 0 {
		return cmp.Or[error](err, &Conflict{Paths: paths})
	}
	// git apply leaves no trace of a conflict over adding or removing a file.
	made, err := r.Changes(span.From, span.To)
	since, sinceErr := r.Changes(span.To, "HEAD")
	later := After(since)
	for _, change := range made {
		if _, changed := later[change.Path]; changed && !strings.HasPrefix(change.Path, span.Except+"/") {
			paths = append(paths, change.Path)
		}
	}
	return cmp.Or[error](err, sinceErr, &Conflict{Paths: paths})
}

// AddWorktree checks out a branch in dir, making it from HEAD if it is new.
func (r *Repo) AddWorktree(dir, branch string) error {
	// --force takes over the entry of a work tree that was deleted by hand.
	args := []string{"worktree", "add", "--quiet", "--force", dir, branch}
	if r.Resolve("refs/heads/"+branch) == "" {
		args = []string{"worktree", "add", "--quiet", "--force", "--no-track", "-b", branch, dir, "HEAD"}
	}
	return r.git(args...).with(r.identity()...).run()
}

// RemoveWorktree removes a work tree and its branch. git refuses if it holds uncommitted work.
func (r *Repo) RemoveWorktree(dir, branch string) error {
	if err := r.git("worktree", "remove", dir).run(); err != nil {
		return err
	}
	return r.git("branch", "--quiet", "-D", branch).run()
}

// Switch moves the work tree to a branch, or to a commit with HEAD detached.
func (r *Repo) Switch(to Head) error {
	if to.Branch != "" {
		return r.git("switch", "--quiet", "--discard-changes", to.Branch).with(r.identity()...).run()
	}
	return r.git("switch", "--quiet", "--detach", to.Commit).with(r.identity()...).run()
}
