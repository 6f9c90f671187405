package check

import (
	"context"
	"fmt"
	"slices"

	"goal/core/event"
	"goal/core/proc"
)

// remaking is a copy of a claim's commit that makes its products afresh.
type remaking struct {
	site  Site
	copy  *Copy
	claim Claim
	emit  event.Sink
	// succeeded has each recipe that has been run.
	succeeded map[recipe]bool
	// complaints is what those that failed said, which matters only if the checks fail too.
	complaints []string
}

// afresh runs the checks on the commit alone, with nothing that a turn wrote. With a failure,
// remade says that every product was made as a clone would make it.
func (s Site) afresh(ctx context.Context, emit event.Sink, claim Claim) (failure *Failure, remade bool, err error) {
	extras, products := claim.Extras, claim.Extras.Products.Paths()
	// An installer could write through links to the work tree, so those are made after it.
	var linked []string
	extras.Serving = slices.DeleteFunc(slices.Clone(extras.Serving), func(file string) bool {
		if slices.Contains(products, file) {
			return true
		}
		if originOf(claim.Repo, file) != installed {
			return false
		}
		linked = append(linked, file)
		return true
	})
	copied, err := NewCopy(claim.Repo, Layout{Commit: claim.Commit, Extras: extras})
	if err != nil {
		return nil, false, err
	}
	defer copied.Remove()
	site := s.in(copied, claim.Goal.CheckDir)
	site.Scope.Env = append(site.Scope.Env, copied.redirected(site.Scope.Env, products)...)
	r := remaking{site: site, copy: copied, claim: claim, emit: emit, succeeded: map[recipe]bool{}}

	allInstalled, err := r.make(ctx, installed)
	if err != nil {
		return nil, false, err
	}
	if err := copied.serveAbsent(linked); err != nil {
		return nil, false, err
	}
	// Most checks build what they need, or need no build.
	failure, err = site.failure(ctx, claim)
	if failure != nil && failure.Hang == nil {
		failure, remade, err = r.rebuild(ctx, failure)
	}
	if failure != nil {
		for _, complaint := range r.complaints {
			emit.Warn("%s", complaint)
		}
	}
	// A goal's setup command says that its project needs more than the usual.
	return failure, remade && allInstalled && claim.Goal.Setup == "", err
}

// rebuild gives checks that have failed the build output, and runs them again if there is any.
func (r *remaking) rebuild(ctx context.Context, first *Failure) (failure *Failure, all bool, err error) {
	ran := len(r.succeeded)
	if all, err = r.make(ctx, built); err != nil {
		return nil, false, err
	}
	// This comes last, so that no build takes an old file for its own.
	unwritten := r.copy.lacksUnwritten(r.claim.Extras.Products)
	if len(r.succeeded) == ran && len(unwritten) == 0 {
		return first, all, nil
	}
	if err := r.copy.serveAbsent(unwritten); err != nil {
		return nil, false, err
	}
	failure, err = r.site.failure(ctx, r.claim)
	return failure, all, err
}

// make runs the recipes for the products of one origin, and reports whether that made them all.
func (r *remaking) make(ctx context.Context, from origin) (all bool, err error) {
	all = true
	for _, p := range r.claim.Extras.Products {
		if p.origin != from {
			continue
		}
		recipes := recipesFor(r.copy.Root, p)
		// What one build does not make may come from another. An install may have nothing to install.
		made := func(how recipe) bool {
			isThere := from == installed || r.copy.has(p.Path)
			return isThere && r.succeeded[how] && !how.partial
		}
		for _, how := range recipes {
			if _, ran := r.succeeded[how]; ran || slices.ContainsFunc(recipes, made) {
				continue
			}
			if err := r.run(ctx, how); err != nil {
				return false, err
			}
		}
		all = all && slices.ContainsFunc(recipes, made)
	}
	return all, nil
}

func (r *remaking) run(ctx context.Context, how recipe) error {
	r.emit(event.Event{Kind: event.Checking, Text: how.command})
	outcome, err := r.site.runCode(ctx, proc.Command{
		Script: how.command, Dir: how.dir, Timeout: r.claim.Goal.CheckTimeout, Limit: 2 << 10,
		// Nothing may be installed outside the copy. The caches of uv and Bun share files with the work tree.
		Withhold: []string{"VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT"},
		Env: []string{
			"POETRY_VIRTUALENVS_IN_PROJECT=true", "UV_NO_CACHE=1",
			"BUN_INSTALL_CACHE_DIR=" + r.copy.Root + "-cache",
		},
	})
	r.succeeded[how] = outcome.ExitCode == 0
	if err == nil && outcome.ExitCode != 0 {
		complaint := fmt.Sprintf("`%s` %s on the commit alone.\n%s", how.command, outcome.Status, outcome.Output)
		r.complaints = append(r.complaints, complaint)
	}
	return err
}
