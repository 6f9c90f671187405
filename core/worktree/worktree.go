// Package worktree gives a goal a branch and a work tree of its own, and brings
// the finished work back.
package worktree

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"goal/core/lifecycle"
	"goal/core/progress"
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

// Open returns a goal's work tree, or nil if it has none.
func Open(ws *workspace.Workspace, v *workspace.View, name string) (*workspace.Workspace, error) {
	dir := ws.Repo.Abs(Path(name))
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err != nil {
		return nil, nil //nolint:nilnil,nilerr // Most goals have none.
	}
	return v.Linked(dir)
}

// Create makes a goal's work tree from HEAD, or from its branch if that exists.
func Create(ws *workspace.Workspace, v *workspace.View, name string) (*workspace.Workspace, error) {
	if err := ws.HideWorktrees(); err != nil {
		return nil, err
	}
	if err := ws.Repo.AddWorktree(ws.Repo.Abs(Path(name)), Branch(name)); err != nil {
		return nil, fmt.Errorf("make a work tree for %s, which needs a first commit: %w", name, err)
	}
	return Open(ws, v, name)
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
	place := Place{Workspace: ws, View: v, Goal: g}
	linked, err := Open(ws, v, g.Name)
	if linked == nil {
		return place, err
	}
	place.Workspace, place.Linked = linked, true
	if place.View, err = linked.Look(); err != nil {
		return place, err
	}
	if inside, err := place.View.Goal(g.Name); inside != nil || err != nil {
		place.Goal = inside
		return place, err
	}
	record, err := place.View.Record(g.Name)
	ended := record.Progress.Outcome
	if ended == nil {
		return place, err // Its file has yet to be forwarded.
	}
	if ended.Result != progress.Done || record.Progress.ID != g.Progress.ID {
		return place, lifecycle.Stopf(lifecycle.NeedsPerson, "%s holds the work of an earlier goal named %s: merge what you want of it, then run "+
			"`git worktree remove %[1]s && git branch -D %[3]s`", Path(g.Name), g.Name, Branch(g.Name))
	}
	done := *g
	done.Record = record
	place.Goal, place.Done = &done, true
	return place, nil
}

// Forward passes edits of a goal's file in the main work tree on to its own, so
// that the file which people see is never one that is ignored.
func Forward(ws, linked *workspace.Workspace, name string) error {
	file := workspace.GoalPath(name)
	return ws.Update(func(v *workspace.View) error {
		g, err := v.Goal(name)
		if g == nil || bytes.Equal(g.Forwarded, v.Accepted(file)) {
			return err
		}
		if err := linked.Update(func(inside *workspace.View) error {
			record, err := inside.Record(name)
			switch {
			case err != nil || record.Progress.Outcome != nil && record.Progress.ID == g.Progress.ID:
				return err
			case g.Forwarded != nil:
				return inside.Edit(file, workspace.Rewrite(g.Forwarded, v.Accepted(file)))
			case record.Progress.ID != g.Progress.ID:
				// Git did not carry the goal over: .goal is ignored, or a hook refused it.
				record.Progress = g.Progress
				if err := inside.Edit(file, workspace.Overwrite(v.Accepted(file))); err != nil {
					return err
				}
			}
			record.Grant = g.Grant
			return inside.Save(name, record)
		}); err != nil {
			return err
		}
		g.Forwarded = v.Accepted(file)
		return errors.Join(v.Save(name, g.Record), linked.Store.Wake())
	})
}
