package work

import (
	"fmt"
	"maps"
	"slices"

	"goal/core/checkpoint"
	"goal/core/event"
	"goal/core/text"
	"goal/core/workspace"
	"goal/plugins"
)

// uncommitted stamps each file that differs from HEAD, in the one mode in which an
// agent may be able to write though nothing is committed.
func (k *tick) uncommitted() (workspace.Listing, error) {
	files := workspace.Listing{}
	if k.mode != plugins.ModeDefault {
		return files, nil
	}
	repo := k.loops.Pipeline.Workspace.Repo
	status, err := repo.Status()
	for _, entry := range status.Entries {
		if checkpoint.IsOwn(entry.Path) {
			continue
		}
		files[entry.Path] = "gone"
		if info, err := repo.Lstat(entry.Path); err == nil {
			files[entry.Path] = fmt.Sprint(info.Mode(), info.Size(), info.ModTime().UnixNano())
		}
	}
	return files, err
}

// nameUncommitted tells of the files that changed during a tick which commits none.
func (k *tick) nameUncommitted(tx *workspace.Tx) error {
	now, err := k.uncommitted()
	if err != nil {
		return err
	}
	maps.DeleteFunc(now, func(file, stamp string) bool { return k.dirty[file] == stamp })
	if len(now) == 0 {
		return nil
	}
	notice := fmt.Sprintf("Changed during the tick, perhaps by the agent, and not committed: %s. "+
		"With --mode edit a tick's work is committed, and with --mode plan the agent cannot write.",
		text.List(slices.Sorted(maps.Keys(now))))
	if len(k.loop.Loop.On) > 0 {
		notice += " This sets off no tick, but the next is told of it."
	}
	return tx.Tell(k.loop, k.loops.Pipeline.Emit, event.Warning, notice)
}
