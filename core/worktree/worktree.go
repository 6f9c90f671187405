// Package worktree gives a goal a branch and a work tree of its own, and brings
// the finished work back.
package worktree

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"goal/core/checkpoint"
	"goal/core/lifecycle"
	"goal/core/progress"
	"goal/core/state"
	"goal/core/workspace"
)

// Branch is the branch of a goal's work tree.
func Branch(name string) string { return "goal/" + name }

// Path is where a goal's work tree is, from the top of the main one.
func Path(name string) string { return workspace.WorktreeDir + "/" + name }

// Of names the goal whose work tree a workspace is, or "" for any other.
func Of(ws *workspace.Workspace) string {
	name := filepath.Base(ws.Repo.Root)
	if main := filepath.Dir(filepath.Dir(filepath.Dir(ws.Repo.Root))); filepath.Join(main, Path(name)) != ws.Repo.Root {
		return ""
	}
	return name
}

// Exists reports whether a name has a work tree.
func Exists(ws *workspace.Workspace, name string) bool {
	_, err := os.Lstat(filepath.Join(ws.Repo.Abs(Path(name)), ".git"))
	return err == nil
}

// Open returns a goal's work tree, or nil if it has none.
func Open(ws *workspace.Workspace, v *workspace.View, name string) (*workspace.Workspace, error) {
	if !Exists(ws, name) {
		return nil, nil // Most goals have none.
	}
	return v.Linked(ws.Repo.Abs(Path(name)))
}

// Create makes a goal's work tree from HEAD, or from its branch if that exists.
func Create(ws *workspace.Workspace, name string) error {
	if err := ws.HideWorktrees(); err != nil {
		return err
	}
	if head, err := ws.Repo.Head(); err == nil && head.Commit == "" {
		return lifecycle.Stopf(lifecycle.NeedsPerson, "a work tree needs a commit to start from: make one, then `goal run`")
	}
	if tip := ws.Repo.Resolve("refs/heads/" + Branch(name)); tip != "" {
		if messages, err := checkpoint.Between(ws.Repo, "HEAD", tip); err != nil {
			return err
		} else if len(messages) > 0 && !slices.ContainsFunc(messages, func(m checkpoint.Message) bool { return m.Name == name }) {
			return lifecycle.Stopf(lifecycle.NeedsPerson, "the branch %s holds other work: rename it, or give the goal another name", Branch(name))
		}
	}
	if err := ws.Repo.AddWorktree(ws.Repo.Abs(Path(name)), Branch(name)); err != nil {
		return fmt.Errorf("make a work tree for %s: %w", name, err)
	}
	return nil
}

// Place is a goal where it is worked on.
type Place struct {
	*workspace.Workspace
	View *workspace.View
	// Goal is as that work tree has it, or as the main one does once it is done there.
	Goal *workspace.Goal
	// Linked is set for a goal's own work tree, and Done when it awaits merging.
	Linked, Done bool
}

// Standing is the goal's status.
func (p Place) Standing() lifecycle.Standing {
	if p.Done {
		return lifecycle.Standing{Status: lifecycle.AwaitingMerge, Reason: "done on branch " + Branch(p.Goal.Name), Next: fmt.Sprintf("`goal merge %s`", p.Goal.Name)}
	}
	return p.Goal.Standing()
}

// Locate follows a goal into its work tree, if it has one.
func Locate(ws *workspace.Workspace, v *workspace.View, g *workspace.Goal) (Place, error) {
	linked, err := Open(ws, v, g.Name)
	if linked == nil {
		return Place{Workspace: ws, View: v, Goal: g}, err
	}
	return locateIn(linked, g)
}

// Follow is [Locate] for the runner: it first passes on any edit of the goal's file.
func Follow(ws *workspace.Workspace, v *workspace.View, g *workspace.Goal) (Place, error) {
	linked, err := Open(ws, v, g.Name)
	if linked == nil {
		return Place{Workspace: ws, View: v, Goal: g}, err
	}
	if !bytes.Equal(g.Forwarded, v.Accepted(workspace.GoalPath(g.Name))) {
		if _, err := NewRelay(ws, linked, g.Name).Pass(); err != nil {
			return Place{}, err
		}
	}
	return locateIn(linked, g)
}

func locateIn(linked *workspace.Workspace, g *workspace.Goal) (place Place, err error) {
	place = Place{Workspace: linked, Goal: g, Linked: true}
	if place.View, err = linked.Look(); err != nil {
		return place, err
	}
	record, err := standingRecord(place, g.Name)
	ended := record.Progress.Outcome
	if err != nil {
		return place, err
	}
	if id := record.Progress.ID; id != "" && id != g.Progress.ID {
		return place, lifecycle.Stopf(lifecycle.NeedsPerson, "%s holds the work of an earlier goal named %s: merge what you want of it, then run "+
			"`git worktree remove %[1]s && git branch -D %[3]s`, and delete that branch on the remote if it was pushed", Path(g.Name), g.Name, Branch(g.Name))
	}
	switch {
	case ended == nil:
		inside, err := place.View.Goal(g.Name)
		place.Goal = cmp.Or(inside, g) // Its file may have yet to be passed on.
		return place, err
	case ended.Result != progress.Done:
		return place, &lifecycle.Stop{Reason: lifecycle.NeedsPerson, Text: "Cleared in " + Path(g.Name), Next: fmt.Sprintf("`goal clear %s`", g.Name), Known: true}
	}
	done := *g
	done.Record = record
	place.Goal, place.Done = &done, true
	return place, nil
}

// standingRecord is a goal's record in its work tree. A merge detaches HEAD there
// and for a moment shows the main branch's files, in which the goal is not done.
func standingRecord(place Place, name string) (state.Record, error) {
	if kept, err := place.Store.Record(name); err == nil && kept.Progress.Outcome != nil {
		if head, err := place.Repo.Head(); err == nil && head.Branch == "" {
			return kept, nil
		}
	}
	return place.View.Record(name)
}
