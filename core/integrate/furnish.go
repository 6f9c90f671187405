package integrate

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"goal/core/git"
)

// includeFile lists, as gitignore patterns, the ignored files that a work tree is given.
const includeFile = ".worktreeinclude"

// dependencyNames is where package managers put what they install in a project.
var dependencyNames = []string{
	"node_modules", "bower_components", ".yarn", ".pnp.*", "vendor", ".bundle", "Pods", "deps", "*.egg-info",
}

// isDependency reports whether an ignored path is, or lies in, what a package manager has installed.
func isDependency(repo *git.Repo, ignored string) bool {
	for dir := range git.Parents(strings.TrimSuffix(ignored, "/") + "/") {
		named := slices.ContainsFunc(dependencyNames, func(pattern string) bool {
			matches, _ := path.Match(pattern, path.Base(dir)) // The patterns are valid.
			return matches
		})
		if named || isPresent(repo.Abs(dir+"/pyvenv.cfg")) {
			return true
		}
	}
	return false
}

// Furnishing gives a work tree what git does not check out.
type Furnishing struct {
	Main, Tree *git.Repo
	// Dependencies is false where a setup command sees to them.
	Dependencies bool
}

// Run copies from the main checkout the hooks, what includeFile lists and the
// dependencies. It copies only what the work tree lacks and ignores, and each
// path appears whole or not at all, so it can be run again after a kill.
func (f Furnishing) Run(ctx context.Context) error {
	wanted, err := f.wanted()
	if err != nil || len(wanted) == 0 {
		return err
	}
	// A directory such as .husky/_ is ignored only by a file of its own.
	for _, file := range wanted {
		if path.Base(file) == ".gitignore" {
			if err := f.copy(ctx, file); err != nil {
				return err
			}
		}
	}
	ignored, err := f.Tree.IgnoredAmong(wanted)
	if err != nil {
		return err
	}
	for _, file := range ignored {
		if err := f.copy(ctx, file); err != nil {
			return err
		}
	}
	return nil
}

// wanted lists the paths to copy, each directory before what is in it.
func (f Furnishing) wanted() (paths []string, err error) {
	if isPresent(f.Main.Abs(includeFile)) {
		if paths, err = f.Main.Listed(includeFile); err != nil {
			return nil, err
		}
	}
	status, err := f.Main.StatusWithIgnored()
	hooks := f.Main.HooksDir()
	for _, ignored := range status.Ignored {
		_, isHook := within(hooks, f.Main.Abs(ignored))
		isWanted := f.Dependencies && isDependency(f.Main, ignored)
		if isHook || isWanted {
			paths = append(paths, ignored)
		}
	}
	slices.Sort(paths)
	return slices.DeleteFunc(paths, func(file string) bool {
		return strings.HasPrefix(file, ".goal/") || isPresent(f.Tree.Abs(file))
	}), err
}

func (f Furnishing) copy(ctx context.Context, file string) error {
	target, partial := f.Tree.Abs(file), partialDir(f.Tree.Root)
	if isPresent(target) {
		return nil
	}
	if err := removeTree(partial); err != nil {
		return err
	}
	if err := os.Mkdir(partial, 0o700); err != nil {
		return err
	}
	defer os.RemoveAll(partial)
	whole := filepath.Join(partial, "copy")
	err := newCloner(f.Main.Root, f.Tree.Root).clone(ctx, f.Main.Abs(file), whole)
	if err == nil && isPresent(whole) {
		err = moveInto(whole, target)
	}
	if err != nil {
		return fmt.Errorf("copy %s to the work tree: %w", file, err)
	}
	return nil
}
