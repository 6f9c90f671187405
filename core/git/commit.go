package git

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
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

// Commit makes the commit, even an empty one. If it fails, the index is left as
// it was, so that the user's next commit does not take the draft's paths.
func (r *Repo) Commit(ctx context.Context, d Draft) error {
	fence, err := r.fence(d)
	if err != nil {
		return err
	}
	taken := slices.AppendSeq(slices.Clone(d.Paths), maps.Keys(d.Blobs))
	aside, earlier := Before(d.Staged), After(d.Staged)
	for _, path := range taken {
		delete(aside, path)
	}
	if err := r.Stage(d.Paths); err != nil {
		return err
	}
	if err = r.StageBlobs(d.Blobs); err == nil {
		if len(aside) == 0 && fence == nil {
			err = r.commitIndex(ctx, "", d)
		} else {
			err = r.commitApart(ctx, d, aside, fence)
		}
	}
	if err != nil {
		return errors.Join(err, r.Unstage(taken), r.StageBlobs(earlier))
	}
	return nil
}

// fence returns the paths that the pre-commit hook may not bring into a commit
// or alter there, as one that ends in `git add -A` would. It is nil with no such hook.
func (r *Repo) fence(d Draft) (map[string]bool, error) {
	if d.SkipHooks || !r.hooks().has("pre-commit") {
		return nil, nil
	}
	status, err := r.Status()
	fence := map[string]bool{}
	for _, entry := range status.Entries {
		fence[strings.TrimSuffix(entry.Path, "/")] = true
	}
	for _, path := range d.Paths {
		delete(fence, path)
	}
	for path := range d.Blobs {
		fence[path] = true
	}
	return fence, err
}

// commitApart commits a copy of the index in which the paths of aside are put
// back, and then stages what the hooks added to it.
func (r *Repo) commitApart(ctx context.Context, d Draft, aside map[string]Blob, fence map[string]bool) error {
	return r.withScratchIndex(func(index string) error {
		if err := r.copyIndex(index); err != nil {
			return err
		}
		if err := r.stageBlobs(index, aside); err != nil {
			return err
		}
		if fence == nil {
			return r.commitIndex(ctx, index, d)
		}
		drafted, err := r.git("write-tree").on(index).text()
		if err != nil {
			return err
		}
		if err := r.commitIndex(ctx, index, d); err != nil {
			return err
		}
		byHooks, err := r.Changes(drafted, "HEAD")
		if err != nil {
			return err
		}
		kept, swept := After(byHooks), Before(byHooks)
		maps.DeleteFunc(kept, func(path string, _ Blob) bool { return fence[path] })
		maps.DeleteFunc(swept, func(path string, _ Blob) bool { return !fence[path] })
		return errors.Join(r.amend(index, swept), r.StageBlobs(kept))
	})
}

// amend gives some paths of the last commit other versions. Its hooks have run already.
func (r *Repo) amend(index string, blobs map[string]Blob) error {
	if len(blobs) == 0 {
		return nil
	}
	if err := r.stageBlobs(index, blobs); err != nil {
		return err
	}
	return r.committing(true, "commit", "--quiet", "--amend", "--no-edit", "--allow-empty", "--cleanup=verbatim").on(index).run()
}

func (r *Repo) copyIndex(to string) error {
	source := filepath.Join(r.Dir, "index")
	info, err := os.Stat(source)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	data, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	// git compares files with the index's own time to notice racy changes.
	return errors.Join(os.WriteFile(to, data, 0o600), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

func (r *Repo) commitIndex(ctx context.Context, index string, d Draft) error {
	commit := func(message string) error {
		return r.committing(d.SkipHooks, "commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "--file=-").
			on(index).reading([]byte(message)).stream(ctx, nil)
	}
	err := commit(d.Message)
	if !saidNo(err) || d.SkipHooks {
		return err
	}
	// The turn itself may have installed the hooks, somewhere else.
	dir, _ := r.git("rev-parse", "--path-format=absolute", "--git-path", "hooks").text() // The commit's error is the news.
	hooks := r.findHooks(dir)
	if d.Fallback != "" && hooks.has("commit-msg") {
		err = commit(d.Fallback)
	}
	var failure *Error
	if errors.As(err, &failure) && failure.ExitCode == 1 && hooks.has("pre-commit", "prepare-commit-msg", "commit-msg") {
		return &Refusal{Output: failure.Output}
	}
	return err
}

// committing prepares a command that makes commits in the user's name.
func (r *Repo) committing(skipHooks bool, args ...string) *command {
	// Maintenance would carry on in the background and outlive the run.
	options := []string{"-c", "maintenance.auto=false", "-c", "gc.auto=0", "-c", "i18n.commitEncoding=UTF-8"}
	if skipHooks {
		options = append(options, r.hooks().skipping()...)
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
	fence, err := r.fence(d)
	if err != nil {
		return err
	}
	if err := r.MoveHead(tip, base, "goal: squash"); err != nil {
		return err
	}
	if err := r.commitApart(ctx, d, Before(staged), fence); err != nil {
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
