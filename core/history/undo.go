package history

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"goal/core/checkpoint"
	"goal/core/event"
	"goal/core/git"
	"goal/core/rules"
	"goal/core/text"
	"goal/core/workspace"
)

// Undo takes back a turn with a new commit, or the last one that changed files
// and still stands for zero. The caller must own the work tree.
func (h History) Undo(ctx context.Context, number int, emit event.Sink) (undone Step, err error) {
	if operation := h.Workspace.Repo.Operation(); operation != "" {
		return undone, &checkpoint.BusyError{Operation: operation}
	}
	undone, changes, err := h.toUndo(number)
	if err != nil {
		return undone, err
	}
	before, after := git.Before(changes), git.After(changes)
	users, err := checkpoint.Underlay(h.Workspace.Repo, changes)
	if err != nil {
		return undone, err
	}
	for path := range users.Before {
		delete(before, path)
	}
	if obstacles, err := h.inTheWay(before); err != nil {
		return undone, err
	} else if len(obstacles) > 0 {
		return undone, rules.Stopf(rules.NeedsPerson,
			"nothing was undone: undoing turn %d would overwrite your uncommitted work in %s. Commit, stash or move it first",
			undone.Turn, text.List(obstacles))
	}
	v, err := h.Workspace.Look()
	if err != nil {
		return undone, err
	}
	request := checkpoint.Request{Blobs: after, SkipHooks: v.SkipsHooks(undone.Name), Message: checkpoint.Message{
		Subject: checkpoint.OwnSubject(fmt.Sprintf("undo turn %d of %s", undone.Turn, undone.Name)),
		Body:    "Takes back: " + undone.Subject,
		Name:    undone.Name,
		ID:      undone.ID,
		Step:    rules.StepUndo,
		Undoes:  undone.Turn,
	}}
	repo, onDisk := h.Workspace.Repo, maps.Clone(after)
	maps.Copy(onDisk, users.After)
	if err = repo.Checkout(onDisk); err == nil {
		_, err = checkpoint.Commit(ctx, repo, request)
	}
	if err != nil {
		return undone, errors.Join(
			err, repo.Checkout(before), repo.Checkout(users.Before), repo.StageBlobs(users.StagedBefore))
	}
	return undone, errors.Join(repo.StageBlobs(users.StagedAfter), h.giveBack(undone, before, after, emit),
		h.tellAgent(undone, slices.Sorted(maps.Keys(after))))
}

// giveBack makes uncommitted again the user's work that a turn's lines overlapped, in the
// files that were clean. For the others, or in another clone, it says where the work is.
func (h History) giveBack(undone Step, clean, replaced map[string]git.Blob, emit event.Sink) error {
	if undone.Saved == "" {
		return nil
	}
	snapshot := h.Workspace.Repo.Resolve(undone.Saved)
	if snapshot == "" {
		emit.Warn("The turn had also taken uncommitted work, which is now only in %.7s.", undone.Commit)
		return nil
	}
	saved, err := h.Workspace.Repo.Changes("", snapshot)
	since, sinceErr := h.Workspace.Repo.Changes(undone.Commit, "HEAD~")
	if err := errors.Join(err, sinceErr); err != nil {
		return err
	}
	work, moved := git.After(saved), git.After(since)
	for _, path := range slices.Sorted(maps.Keys(work)) {
		_, taken := replaced[path]
		_, changed := moved[path]
		_, wasClean := clean[path]
		if !taken {
			delete(work, path)
		} else if changed || !wasClean {
			emit.Warn("The turn had also taken your uncommitted work in %s. Your version is in %s.", path, undone.Saved)
			delete(work, path)
		}
	}
	if len(work) > 0 {
		emit.Notice("Your own work in %s is uncommitted again.", text.List(slices.Sorted(maps.Keys(work))))
	}
	return h.Workspace.Repo.Checkout(work)
}

// inTheWay lists what git does not have, and would be lost if these files of HEAD were replaced.
func (h History) inTheWay(files map[string]git.Blob) ([]string, error) {
	status, err := h.Workspace.Repo.Status()
	var obstacles []string
	for _, entry := range status.Entries {
		if _, replaced := files[entry.Path]; replaced {
			obstacles = append(obstacles, entry.Path)
		}
	}
	// Ignored files count too, and so does a file where a directory is needed.
	note := func(path string) {
		if info, err := h.Workspace.Repo.Lstat(path); err == nil && !info.IsDir() && files[path] == (git.Blob{}) {
			obstacles = append(obstacles, path)
		}
	}
	for path, blob := range files {
		if blob != (git.Blob{}) {
			continue
		}
		for dir := range git.Parents(path + "/") {
			note(dir)
		}
		if info, missing := h.Workspace.Repo.Lstat(path); missing == nil && info.IsDir() {
			walking := fs.WalkDir(os.DirFS(h.Workspace.Repo.Root), path, func(inside string, _ fs.DirEntry, err error) error {
				note(inside)
				return err
			})
			err = errors.Join(err, walking)
		}
	}
	slices.Sort(obstacles)
	return slices.Compact(obstacles), err
}

func (h History) toUndo(number int) (Step, []git.Change, error) {
	if _, err := h.Turn(number); err != nil {
		return Step{}, nil, err
	}
	undone := func(turn int) bool {
		return slices.ContainsFunc(h.Steps, func(s Step) bool { return s.Undoes == turn })
	}
	if number != 0 && undone(number) {
		return Step{}, nil, rules.Stopf(rules.Invalid, "turn %d has been undone already", number)
	}
	for _, step := range h.Steps {
		wanted := step.Turn > 0 && (number == 0 || step.Turn == number)
		if !wanted || undone(step.Turn) {
			continue
		}
		span, err := h.Span(step)
		if err != nil {
			return step, nil, err
		}
		changes, err := h.Workspace.Repo.Reverted(span)
		if conflict, is := errors.AsType[*git.Conflict](err); is {
			err = rules.Stopf(rules.NeedsPerson,
				"nothing was undone: it conflicts with later commits in %s. Undo the later turns first, or run `git revert %.7s`",
				text.List(conflict.Paths), step.Commit)
		}
		if err != nil || len(changes) > 0 {
			return step, changes, err
		}
	}
	return Step{}, nil, rules.Stopf(rules.Invalid, "there is nothing to undo: no change of a turn is left to take back")
}

func (h History) tellAgent(undone Step, paths []string) error {
	e := rules.Undone{Turn: undone.Turn, Subject: undone.Subject, Paths: paths}
	return h.Workspace.Update(func(tx *workspace.Tx) error {
		if l, _ := tx.Loop(undone.Name); l != nil { // A broken one has no next tick.
			return tx.Do(&l.State, nil, e)
		}
		g, err := tx.Goal(undone.Name)
		if g == nil || g.Progress.ID != undone.ID {
			return err
		}
		return tx.Do(&g.State, nil, e)
	})
}
