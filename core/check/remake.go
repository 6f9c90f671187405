package check

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"goal/core/event"
	"goal/core/proc"
	"goal/plugins"
)

// A recipe is a command that makes a product, in a folder that has a file of some name.
type recipe struct {
	// file is a pattern. In command, {} stands for the product.
	file, command string
	// partial is set if the user may well install more than it does, such as optional groups.
	partial bool
	// dir is the folder in which the file was found.
	dir string
}

var builders = []recipe{
	{file: "package.json", command: "npm run build"},
	{file: "Makefile", command: "make"},
}

const pipInstall = `python3 -m venv {} && for f in requirements*.txt; do {}/bin/pip install -r "$f" || exit; done`

// recipeFor finds how the project at root makes a product. A lock file comes before a bare manifest.
func recipeFor(root string, p Product) (recipe, bool) {
	if p.origin == built {
		return nearest(root, p.Path, builders...)
	}
	var locked []recipe
	for _, i := range Installers {
		if i.Into == path.Base(p.Path)+"/" {
			locked = append(locked, recipe{file: i.Lock, command: i.Command, partial: i.Into == ".venv/"})
		}
	}
	if found, ok := nearest(root, p.Path, locked...); ok {
		return found, true
	}
	switch name := path.Base(p.Path); {
	case name == "node_modules":
		return nearest(root, p.Path, recipe{file: "package.json", command: "npm install"})
	case slices.Contains(dependencyFolders, name):
		return recipe{}, false
	}
	return nearest(root, p.Path, recipe{file: "requirements*.txt", command: pipInstall, partial: true})
}

// nearest returns the first recipe whose file is beside a product, or else in the closest folder above.
func nearest(root, product string, recipes ...recipe) (recipe, bool) {
	for dir := product; dir != "."; {
		dir = path.Dir(dir)
		for _, r := range recipes {
			if found, _ := fs.Glob(os.DirFS(filepath.Join(root, dir)), r.file); len(found) > 0 { // The patterns are valid.
				r.dir = dir
				r.command = strings.ReplaceAll(r.command, "{}", plugins.Quote(strings.TrimPrefix(product, dir+"/")))
				return r, true
			}
		}
	}
	return recipe{}, false
}

// remaking is a copy of a claim's commit that makes its products afresh.
type remaking struct {
	site  Site
	copy  *Copy
	claim Claim
	emit  event.Sink
	// succeeded has each recipe that has been run.
	succeeded map[recipe]bool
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
	if err := copied.linkAbsent(linked); err != nil {
		return nil, false, err
	}
	// Most checks build what they need, or need no build.
	failure, err = site.failure(ctx, claim)
	if failure == nil || failure.Hang != nil {
		return failure, false, err
	}
	ran := len(r.succeeded)
	allBuilt, err := r.make(ctx, built)
	if err == nil && len(r.succeeded) > ran {
		failure, err = site.failure(ctx, claim)
	}
	// A goal's setup command says that its project needs more than the usual.
	return failure, allInstalled && allBuilt && claim.Goal.Setup == "", err
}

// make runs the recipes for the products of one origin, and reports whether that made them all.
func (r remaking) make(ctx context.Context, from origin) (all bool, err error) {
	all = true
	for _, p := range r.claim.Extras.Products {
		if p.origin != from {
			continue
		}
		how, known := recipeFor(r.copy.Root, p)
		if _, ran := r.succeeded[how]; known && !ran {
			if err := r.run(ctx, how); err != nil {
				return false, err
			}
		}
		// What the usual build does not make may come from another. An install may have nothing to install.
		made := from == installed || r.copy.has(p.Path)
		all = all && r.succeeded[how] && made && !how.partial
	}
	return all, nil
}

func (r remaking) run(ctx context.Context, how recipe) error {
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
		r.emit.Warn("`%s` %s on the commit alone.\n%s", how.command, outcome.Status, outcome.Output)
	}
	return err
}
