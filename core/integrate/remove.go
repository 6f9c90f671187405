package integrate

import (
	"goal/core/event"
	"goal/core/text"
	"goal/core/workspace"
)

// Remove removes a work tree and its branch, unless it holds uncommitted work.
func (s Site) Remove(ws *workspace.Workspace, emit event.Sink) error {
	kept, err := trees{ws.Repo}.remove(s.Goal, s.output(ws), ws.Clock.Now())
	if err == nil && len(kept.files) > 0 {
		emit.Notice("The work tree's ignored files (%s) are in %s. Build products there are deleted after a week.",
			text.List(kept.files), kept.dir)
	}
	return err
}

// output is what the goal's checks wrote in its work tree. Where that cannot be read, it counts as work.
func (s Site) output(ws *workspace.Workspace) []string {
	v, err := ws.Look()
	if err != nil {
		return nil
	}
	linked, _ := s.Open(ws, v)
	if linked == nil {
		return nil
	}
	record, _ := linked.Store.Record(s.Goal)
	return record.Output
}

// Sweep removes the work trees of the finished goals that were merged by hand,
// and returns their names. It first mends those that a kill left half made or half removed.
func Sweep(ws *workspace.Workspace, v *workspace.View, emit event.Sink) (swept []string) {
	all := trees{ws.Repo}
	if err := all.mendAll(); err != nil {
		emit.Warn("A work tree that was half made or half removed could not be cleared away: %v", err)
	}
	for _, name := range all.names() {
		s := SiteOf(name)
		linked, _ := s.Open(ws, v) // One that cannot be opened stays.
		if linked != nil && s.merged(ws, v, linked) && s.Remove(ws, emit) == nil {
			emit.Notice("Removed %s, whose work has been merged.", linked.Repo.Root)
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
