package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Merge is a commit to bring into HEAD.
type Merge struct {
	Commit, Message string
	// Squash makes one ordinary commit. Otherwise HEAD moves forward if it can.
	Squash bool
	// Marked commits a conflict as git leaves it in the work tree, markers and all.
	Marked bool
	// Settle is called before a merge is committed, and returns the versions that some files must have in it.
	Settle    func() (map[string]Blob, error)
	SkipHooks bool
}

// Merge brings a commit into HEAD, or changes nothing.
func (r *Repo) Merge(ctx context.Context, m Merge) error {
	if err := r.spareIgnored(m.Commit); err != nil {
		return err
	}
	unmark, err := r.markMerge(m.Commit)
	if err != nil {
		return err
	}
	defer unmark()
	how := []string{"--no-commit", "--ff"}
	if m.Squash {
		how = append(how, "--squash")
	}
	err = r.merging(m.SkipHooks, m.Commit, how...).stream(ctx, nil)
	if saidNo(err) {
		// A merge that git refused has changed nothing, and giving it up would discard what the user has staged.
		if unmerged, listing := r.Unmerged(); len(unmerged) == 0 {
			return errors.Join(err, listing)
		}
	} else if err != nil {
		return err
	} else if movedForward := !m.Squash && r.Operation() == ""; movedForward {
		return nil
	}
	if err := r.settle(m); err != nil {
		return errors.Join(err, r.abortMerge())
	}
	if err := r.commitStaged(ctx, Draft{Message: m.Message, SkipHooks: m.SkipHooks}, nil); err != nil {
		return errors.Join(err, r.abortMerge())
	}
	return nil
}

// merging prepares a merge that none of the user's settings turns into something else.
func (r *Repo) merging(skipHooks bool, commit string, how ...string) *command {
	args := []string{
		"merge", "--quiet", "--no-squash", "--no-autostash", "--no-overwrite-ignore", "--no-rerere-autoupdate",
	}
	return r.committing(skipHooks, append(append(args, how...), commit)...)
}

func (r *Repo) abortMerge() error {
	return r.git("reset", "--quiet", "--no-recurse-submodules", "--merge").run()
}

// spareIgnored fails for a merge that would overwrite an ignored file. git has an
// option for that, but heeds it only when it fast-forwards.
func (r *Repo) spareIgnored(commit string) error {
	// Without a common ancestor this fails, and the merge says why.
	added, _ := r.git("diff", "--name-only", "-z", "--no-renames", "--no-relative", "--diff-filter=A", "HEAD..."+commit,
		"--").records()
	added = slices.DeleteFunc(added, func(path string) bool {
		_, err := r.Lstat(path)
		return err != nil
	})
	ignored, err := r.IgnoredAmong(added)
	if err == nil && len(ignored) == 0 {
		return nil
	}
	return cmp.Or(err, fmt.Errorf("merging would overwrite ignored files of yours: move %s away, and try again",
		strings.Join(ignored, ", ")))
}

// settle gives files the versions that the merge has for them, and fails on any other conflict.
func (r *Repo) settle(m Merge) error {
	blobs, err := m.Settle()
	if err != nil {
		return err
	}
	unmerged, err := r.Unmerged()
	if err != nil {
		return err
	}
	left := slices.DeleteFunc(unmerged, func(path string) bool {
		_, settled := blobs[path]
		return settled
	})
	if len(left) > 0 && !m.Marked {
		return &Conflict{Paths: left}
	}
	return errors.Join(r.Checkout(blobs), r.StageBlobs(blobs), r.Stage(left))
}

// FastForward moves HEAD on to a commit. git refuses if that would touch uncommitted work.
func (r *Repo) FastForward(commit string) error {
	unmark, err := r.markMerge(commit)
	if err != nil {
		return err
	}
	defer unmark()
	return r.merging(false, commit, "--ff-only").run()
}
