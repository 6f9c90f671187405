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

// ownPrefix begins the paths of goal's own files, which no pre-commit hook is shown.
const ownPrefix = ".goal/"

// mostTries lets one formatter mend what another has mended.
const mostTries = 3

// vet runs the pre-commit hook on what is staged, less aside and goal's own files,
// and returns the versions that the hook has made. One that mends files and then
// refuses, as formatters do, is asked again.
func (r *Repo) vet(ctx context.Context, d Draft, aside map[string]Blob) (byHook map[string]Blob, err error) {
	status, err := r.Status()
	if err != nil {
		return nil, err
	}
	fenced := fence(status, d, aside)
	hasWork := slices.ContainsFunc(status.Entries, func(e Entry) bool { return e.Staged() && !fenced(e.Path) })
	err = r.withHooksView(status, aside, func(index string) error {
		drafted, err := r.writeTree(index)
		if err != nil {
			return err
		}
		for try, shown := 1, drafted; ; try++ {
			refused := r.runPreCommit(ctx, index)
			if refused == nil {
				break
			}
			if !errors.As(refused, new(*Refusal)) || !hasWork || try == mostTries {
				return refused
			}
			mended, err := r.stageMended(index, fenced)
			if err != nil || mended == shown {
				return errors.Join(refused, err)
			}
			shown = mended
		}
		passed, err := r.writeTree(index)
		if err != nil || passed == drafted {
			return err
		}
		changes, err := r.Changes(drafted, passed)
		byHook = After(slices.DeleteFunc(changes, func(c Change) bool { return fenced(c.Path) }))
		return err
	})
	return byHook, err
}

// fence returns a test for the paths that the hook may not bring into a commit
// or alter there, as one that ends in `git add -A` would.
func fence(status Status, d Draft, aside map[string]Blob) func(path string) bool {
	fenced := map[string]bool{}
	for _, entry := range status.Entries {
		fenced[strings.TrimSuffix(entry.Path, "/")] = entry.Unstaged
	}
	for _, path := range d.Paths {
		delete(fenced, path)
	}
	for _, path := range slices.AppendSeq(slices.Collect(maps.Keys(aside)), maps.Keys(d.Blobs)) {
		fenced[path] = true
	}
	return func(path string) bool { return fenced[path] || strings.HasPrefix(path, ownPrefix) }
}

// withHooksView lends an index in which aside is put back, and goal's own files seem unchanged.
func (r *Repo) withHooksView(status Status, aside map[string]Blob, use func(index string) error) error {
	versions := map[string]Blob{}
	maps.Copy(versions, aside)
	var hidden []string
	for _, entry := range status.Entries {
		if !strings.HasPrefix(entry.Path, ownPrefix) || entry.Untracked {
			continue
		}
		versions[entry.Path] = entry.Head
		if entry.Head != (Blob{}) {
			hidden = append(hidden, entry.Path)
		}
	}
	return r.withIndexCopy(versions, func(index string) error {
		if len(hidden) > 0 {
			// A hook that stashes unstaged changes would otherwise put their old versions on disk.
			hide := r.git("update-index", "--skip-worktree", "-z", "--stdin").on(index).reading(joinZ(hidden))
			if err := hide.run(); err != nil {
				return err
			}
		}
		return use(index)
	})
}

// stageMended stages the tracked files that the hook has written, and returns the index's tree.
func (r *Repo) stageMended(index string, fenced func(path string) bool) (string, error) {
	status, err := r.Status()
	if err != nil {
		return "", err
	}
	var mended []string
	for _, entry := range status.Entries {
		if entry.Unstaged && !entry.Untracked && !fenced(entry.Path) {
			mended = append(mended, entry.Path)
		}
	}
	if err := r.stage(index, mended); err != nil {
		return "", err
	}
	return r.writeTree(index)
}

// runPreCommit has git run that hook and commit nothing, by giving it an editor
// that fails. git writes the editor's file only once the hook has passed.
func (r *Repo) runPreCommit(ctx context.Context, index string, env ...string) error {
	message := filepath.Join(r.Dir, "COMMIT_EDITMSG")
	if err := os.Remove(message); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	commit := r.committing(false, "commit", "--quiet", "--allow-empty", "--edit", "--no-status", "--message=goal")
	err := commit.on(index).with("GIT_EDITOR=false").with(env...).stream(ctx, nil)
	if _, missing := os.Stat(message); missing == nil && saidNo(err) {
		return nil
	}
	return refusal(err)
}
