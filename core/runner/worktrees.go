package runner

import (
	"context"
	"fmt"
	"sync"

	"goal/core/event"
	"goal/core/lifecycle"
	"goal/core/proc"
	"goal/core/state"
	"goal/core/turn"
	"goal/core/workspace"
	"goal/core/worktree"
)

// worktrees is the goals that are running in work trees of their own, each
// under a nested run.
type worktrees struct {
	mu      sync.Mutex
	group   sync.WaitGroup
	running map[string]context.CancelCauseFunc
	ended   map[string]*lifecycle.Stop
}

func (t *worktrees) count() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.running)
}

func (t *worktrees) busy() bool { return t.count() > 0 }

func (t *worktrees) runs(name string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.running[name] != nil
}

func (t *worktrees) wait() { t.group.Wait() }

// locate follows a goal into its work tree, passing on any edit made here.
func (r *runner) locate(v *workspace.View, g *workspace.Goal) (worktree.Place, error) {
	linked, err := worktree.Open(r.Workspace, v, g.Name)
	if linked != nil {
		err = worktree.Forward(r.Workspace, linked, g.Name)
	}
	if err != nil {
		return worktree.Place{}, err
	}
	return worktree.Locate(r.Workspace, v, g)
}

// wantsWorktree leaves a goal with no id to be adopted here first, so that both trees share one.
func (r *runner) wantsWorktree(g *workspace.Goal) bool {
	return worktree.Of(r.Workspace) == "" && g.Progress.ID != "" && (g.Worktree || g.Forwarded != nil)
}

// launch starts a goal's nested run, and reports whether anything changed.
func (r *runner) launch(ctx context.Context, v *workspace.View, g *workspace.Goal) bool {
	linked, err := worktree.Open(r.Workspace, v, g.Name)
	if linked == nil && err == nil {
		if linked, err = worktree.Create(r.Workspace, v, g.Name); err == nil {
			r.Emit.For(g.Name).Notice("Working in %s, on branch %s.", worktree.Path(g.Name), worktree.Branch(g.Name))
			err = worktree.Forward(r.Workspace, linked, g.Name)
		}
	}
	if err != nil {
		r.stops.setAside(g.Name, err)
		return true
	}
	options := r.Options
	options.nested, options.Watch, options.Stay, options.Jobs = true, false, false, 1
	ctx, cancel := context.WithCancelCause(ctx)
	t := &r.trees
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.running == nil {
		t.running, t.ended = map[string]context.CancelCauseFunc{}, map[string]*lifecycle.Stop{}
	}
	t.running[g.Name], r.stops.worked[g.Name] = cancel, true
	t.group.Go(func() {
		defer cancel(nil)
		var last *lifecycle.Stop
		reason, err := Run(ctx, linked, options, func(e event.Event) {
			if e.Kind == event.Stop {
				last = &lifecycle.Stop{Text: e.Text, Next: e.Next, Known: e.Known}
			} else {
				r.Emit(e)
			}
		})
		if err != nil {
			last = lifecycle.StopFor(err)
		} else if last != nil {
			last.Reason = reason
		}
		t.mu.Lock()
		t.ended[g.Name] = last
		t.mu.Unlock()
		r.Watcher.Wake()
	})
	return true
}

// collect takes in the nested runs that have ended, and ends those whose goal is gone.
func (r *runner) collect(v *workspace.View) {
	t := &r.trees
	t.mu.Lock()
	defer t.mu.Unlock()
	for name, stop := range t.ended {
		delete(t.running, name)
		delete(t.ended, name)
		if r.stops.aside[name] = true; stop == nil {
			continue
		}
		if stop.Reason == lifecycle.Finished {
			stop.Next = fmt.Sprintf("`goal diff %s` to review, `goal merge %[1]s` to merge", name)
		}
		r.stops.report(name, stop)
	}
	for name, cancel := range t.running {
		if v != nil && !v.Has(workspace.GoalPath(name)) {
			cancel(lifecycle.Stopf(lifecycle.NeedsPerson, "Cleared while it was being worked on. Its work stays in %s", worktree.Path(name)))
		}
	}
}

// runSetup runs a goal's setup command, once, in its own work tree.
func (r *runner) runSetup(ctx context.Context, v *workspace.View) error {
	name := worktree.Of(r.Workspace)
	g, err := v.Goal(name)
	if g == nil || g.Setup == "" {
		return err
	}
	if checkout, err := r.Store.Checkout(); err != nil || checkout.SetUp {
		return err
	}
	r.Emit(event.Event{Kind: event.Checking, Name: name, Text: g.Setup})
	outcome, err := r.Shell(ctx, proc.Command{Script: g.Setup, Timeout: g.CheckTimeout})
	if err != nil {
		return err
	}
	if outcome.ExitCode != 0 {
		return fmt.Errorf("setup `%s` %s:\n%s", g.Setup, turn.Status(outcome, g.CheckTimeout), outcome.Output)
	}
	return r.Store.ChangeCheckout(func(c *state.Checkout) { c.SetUp = true })
}
