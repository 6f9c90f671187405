package git

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// Draft is a commit to make on HEAD.
type Draft struct {
	Message string
	// Fallback is tried once if the commit-msg hook may have refused Message.
	Fallback string
	// Paths are read from the work tree, and Blobs are taken as they are.
	Paths []string
	Blobs map[string]Blob
	// Staged is what the index has staged. It stays staged and out of the
	// commit, apart from the paths above.
	Staged    []Change
	SkipHooks bool
}

// Refusal is a commit that a hook turned down.
type Refusal struct{ Output string }

func (e *Refusal) Error() string { return "a git hook refused the commit: " + e.Output }

// Commit makes the commit, even an empty one. If it fails, the draft's paths
// are left unstaged, so that the user's next commit does not take them.
func (r *Repo) Commit(ctx context.Context, d Draft) error {
	taken := slices.AppendSeq(slices.Clone(d.Paths), maps.Keys(d.Blobs))
	aside := map[string]Blob{}
	for _, change := range d.Staged {
		aside[change.Path] = change.Old
	}
	for _, path := range taken {
		delete(aside, path)
	}
	if err := r.Stage(d.Paths); err != nil {
		return err
	}
	err := r.StageBlobs(d.Blobs)
	if err == nil && len(aside) == 0 {
		if err = r.commitIndex(ctx, "", d); err == nil {
			return nil
		}
	} else if err == nil {
		err = r.commitWithout(ctx, aside, d)
	}
	// After a commit from another index, this picks up what hooks changed there.
	if unstaging := r.Unstage(taken); err == nil {
		return unstaging
	}
	return err
}

// commitWithout commits a copy of the index in which some paths are put back.
func (r *Repo) commitWithout(ctx context.Context, aside map[string]Blob, d Draft) error {
	return r.withScratchIndex(func(index string) error {
		source := filepath.Join(r.Dir, "index")
		info, err := os.Stat(source)
		if err != nil {
			return err
		}
		data, err := os.ReadFile(source)
		if err != nil {
			return err
		}
		// git compares files with the index's own time to notice racy changes.
		if err := errors.Join(os.WriteFile(index, data, 0o600), os.Chtimes(index, info.ModTime(), info.ModTime())); err != nil {
			return err
		}
		if err := r.stageBlobs(index, aside); err != nil {
			return err
		}
		return r.commitIndex(ctx, index, d)
	})
}

func (r *Repo) commitIndex(ctx context.Context, index string, d Draft) error {
	commit := func(message string) error {
		return r.committing(d.SkipHooks, "commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "--file=-").
			on(index).reading([]byte(message)).stream(ctx, nil)
	}
	err := commit(d.Message)
	if exitedWith(err, 1) && d.Fallback != "" && r.hasHook("commit-msg") {
		err = commit(d.Fallback)
	}
	var failure *Error
	if errors.As(err, &failure) && failure.ExitCode == 1 && !d.SkipHooks && r.hasHook("pre-commit", "prepare-commit-msg", "commit-msg") {
		return &Refusal{Output: failure.Output}
	}
	return err
}

// committing prepares a command that makes commits in the user's name.
func (r *Repo) committing(skipHooks bool, args ...string) *command {
	// Maintenance would carry on in the background and outlive the run.
	options := []string{"-c", "maintenance.auto=false", "-c", "gc.auto=0"}
	if skipHooks {
		options = append(options, "-c", "core.hooksPath="+os.DevNull)
	}
	return r.git(append(options, args...)...).with(r.identity()...)
}

func (r *Repo) hasHook(names ...string) bool {
	dir, err := r.git("rev-parse", "--path-format=absolute", "--git-path", "hooks").text()
	return err == nil && slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	})
}

// Squash replaces the commits after base, up to tip, which is HEAD, with one.
// Only the draft's messages and SkipHooks are used.
func (r *Repo) Squash(ctx context.Context, base, tip string, d Draft) error {
	staged, err := r.Staged()
	if err != nil {
		return err
	}
	aside := map[string]Blob{}
	for _, change := range staged {
		aside[change.Path] = change.Old
	}
	if err := r.MoveHead(tip, base, "goal: squash"); err != nil {
		return err
	}
	if err := r.commitWithout(ctx, aside, d); err != nil {
		return errors.Join(err, r.MoveHead(base, tip, "goal: squash refused"))
	}
	return nil
}

// MoveHead points HEAD, or its branch, at another commit if it is still at from.
// It changes neither the index nor the work tree.
func (r *Repo) MoveHead(from, to, reason string) error {
	if to == "" {
		return r.git("update-ref", "-m", reason, "-d", "HEAD", from).run()
	}
	return r.git("update-ref", "-m", reason, "HEAD", to, from).with(r.identity()...).run()
}
