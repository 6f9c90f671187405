package integrate

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// mainVariable names the main checkout for all that runs in a goal's work tree.
const mainVariable = "GOAL_MAIN_CHECKOUT"

// searchVariable matches the variables by which programs find code.
var searchVariable = regexp.MustCompile(
	`^(\w*PATH|VIRTUAL_ENV|UV_PROJECT_ENVIRONMENT|BUNDLE_GEMFILE|GEM_HOME|RUBYLIB|PERL5LIB|GOWORK|CARGO_TARGET_DIR)$`)

// Environ returns what to add to the environment in the work tree, so that an
// active virtual environment or a search path does not lead to the main checkout's code.
func (f Furnishing) Environ(ctx context.Context) []string {
	changed := map[string][]string{}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if !searchVariable.MatchString(name) {
			continue
		}
		paths := filepath.SplitList(value)
		if ours := f.redirect(name, paths); !slices.Equal(ours, paths) {
			changed[name] = ours
		}
	}
	if sources := f.editableSources(ctx); len(sources) > 0 {
		rest, ok := changed["PYTHONPATH"]
		if !ok {
			rest = filepath.SplitList(os.Getenv("PYTHONPATH"))
		}
		changed["PYTHONPATH"] = append(sources, rest...)
	}
	env := []string{mainVariable + "=" + f.Main.Root}
	for name, paths := range changed {
		env = append(env, name+"="+strings.Join(paths, string(os.PathListSeparator)))
	}
	slices.Sort(env)
	return env
}

func (f Furnishing) redirect(variable string, paths []string) (redirected []string) {
	for _, path := range paths {
		switch ours, present := f.counterpart(path); {
		case present:
			redirected = append(redirected, ours)
		case ours != "" && variable == "PATH":
			redirected = append(redirected, ours, path) // A setup command may yet make it.
		default:
			redirected = append(redirected, path)
		}
	}
	return redirected
}

// counterpart returns where the work tree has, or would have, a path of the main
// checkout. It returns "" for any other path.
func (f Furnishing) counterpart(path string) (ours string, present bool) {
	if !filepath.IsAbs(path) {
		return "", false
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	rel, inside := within(f.Main.Root, path)
	if !inside {
		return "", false
	}
	ours = filepath.Join(f.Tree.Root, rel)
	return ours, isPresent(ours)
}

// listSources prints where Python imports from: its search path, and the
// parents of the packages that setuptools has mapped for editable installs.
const listSources = `
import os, sys
print(*sys.path, sep="\n")
for name, module in list(sys.modules.items()):
    if name.startswith("__editable__"):
        print(*map(os.path.dirname, getattr(module, "MAPPING", {}).values()), sep="\n")
`

// editableSources lists the work tree's versions of the directories that the
// Python on PATH imports from the main checkout. An environment that lies
// elsewhere is shared, and cannot be changed, but PYTHONPATH comes before it.
func (f Furnishing) editableSources(ctx context.Context) (sources []string) {
	if !isPresent(f.Tree.Abs("pyproject.toml")) && !isPresent(f.Tree.Abs("setup.py")) && activePython() == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	python := exec.CommandContext(ctx, "python3", "-c", listSources)
	python.Dir = f.Tree.Root
	out, _ := python.Output() // With no Python nothing is installed.
	for line := range strings.Lines(string(out)) {
		ours, ok := f.counterpart(strings.TrimSpace(line))
		rel, _ := within(f.Tree.Root, ours)
		if ok && !isDependency(f.Tree, filepath.ToSlash(rel)) && !slices.Contains(sources, ours) {
			sources = append(sources, ours)
		}
	}
	return sources
}

func activePython() string { return cmp.Or(os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX")) }
