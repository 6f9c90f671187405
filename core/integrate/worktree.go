// Package integrate brings work together: it gives a goal a work tree and a branch
// of its own and merges them back, and shares a branch between clones, with git as
// the only coordinator.
package integrate

import (
	"context"
	"fmt"
	"slices"

	"goal/core/checkpoint"
	"goal/core/git"
	"goal/core/rules"
	"goal/core/workspace"
)

// Site is a work tree and a branch that are one goal's own. Nothing else works
// out where those are: the rest of goal is handed a site, or the workspace in it.
type Site struct {
	// Goal is the name of the goal that works there.
	Goal   string
	Branch string
}

// SiteOf returns the site that a goal has, or would get.
func SiteOf(name string) Site { return Site{Goal: name, Branch: "goal/" + name} }

// Resident names the goal whose site a workspace is, or "" for any other.
func Resident(ws *workspace.Workspace) string { return originOf(ws.Repo).Name }

// Dir returns where the site's work tree is, or "" if the main work tree ws has not made it.
func (s Site) Dir(ws *workspace.Workspace) string { return trees{ws.Repo}.dir(s.Goal) }

// Exists reports whether the main work tree ws has made the site.
func (s Site) Exists(ws *workspace.Workspace) bool { return s.Dir(ws) != "" }

// Open returns the site's workspace, or nil if it has not been made.
func (s Site) Open(ws *workspace.Workspace, v *workspace.View) (*workspace.Workspace, error) {
	dir := s.Dir(ws)
	if dir == "" {
		return nil, nil // Most goals have none.
	}
	linked, err := v.Linked(dir)
	if err != nil {
		return nil, err
	}
	// No command may go by the files of half a merge.
	ref, err := linked.Repo.MendKilledMerge()
	if err != nil {
		return nil, fmt.Errorf("in %s: %w", dir, err)
	}
	if ref != "" {
		ws.Emit.Warn("Gave up a merge that a run was killed in. In %s, `%s` brings its files back.",
			dir, git.RestoreCommand(ref))
	}
	return linked, nil
}

// Create makes the site's work tree from HEAD, or from its branch if that exists.
func (s Site) Create(ws *workspace.Workspace) error {
	if head, err := ws.Repo.Head(); err == nil && head.Commit == "" {
		return rules.Stopf(rules.NeedsPerson, "a work tree needs a commit to start from: make one, then `goal run`")
	}
	if err := s.refuseOtherWork(ws); err != nil {
		return err
	}
	if _, err := (trees{ws.Repo}).create(s.Goal); err != nil {
		return fmt.Errorf("make a work tree for %s: %w", s.Goal, err)
	}
	return nil
}

// Furnish gives a goal's work tree what it still lacks of the main one's ignored files.
func Furnish(ctx context.Context, ws, linked *workspace.Workspace, g *workspace.Goal) error {
	// The main checkout may have been moved.
	if now := (treeOrigin{Name: g.Name, Main: ws.Repo.Root}); originOf(linked.Repo) != now {
		if err := now.mark(linked.Repo); err != nil {
			return err
		}
	}
	return Furnishing{Main: ws.Repo, Tree: linked.Repo, Dependencies: g.Goal.Setup == ""}.Run(ctx)
}

// FurnishingOf pairs a goal's own work tree with its main checkout, if that can be found.
func FurnishingOf(ws *workspace.Workspace) (f Furnishing, apart bool) {
	from := originOf(ws.Repo)
	if from.Main == "" {
		return f, false
	}
	main, err := git.Open(from.Main)
	return Furnishing{Main: main, Tree: ws.Repo}, err == nil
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
	return rules.Stopf(rules.NeedsPerson, "the branch %s holds other work: rename it, or give the goal another name",
		s.Branch)
}
