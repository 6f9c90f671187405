// Package integrate brings work together: it gives a goal a work tree and a branch
// of its own and merges them back, and shares a branch between clones, with git as
// the only coordinator.
package integrate

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"goal/core/checkpoint"
	"goal/core/rules"
	"goal/core/workspace"
)

// Site is a work tree and a branch that are one goal's own. Nothing else works
// out where those are: the rest of goal is handed a site, or the workspace in it.
type Site struct {
	// Goal is the name of the goal that works there.
	Goal string
	// Dir is the folder as people are told of it, from the top of the main work tree.
	Dir    string
	Branch string
}

// SiteOf returns the site that a goal has, or would get.
func SiteOf(name string) Site {
	return Site{Goal: name, Dir: workspace.WorktreeDir + "/" + name, Branch: "goal/" + name}
}

// Resident names the goal whose site a workspace is, or "" for any other.
func Resident(ws *workspace.Workspace) string {
	root := ws.Repo.Root
	main, name := filepath.Dir(filepath.Dir(filepath.Dir(root))), filepath.Base(root)
	if filepath.Join(main, SiteOf(name).Dir) != root {
		return ""
	}
	return name
}

// Exists reports whether the site has been made, beside the main work tree ws.
func (s Site) Exists(ws *workspace.Workspace) bool {
	_, err := os.Lstat(filepath.Join(ws.Repo.Abs(s.Dir), ".git"))
	return err == nil
}

// Open returns the site's workspace, or nil if it has not been made.
func (s Site) Open(ws *workspace.Workspace, v *workspace.View) (*workspace.Workspace, error) {
	if !s.Exists(ws) {
		return nil, nil // Most goals have none.
	}
	return v.Linked(ws.Repo.Abs(s.Dir))
}

// Create makes the site's work tree from HEAD, or from its branch if that exists.
func (s Site) Create(ws *workspace.Workspace) error {
	if err := ws.HideWorktrees(); err != nil {
		return err
	}
	if head, err := ws.Repo.Head(); err == nil && head.Commit == "" {
		return rules.Stopf(rules.NeedsPerson, "a work tree needs a commit to start from: make one, then `goal run`")
	}
	if err := s.refuseOtherWork(ws); err != nil {
		return err
	}
	if err := ws.Repo.AddWorktree(ws.Repo.Abs(s.Dir), s.Branch); err != nil {
		return fmt.Errorf("make a work tree for %s: %w", s.Goal, err)
	}
	return nil
}

func (s Site) refuseOtherWork(ws *workspace.Workspace) error {
	tip := ws.Repo.Resolve("refs/heads/" + s.Branch)
	if tip == "" {
		return nil
	}
	messages, err := checkpoint.Between(ws.Repo, "HEAD", tip)
	ours := func(m checkpoint.Message) bool { return m.Name == s.Goal }
	if err != nil || len(messages) == 0 || slices.ContainsFunc(messages, ours) {
		return err
	}
	return rules.Stopf(rules.NeedsPerson, "the branch %s holds other work: rename it, or give the goal another name", s.Branch)
}
