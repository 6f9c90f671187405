package worktree

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"goal/core/checkpoint"
	"goal/core/event"
	"goal/core/progress"
	"goal/core/text"
	"goal/core/workspace"
)

// leftoversKept is how many removed work trees have their ignored files kept.
const leftoversKept = 3

// leftovers is hidden from git with the work trees, and is no goal's name.
const leftovers = workspace.WorktreeDir + "/.ignored"

// Remove removes a work tree and its branch, unless it holds uncommitted work. git
// would delete its ignored files, which may be all that there is of a result.
func Remove(ws, linked *workspace.Workspace, name string, emit event.Sink) error {
	status, err := linked.Repo.StatusWithIgnored()
	if err != nil {
		return err
	}
	ignored := slices.DeleteFunc(status.Ignored, checkpoint.IsOwn)
	if len(status.Entries)+len(status.Submodules) == 0 && len(ignored) > 0 {
		dir := fmt.Sprintf("%s/%s-%s", leftovers, ws.Clock.Now().UTC().Format("20060102T150405"), name)
		for _, file := range ignored {
			to := ws.Repo.Abs(dir + "/" + file)
			if err := errors.Join(os.MkdirAll(filepath.Dir(to), 0o777), os.Rename(linked.Repo.Abs(file), to)); err != nil {
				return err
			}
		}
		emit.Notice("The ignored files of %s (%s) are now in %s.", Path(name), text.List(ignored), dir)
		all, _ := os.ReadDir(ws.Repo.Abs(leftovers)) // It has just been written to, and lists the oldest first.
		for _, old := range all[:max(0, len(all)-leftoversKept)] {
			_ = os.RemoveAll(ws.Repo.Abs(leftovers + "/" + old.Name())) // What stays costs only space.
		}
	}
	return ws.Repo.RemoveWorktree(linked.Repo.Root, Branch(name))
}

// Sweep removes the work trees of the finished goals that were merged by hand,
// and returns their names. git keeps any that holds uncommitted work.
func Sweep(ws *workspace.Workspace, v *workspace.View, emit event.Sink) (swept []string) {
	entries, _ := os.ReadDir(ws.Repo.Abs(workspace.WorktreeDir)) // No directory means no work trees.
	for _, entry := range entries {
		name := entry.Name()
		if linked, _ := Open(ws, v, name); linked != nil && merged(ws, v, linked, name) && Remove(ws, linked, name, emit) == nil {
			emit.Notice("Removed %s, whose work has been merged.", Path(name))
			swept = append(swept, name)
		}
	}
	return swept
}

// merged reports whether a work tree's goal is done, nothing runs there, and HEAD has all its commits.
func merged(ws *workspace.Workspace, v *workspace.View, linked *workspace.Workspace, name string) bool {
	inside, err := linked.Look()
	if err != nil || linked.Store.Runner() != nil {
		return false
	}
	record, _ := inside.Record(name) // One that cannot be read is not done.
	if record.Progress.Outcome == nil || record.Progress.Outcome.Result != progress.Done {
		return false
	}
	// Where git does not carry .goal/, the work tree alone knows that the goal is done.
	if g, _ := v.Goal(name); g != nil && g.Progress.ID == record.Progress.ID {
		return false
	}
	tip, err := linked.Repo.Head()
	if err != nil || tip.Branch != Branch(name) {
		return false
	}
	has, _ := ws.Repo.Descends("HEAD", tip.Commit)
	return has
}
