package git

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// mergeMark names the commit whose files are being brought into the work tree, and then the one that
// HEAD was at. After a kill it is left, with nobody holding its lock.
func (r *Repo) mergeMark() string { return filepath.Join(r.Dir, "goal", "merging") }

func (r *Repo) mergeLock() *flock.Flock { return flock.New(r.mergeMark() + ".lock") }

// markMerge notes that a merge, or a move to a commit, has begun, until unmark is called.
func (r *Repo) markMerge(commit string) (unmark func(), err error) {
	if err := os.MkdirAll(filepath.Dir(r.mergeMark()), 0o700); err != nil {
		return nil, err
	}
	lock := r.mergeLock()
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	head, err := r.Head()
	if err == nil {
		err = os.WriteFile(r.mergeMark(), []byte(commit+" "+head.Commit), 0o600)
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return func() {
		_ = os.Remove(r.mergeMark()) // One that stays matches no later merge.
		_ = lock.Close()
	}, nil
}

// MendKilledMerge gives up a merge or a move that a run was killed in the middle of, if there is one.
// Someone may have worked on its files since, so it returns a ref that holds what it has put back.
func (r *Repo) MendKilledMerge() (ref string, err error) {
	mark, err := os.Lstat(r.mergeMark())
	if err != nil {
		return "", nil // No merge was begun.
	}
	lock := r.mergeLock()
	defer lock.Close()
	if killed, err := lock.TryLock(); !killed {
		return "", err
	}
	merging, _ := os.ReadFile(r.mergeMark()) // One that has just ended matches nothing below.
	commit, began, _ := strings.Cut(string(merging), " ")
	if commit != "" {
		r.dropMergesLock(mark.ModTime())
	}
	switch operation := r.Operation(); {
	case commit == "":
	case operation == "merge" && r.isOwnMerge(commit), operation == "" && r.conflictsWith(commit):
		if ref, err = r.rescueMerge(); err == nil {
			err = r.abortMerge()
		}
		if err != nil {
			return "", fmt.Errorf("a run was killed while it merged; keep what you need, then run `git merge --abort`: %w", err)
		}
	case operation == "" && r.Resolve("HEAD") == began && r.Resolve(commit) != "":
		if err := r.takeBackCheckout(began, commit); err != nil {
			return "", fmt.Errorf("put back the files of a merge that was cut short: %w", err)
		}
	}
	return ref, os.RemoveAll(r.mergeMark())
}

// isOwnMerge tells the merge under way from a person's own of the same commit, which names a branch.
func (r *Repo) isOwnMerge(commit string) bool {
	message, err := os.ReadFile(filepath.Join(r.Dir, "MERGE_MSG"))
	unwritten := err != nil || len(message) == 0
	return r.Resolve("MERGE_HEAD") == commit && (unwritten || bytes.Contains(message, []byte(commit)))
}

// rescueMerge saves the files that giving up a merge would put back.
func (r *Repo) rescueMerge() (ref string, err error) {
	paths, err := r.git("diff", "--cached", "--name-only", "--no-renames", "-z").records()
	if err != nil || len(paths) == 0 {
		return "", err
	}
	ref, _, err = r.Save(Snapshot{Kind: "rescued", Paths: paths})
	return ref, err
}

// conflictsWith reports whether the index has a conflict with a commit. git writes that before it notes the merge.
func (r *Repo) conflictsWith(commit string) bool {
	unmerged, _ := r.Unmerged() // An index that cannot be read fails whatever comes next.
	if len(unmerged) == 0 {
		return false
	}
	theirs := r.content(":3:" + unmerged[0])
	return bytes.Equal(r.FileAt(commit, unmerged[0]), theirs)
}

// takeBackCheckout puts back the files that git had removed, begun or written on its way from one
// commit to another. It writes them before it moves HEAD, so they would pass for someone's edits.
func (r *Repo) takeBackCheckout(from, to string) error {
	changes, err := r.Changes(from, to)
	if err != nil {
		return err
	}
	var written []string
	back := map[string]Blob{}
	for _, change := range changes {
		switch info, err := r.Lstat(change.Path); {
		case change.Old.Mode == ModeSubmodule, change.New.Mode == ModeSubmodule:
		case errors.Is(err, fs.ErrNotExist):
			back[change.Path] = change.Old
		case err != nil, info.IsDir():
		case info.Size() == 0:
			back[change.Path] = change.Old
		default:
			written = append(written, change.Path)
		}
	}
	now, err := r.Hash(written)
	if err != nil {
		return err
	}
	for _, change := range changes {
		if version, there := now[change.Path]; there && version == change.New {
			back[change.Path] = change.Old
		}
	}
	// What a sparse checkout leaves out is missing too, but has not changed.
	status, err := r.Status()
	if err != nil {
		return err
	}
	changed := map[string]Blob{}
	for _, entry := range status.Entries {
		if version, found := back[entry.Path]; found {
			changed[entry.Path] = version
		}
	}
	return errors.Join(r.Checkout(changed), r.StageBlobs(changed))
}
