package work

import (
	"context"
	"fmt"
	"strings"

	"goal/core/checkpoint"
	"goal/core/git"
	"goal/core/integrate"
	"goal/core/rules"
	"goal/core/text"
	"goal/core/turn"
	"goal/core/workspace"
)

// setUp runs a goal's setup command in its own work tree or, if it has none,
// installs from the lock files. It does so once, and reports whether it had to.
func (w *Goals) setUp(ctx context.Context, v *workspace.View, g *workspace.Goal) (bool, error) {
	ws := w.Pipeline.Workspace
	hasSetup := g.Goal.Setup != ""
	if integrate.Resident(ws) == "" {
		return false, nil
	}
	checkout, err := ws.Store.Checkout()
	done := checkout.SetUp || (!hasSetup && checkout.Installed)
	if err != nil || done {
		return false, err
	}
	var installs []string
	if f, apart := integrate.FurnishingOf(ws); apart {
		installs = f.Installs()
	}
	// With nothing to run, no engine has to be started and asked how far it may reach.
	if hasSetup || len(installs) > 0 {
		if finished, err := w.install(ctx, v, g, installs); !finished || err != nil {
			return true, err
		}
	}
	return true, ws.Store.ChangeCheckout(func(c *workspace.Checkout) { c.SetUp, c.Installed = hasSetup, true })
}

func (w *Goals) install(
	ctx context.Context, v *workspace.View, g *workspace.Goal, installs []string,
) (finished bool, err error) {
	if err := w.meet(ctx, v, g); err != nil {
		return false, err
	}
	installing := guard(g)
	installing.RunsCode = true
	return w.Pipeline.Guard(ctx, installing, func(ctx context.Context, guarded turn.Guarded) error {
		if g.Goal.Setup != "" {
			return w.Pipeline.Site.SetUp(ctx, guarded.Emit, g.Name, g.Goal)
		}
		return w.Pipeline.Site.Install(ctx, guarded.Emit, installs, g.Goal.CheckTimeout)
	})
}

// vetTree refuses a new work tree that lacks what the check needs. With a setup
// command, the user has seen to that.
func (w *Goals) vetTree(ctx context.Context, g *workspace.Goal) error {
	failure := w.known.checks.Failure
	if failure == nil || g.Progress.Turns > 0 || g.Goal.Setup != "" {
		return nil
	}
	f, apart := integrate.FurnishingOf(w.Pipeline.Workspace)
	if !apart {
		return nil
	}
	err := f.Compare(ctx, w.Pipeline.Site, *failure, g.Goal.CheckTimeout)
	if err != nil {
		w.known.checks = nil
	}
	return err
}

// vetHook refuses a goal whose work a hook would turn down, whatever the agent did.
func (w *Goals) vetHook(ctx context.Context, g *workspace.Goal) error {
	if !g.Goal.CommitHooks {
		return nil
	}
	ws := w.Pipeline.Workspace
	limited, cancel := context.WithTimeout(ctx, g.Goal.CheckTimeout)
	defer cancel()
	last := checkpoint.Message{
		Name: g.Name, ID: g.Progress.ID, Step: rules.StepDone,
		Subject: checkpoint.OwnSubject("finish " + g.Name), Body: g.Goal.Objective,
	}
	obstacle, err := ws.Repo.ProbeHooks(limited, last.String())
	if limited.Err() != nil {
		return ctx.Err() // The work may be to make a slow hook quick.
	}
	if obstacle == nil {
		return err
	}
	why, remedy := "the pre-commit hook refuses every commit", "mend the hook"
	switch obstacle.Cause {
	case git.AlwaysRefuses:
	case git.MissingProgram:
		why, remedy = fmt.Sprintf("a git hook needs the program %q, which is not on PATH", obstacle.Name), "install it"
	case git.RefusesMessage:
		why = "the commit-msg hook refuses every message that goal can write"
		remedy = "put a ticket key in the objective, have prepare-commit-msg add what is missing"
	case git.ForbiddenBranch:
		why, remedy = "the pre-commit hook objects to commits on the branch "+obstacle.Name, "`git switch -c NAME`"
		if integrate.Resident(ws) != "" {
			remedy = "have the hook allow the branches goal/*"
		}
	}
	output := text.Clip(w.Pipeline.Redact(obstacle.Output), 2<<10)
	return &rules.Stop{
		Reason: rules.NeedsPerson,
		Text:   strings.TrimSpace("no turn was taken, since " + why + ".\n" + output),
		Next:   remedy + ", or set commit_hooks = false; then `goal run`",
	}
}
