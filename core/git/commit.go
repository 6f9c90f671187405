package git

import (
	"context"
	"errors"
	"maps"
	"slices"
)

// Draft is a commit to make on HEAD.
type Draft struct {
	Message string
	// Fallback is tried if the commit-msg hook refuses Message. After that both
	// are tried in the styles that the hook has accepted before.
	Fallback string
	// Paths are read from the work tree, and Blobs are taken as they are.
	Paths []string
	Blobs map[string]Blob
	// Staged is what the index has staged. It stays staged and out of the
	// commit, apart from the paths above.
	Staged    []Change
	SkipHooks bool
	// Glanced is set if the monitor knows of the change to each of Paths.
	Glanced bool
}

var commitArgs = []string{"commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "--file=-"}

// Refusal is a commit that a hook turned down.
type Refusal struct{ Output string }

func (e *Refusal) Error() string { return "a git hook refused the commit: " + e.Output }

// Commit makes the commit, even an empty one. If it fails, the index is left as
// it was, so that the user's next commit does not take the draft's paths.
func (r *Repo) Commit(ctx context.Context, d Draft) error {
	if r.onlyEdits(d) {
		return r.commitEdits(ctx, d)
	}
	taken := slices.AppendSeq(slices.Clone(d.Paths), maps.Keys(d.Blobs))
	aside, earlier := Before(d.Staged), After(d.Staged)
	for _, path := range taken {
		delete(aside, path)
	}
	if err := r.Stage(d.Paths); err != nil {
		return err
	}
	err := r.StageBlobs(d.Blobs)
	if err == nil {
		err = r.commitStaged(ctx, d, aside)
	}
	if err != nil {
		return errors.Join(err, r.Unstage(taken), r.StageBlobs(earlier))
	}
	return nil
}

// commitStaged commits the index, with the paths of aside put back. What the
// pre-commit hook adds is staged only once the commit has been made.
func (r *Repo) commitStaged(ctx context.Context, d Draft, aside map[string]Blob) error {
	vetted := !d.SkipHooks && r.hooks().has(preCommit)
	if len(aside) == 0 && !vetted {
		return r.commitIndex(ctx, "", d, vetted)
	}
	return r.withIndexCopy(aside, func(index string) (err error) {
		var byHook map[string]Blob
		if vetted {
			if byHook, err = r.vet(ctx, d, aside); err != nil {
				return err
			}
		}
		if err := r.stageBlobs(index, byHook); err != nil {
			return err
		}
		if err := r.commitIndex(ctx, index, d, vetted); err != nil {
			return err
		}
		return r.StageBlobs(byHook)
	})
}

// commitIndex commits under the first message that the commit-msg hook accepts.
// An index that is vetted has passed the pre-commit hook already.
func (r *Repo) commitIndex(ctx context.Context, index string, d Draft, vetted bool) error {
	commit := func(message string) error {
		c := r.committing(d.SkipHooks, commitArgs...)
		if vetted {
			c = r.hooks().withoutPreCommit(c)
		}
		// git scans the work tree first, though the commit holds only what the index has.
		return c.glancing().on(index).reading([]byte(message)).stream(ctx, nil)
	}
	first := commit(d.Message)
	if !saidNo(first) || d.SkipHooks {
		return first
	}
	// The turn itself may have installed the hooks, somewhere else.
	hooks := r.findHooks(r.HooksDir())
	if hooks.has(commitMsg) {
		for _, message := range r.rewordings(d) {
			if err := commit(message); !saidNo(err) {
				return err
			}
		}
	}
	if hooks.has(preCommit, prepareCommitMsg, commitMsg) {
		return refusal(first)
	}
	return first
}

// committing prepares a command that makes commits in the user's name.
func (r *Repo) committing(skipHooks bool, args ...string) *command {
	// Maintenance would carry on in the background and outlive the run.
	options := []string{"-c", "maintenance.auto=false", "-c", "gc.auto=0", "-c", "i18n.commitEncoding=UTF-8"}
	if skipHooks {
		options = append(options, r.hooks().skipping()...)
	} else if r.borrowedHooks != "" {
		options = append(options, "-c", "core.hooksPath="+r.borrowedHooks)
	}
	return r.git(append(options, args...)...).with(r.identity()...)
}

// Squash replaces the commits after base, up to tip, which is HEAD, with one.
// Only the draft's messages and SkipHooks are used.
func (r *Repo) Squash(ctx context.Context, base, tip string, d Draft) error {
	staged, err := r.Staged()
	if err != nil {
		return err
	}
	if err := r.MoveHead(tip, base, "goal: squash"); err != nil {
		return err
	}
	if err := r.commitStaged(ctx, d, Before(staged)); err != nil {
		return errors.Join(err, r.MoveHead(base, tip, "goal: squash refused"))
	}
	return nil
}
