package check

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/djherbis/times"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/git"
	"goal/core/rules"
)

var (
	isCache = git.Matcher([]string{
		"__pycache__", "*.pyc", ".*_cache", ".cache", ".hypothesis", ".eslintcache", "*.tsbuildinfo", ".nyc_output",
		".coverage", "htmlcov", ".DS_Store", "*.log", "*.swp", ".vite", ".vite-temp",
	})
	isCompiled = git.Matcher([]string{
		"*.o", "*.a", "*.so", "*.dylib", "*.dll", "*.exe", "*.class", "*.wasm", "*.node", "*.egg-info",
		"*.pb.go", "*_pb2.py", "*_gen.go", "*.generated.*", "__generated__",
	})
	// These names mean what they say only beside a manifest: src/build is source.
	buildFolders = []string{
		"target", "build", "_build", ".build", "dist", "out", "bin", "obj", "coverage", "gen", "generated",
		".next", ".nuxt", ".svelte-kit", ".turbo", ".gradle", ".dart_tool",
	}
	dependencyFolders = []string{"vendor", "deps", "Pods", ".bundle", ".yarn", ".tox", ".nox", ".terraform", ".pixi"}
	manifests         = []string{
		"package.json", "Cargo.toml", "go.mod", "pyproject.toml", "setup.py", "Makefile", "CMakeLists.txt", "pom.xml",
		"build.gradle*", "Gemfile", "composer.json", "mix.exs", "*.csproj", "Package.swift", "pubspec.yaml",
	}
)

// origin is where a file that git does not track comes from, as far as its name tells.
type origin int

const (
	written origin = iota
	installed
	built
	cached
)

func originOf(repo *git.Repo, file string) origin {
	name := path.Base(file)
	has := func(dir string, patterns ...string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			found, _ := fs.Glob(os.DirFS(repo.Abs(dir)), pattern) // The patterns are valid.
			return len(found) > 0
		})
	}
	atTop := func() bool { return path.Dir(file) == "." || has(path.Dir(file), manifests...) }
	switch {
	case name == "node_modules", has(file, "pyvenv.cfg"), slices.Contains(dependencyFolders, name) && atTop():
		return installed
	case isCache(name), has(file, "CACHEDIR.TAG", "lcov.info"):
		return cached
	case isCompiled(name), slices.Contains(buildFolders, name) && atTop():
		return built
	}
	return written
}

// Output lists the untracked files that have been written since a moment. Where one is in a
// folder of cached or installed files, that stands for it, with a slash at its end.
func Output(repo *git.Repo, since time.Time) ([]string, error) {
	status, err := repo.Status()
	var output []string
	for _, entry := range status.Entries {
		isFile := entry.Untracked && !strings.HasSuffix(entry.Path, "/") && !checkpoint.IsOwn(entry.Path)
		inLast := len(output) > 0 && git.Covers(output[len(output)-1], entry.Path)
		if isFile && !inLast && changedAt(repo.Abs(entry.Path)).After(since) {
			output = append(output, outputFolder(repo, entry.Path))
		}
	}
	return output, err
}

func outputFolder(repo *git.Repo, file string) string {
	for dir := range git.Parents(file) {
		if from := originOf(repo, dir); (from == installed || from == cached) && !mayBeCommitted(dir) {
			return dir + "/"
		}
	}
	return file
}

// mayBeCommitted reports a folder of dependencies that a project may well commit, and add to.
func mayBeCommitted(dir string) bool { return slices.Contains(dependencyFolders, path.Base(dir)) }

// Extras is what a work tree has that a clone of its commit would not.
type Extras struct {
	// Agents is the files that the goal's turns left outside the commit, and Users the other
	// uncommitted work. A check that passes only with these proves nothing of the commit.
	Agents, Users []string
	// Serving is the rest of what is ignored: dependencies, build output and local settings.
	Serving []string
	// Products is the dependencies and build output among those that the turns wrote to.
	Products Products
}

// Doubtful lists the extras that could make a check pass where the commit would fail it.
func (e Extras) Doubtful() []string { return slices.Concat(e.Agents, e.Users) }

// Unproven names all that the commit alone is checked without.
func (e Extras) Unproven() []string { return slices.Concat(e.Doubtful(), e.Products.Paths()) }

// ChangedSince reports whether any of some files has been written since a moment, or is gone.
func ChangedSince(repo *git.Repo, files []string, since time.Time) bool {
	return slices.ContainsFunc(files, func(file string) bool {
		at := changedAt(repo.Abs(file))
		return at.IsZero() || at.After(since)
	})
}

// FindExtras compares the work tree with its commit, given when a goal's agent worked and what it committed.
func FindExtras(repo *git.Repo, worked rules.Shifts, changes []git.Change) (Extras, error) {
	status, err := statusThroughout(repo)
	if err != nil {
		return Extras{}, err
	}
	overlooked, err := repo.Overlooked()
	if err != nil {
		return Extras{}, err
	}
	e := Extras{Users: slices.Collect(maps.Keys(overlooked))}
	for _, entry := range status.Entries {
		file := strings.TrimSuffix(entry.Path, "/")
		switch {
		case checkpoint.IsOwn(file):
		case entry.Untracked && outputFolder(repo, file) != file:
			// Dependencies serve, and caches do not matter, though no rule ignores them.
			status.Ignored = append(status.Ignored, outputFolder(repo, file))
		case entry.Untracked && worked.Include(changedAt(repo.Abs(file))):
			e.Agents = append(e.Agents, file)
		default:
			e.Users = append(e.Users, file)
		}
	}
	slices.Sort(e.Users)
	e.Users = slices.Compact(e.Users)

	hidden := hiddenBy(repo, changes)
	for _, file := range wholeFolders(repo, status.Ignored) {
		from := originOf(repo, file)
		if checkpoint.IsOwn(file) || from == cached {
			continue
		}
		e.Serving = append(e.Serving, file)
		if from == written {
			e.Agents = append(e.Agents, addedUnder(repo, file, worked, hidden)...)
		} else if files := writtenUnder(repo, file, worked); len(files) > 0 {
			e.Products = append(e.Products, Product{Path: file, Written: files, origin: from})
		}
	}
	return e, nil
}

// wholeFolders has a folder of dependencies or a cache stand for what is ignored in it.
// git lists the entries of one that ignores itself, as a virtual environment and pytest's cache do.
func wholeFolders(repo *git.Repo, ignored []string) (paths []string) {
	for _, file := range ignored {
		file = strings.TrimSuffix(file, "/")
		dir := path.Dir(file)
		isInstalled := dir != "." && !mayBeCommitted(dir) && originOf(repo, dir) == installed
		if isInstalled || isCache(path.Base(dir)) {
			file = dir
		}
		paths = append(paths, file)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// hiddenBy returns a test for the files that changes took out of git, or that their new ignore rules match.
func hiddenBy(repo *git.Repo, changes []git.Change) func(string) bool {
	var patterns []string
	deleted := map[string]bool{}
	for _, change := range changes {
		deleted[change.Path] = change.New == git.Blob{}
		if path.Base(change.Path) != ".gitignore" {
			continue
		}
		old := strings.Split(string(repo.Content(change.Old)), "\n")
		added := slices.DeleteFunc(strings.Split(string(repo.Content(change.New)), "\n"), func(line string) bool {
			return slices.Contains(old, line)
		})
		patterns = append(patterns, config.PatternsUnder(path.Dir(change.Path), added)...)
	}
	matches := git.Matcher(patterns)
	return func(file string) bool { return deleted[file] || matches(file) }
}

// addedUnder lists the files at or under top that an agent put there or hid, other than by running a tool.
func addedUnder(repo *git.Repo, top string, worked rules.Shifts, hidden func(string) bool) (files []string) {
	// What cannot be read here cannot be read by a check either.
	_ = filepath.WalkDir(repo.Abs(top), func(abs string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		file := top + filepath.ToSlash(strings.TrimPrefix(abs, repo.Abs(top)))
		agents := worked.Include(changedAt(abs))
		if !entry.IsDir() {
			if (agents || hidden(file)) && originOf(repo, file) == written {
				files = append(files, file)
			}
			return nil
		}
		if entry.Name() == ".git" || originOf(repo, file) != written {
			return fs.SkipDir
		}
		if agents && wasMoved(entry, worked) {
			files = append(files, file)
			return fs.SkipDir
		}
		return nil
	})
	return files
}

// wasMoved reports whether a folder that changed in a turn did so with no change
// to its entries. Then it was moved there, with all that it holds.
func wasMoved(folder fs.DirEntry, worked rules.Shifts) bool {
	info, err := folder.Info()
	return err == nil && !worked.Include(info.ModTime())
}

// changedAt is when a file was last written or moved, where the system tells that apart from what a tool preserved.
func changedAt(path string) time.Time {
	known, err := times.Lstat(path)
	if err != nil {
		return time.Time{}
	}
	return lastChange(known)
}

func lastChange(known times.Timespec) time.Time {
	if known.HasChangeTime() {
		return known.ChangeTime()
	}
	return known.ModTime()
}
