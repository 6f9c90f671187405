package workspace

import (
	"context"
	"maps"
	"slices"

	"goal/core/checkpoint"
	"goal/core/event"
	"goal/core/git"
	"goal/core/text"
)

// MendKilledMerge gives up a merge that a run was killed in, since no command may go by half of its files.
func (w *Workspace) MendKilledMerge(emit event.Sink) error {
	ref, err := w.Repo.MendKilledMerge()
	if ref != "" {
		emit.Warn("Gave up a merge that a run was killed in. `%s` brings its files back.", git.RestoreCommand(ref))
	}
	return err
}

// FinishPull completes a merge or a rebase that has stopped at nothing but goal's own files, and
// gives up a merge that a run was killed in. Only the owner of the work tree may call it.
func (w *Workspace) FinishPull(ctx context.Context, emit event.Sink) error {
	if err := w.MendKilledMerge(emit); err != nil {
		return err
	}
	for continued := false; ; continued = true {
		operation := w.Repo.Operation()
		if operation != "merge" && operation != "rebase" {
			return nil
		}
		conflicts, err := w.Repo.Unmerged()
		inCode := slices.ContainsFunc(conflicts, func(file string) bool { return ownerOf(file) == "" })
		if inCode && continued {
			return &checkpoint.BusyError{Operation: operation}
		}
		if err != nil || len(conflicts) == 0 || inCode {
			return err
		}
		rule := w.Settler("MERGE_HEAD", emit)
		if operation == "rebase" {
			sides := Sides{Local: "REBASE_HEAD", Remote: "HEAD", Bases: []string{"REBASE_HEAD^"}}
			rule = func() (map[string]git.Blob, error) { return w.Settle(sides, emit) }
		}
		if err := w.Store.Locked(func() error { return w.Repo.Continue(context.WithoutCancel(ctx), rule) }); err != nil {
			return err
		}
		emit.Notice("Settled %s, and went on with the %s.", text.List(conflicts), operation)
	}
}

// TakeInPulled believes what pulls have brought, before a runner died in flight or since. The flight,
// whose baseline may be nil, is still on record, but those files are the remote's and no agent's.
func (w *Workspace) TakeInPulled(baseline *checkpoint.Baseline) error {
	var start string
	if baseline != nil {
		start = baseline.Head.Commit
	}
	return w.believePulled(start)
}

func (w *Workspace) believePulled(start string) error {
	pulled, err := w.pulledSince(start)
	if err != nil {
		return err
	}
	untouched, err := w.untouchedProgress(start)
	if err != nil {
		return err
	}
	return w.Update(func(tx *Tx) error {
		tx.InTurn = false
		for _, file := range pulled {
			if tx.ledger.Files[file].Held && tx.Problem(file) == nil {
				if err := tx.Accept(file); err != nil {
					return err
				}
			}
		}
		for _, file := range slices.Concat(pulled, untouched) {
			if name := ownerOf(file); name != "" {
				_ = tx.Remember(name) // A file that cannot be read is reported by its next use.
			}
		}
		return nil
	})
}

// untouchedProgress lists the progress files that are here as a commit has them.
func (w *Workspace) untouchedProgress(commit string) ([]string, error) {
	if w.Repo.Resolve(commit) == "" {
		return nil, nil
	}
	then, err := w.Repo.FilesUnder(commit, ProgressDir)
	if err != nil {
		return nil, err
	}
	files := slices.Collect(maps.Keys(then))
	now, err := w.Repo.Hash(files)
	return slices.DeleteFunc(files, func(file string) bool { return now[file] != then[file] }), err
}

// pulledSince lists goal's files that the remote's branch has changed since a commit, and that are here as it has them.
func (w *Workspace) pulledSince(start string) (files []string, err error) {
	head, err := w.Repo.Head()
	if err != nil || head.Commit == start {
		return nil, err
	}
	upstream := w.Repo.Resolve("refs/remotes/" + w.Repo.RemoteFor(head.Branch) + "/" + head.Branch)
	if upstream == "" {
		return nil, nil
	}
	shared, err := w.Repo.MergeBases(upstream)
	if err != nil || len(shared) == 0 {
		return nil, err
	}
	if known, err := w.Repo.Descends(start, shared[0]); known || err != nil {
		return nil, err
	}
	changes, err := w.Repo.Changes(start, head.Commit)
	for _, change := range changes {
		if checkpoint.IsOwn(change.Path) && !w.IsUncommitted(change.Path) {
			files = append(files, change.Path)
		}
	}
	return files, err
}
