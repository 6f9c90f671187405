package integrate

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"goal/core/checkpoint"
	"goal/core/event"
	"goal/core/text"
	"goal/core/workspace"
)

// leftoversKept is how long the ignored files of a removed work tree are kept.
const leftoversKept = 7 * 24 * time.Hour

// leftovers is hidden from git with the work trees, and is no goal's name.
const leftovers = workspace.WorktreeDir + "/.ignored"

// Remove removes a work tree and its branch, unless it holds uncommitted work. git
// would delete its ignored files, which may be all that there is of a result.
func (s Site) Remove(ws, linked *workspace.Workspace, emit event.Sink) error {
	status, err := linked.Repo.StatusWithIgnored()
	if err != nil {
		return err
	}
	ignored := slices.DeleteFunc(status.Ignored, checkpoint.IsOwn)
	if len(status.Entries) > 0 || len(ignored) == 0 {
		return ws.Repo.RemoveWorktree(linked.Repo.Root, s.Branch)
	}
	stamp := func(t time.Time) string { return t.UTC().Format("20060102T150405") }
	dir := fmt.Sprintf("%s/%s-%s", leftovers, stamp(ws.Clock.Now()), s.Goal)
	err = move(ignored, linked.Repo.Root, ws.Repo.Abs(dir))
	if err == nil {
		err = ws.Repo.RemoveWorktree(linked.Repo.Root, s.Branch)
	}
	if err != nil && s.Exists(ws) {
		return errors.Join(err, move(ignored, ws.Repo.Abs(dir), linked.Repo.Root))
	}
	emit.Notice("The ignored files of %s (%s) are kept for a week in %s.", s.Dir, text.List(ignored), dir)
	all, _ := os.ReadDir(ws.Repo.Abs(leftovers)) // It has just been written to.
	for _, old := range all {
		if old.Name() < stamp(ws.Clock.Now().Add(-leftoversKept)) {
			_ = os.RemoveAll(ws.Repo.Abs(leftovers + "/" + old.Name())) // What stays costs only space.
		}
	}
	return err
}

func move(files []string, from, to string) error {
	for _, file := range files {
		target := filepath.Join(to, file)
		if err := errors.Join(os.MkdirAll(filepath.Dir(target), 0o777), os.Rename(filepath.Join(from, file), target)); err != nil {
			return err
		}
	}
	return nil
}

// Sweep removes the work trees of the finished goals that were merged by hand,
// and returns their names. git keeps any that holds uncommitted work.
func Sweep(ws *workspace.Workspace, v *workspace.View, emit event.Sink) (swept []string) {
	entries, _ := os.ReadDir(ws.Repo.Abs(workspace.WorktreeDir)) // No directory means no work trees.
	for _, entry := range entries {
		s := SiteOf(entry.Name())
		linked, _ := s.Open(ws, v) // One that cannot be opened stays.
		if linked != nil && s.merged(ws, v, linked) && s.Remove(ws, linked, emit) == nil {
			emit.Notice("Removed %s, whose work has been merged.", s.Dir)
			swept = append(swept, s.Goal)
		}
	}
	return swept
}

// merged reports whether a work tree's goal is done, nothing runs there, and HEAD has all its commits.
func (s Site) merged(ws *workspace.Workspace, v *workspace.View, linked *workspace.Workspace) bool {
	inside, err := linked.Look()
	if err != nil || linked.Store.Runner() != nil {
		return false
	}
	record, _ := inside.Record(s.Goal) // One that cannot be read is not done.
	if !record.Done() {
		return false
	}
	// Where git does not carry .goal/, the work tree alone knows that the goal is done.
	if g, _ := v.Goal(s.Goal); g != nil && g.Progress.ID == record.Progress.ID {
		return false
	}
	tip, err := linked.Repo.Head()
	if err != nil || tip.Branch != s.Branch {
		return false
	}
	has, _ := ws.Repo.Descends("HEAD", tip.Commit)
	return has
}
