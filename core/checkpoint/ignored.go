package checkpoint

import (
	"cmp"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"goal/core/git"
)

// The bounds on the ignored files that are copied.
const (
	// mostOfAKind is how many files a directory, or an extension, has before they count as generated.
	mostOfAKind = 200
	mostCopies  = 500
	mostBytes   = 250 << 20
)

var (
	generatedDirs = setOf(strings.Fields(`node_modules bower_components vendor Pods .venv venv .tox .nox .eggs
		site-packages __pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis build _build .build dist out target
		bin obj deps .gradle .next .nuxt .svelte-kit .turbo .parcel-cache .cache .terraform .dart_tool .stack-work
		.zig-cache zig-out DerivedData coverage htmlcov .nyc_output .direnv`))
	// A stale lock that came back would stop the program that had removed it.
	generatedExtensions = setOf(strings.Fields(`.o .a .d .so .dylib .dll .exe .obj .class .jar .pyc .pyo .beam .test
		.tsbuildinfo .eslintcache .coverage .DS_Store .pid .lock .lck .swp .swo .tmp`))
)

// worthCopying picks among what git ignores the files that a person may have made.
func worthCopying(repo *git.Repo, ignored []string) map[string]stamp {
	var files []string
	byExtension := map[string][]string{}
	for _, entry := range ignored {
		if dir, isDir := strings.CutSuffix(entry, "/"); !isDir {
			byExtension[path.Ext(entry)] = append(byExtension[path.Ext(entry)], entry)
		} else if len(files) < mostCopies && !IsGenerated(entry) {
			room := mostOfAKind
			if inside := listFiles(repo, dir, &room); room >= 0 {
				files = append(files, inside...)
			}
		}
	}
	for _, kind := range byExtension {
		if len(kind) <= mostOfAKind {
			files = append(files, kind...)
		}
	}
	files = slices.DeleteFunc(files, IsGenerated)
	slices.SortFunc(files, func(a, b string) int {
		return cmp.Or(cmp.Compare(strings.Count(a, "/"), strings.Count(b, "/")), cmp.Compare(a, b))
	})
	chosen := map[string]stamp{}
	for _, file := range files[:min(len(files), mostCopies)] {
		if version := stampOf(repo, file); mayBeAPersons(version) {
			chosen[file] = version
		}
	}
	return chosen
}

func mayBeAPersons(file stamp) bool {
	isProgram := file.Mode&0o100 != 0 && file.Size > 1<<20
	return file.exists() && file.Mode.IsRegular() && !isProgram
}

func isGitDir(entry os.DirEntry) bool { return entry.Name() == ".git" }

// IsGenerated reports whether a file is a dependency or a product of a build, by its name.
func IsGenerated(file string) bool {
	for dir := range git.Parents(file) {
		if generatedDirs[path.Base(dir)] {
			return true
		}
	}
	return IsOwn(file) || generatedExtensions[path.Ext(file)]
}

// listFiles reads no more entries than there is room for, and leaves room negative if there are more.
func listFiles(repo *git.Repo, dir string, room *int) (files []string) {
	open, err := os.Open(repo.Abs(dir))
	if err != nil {
		return nil
	}
	defer open.Close()
	entries, _ := open.ReadDir(*room + 1) // What cannot be listed cannot be copied.
	if slices.ContainsFunc(entries, isGitDir) {
		return nil
	}
	*room -= len(entries)
	for _, entry := range entries {
		if name := dir + "/" + entry.Name(); !entry.IsDir() {
			files = append(files, name)
		} else if *room >= 0 && !generatedDirs[entry.Name()] {
			files = append(files, listFiles(repo, name, room)...)
		}
	}
	return files
}

// outsideRefs lists the user's uncommitted files whose bytes no ref holds: the large, those that a
// filter changes on their way into git, and those in a submodule or another repository inside this one.
func (b *Baseline) outsideRefs(repo *git.Repo) ([]string, error) {
	var files, saved []string
	inner := slices.Collect(maps.Keys(b.Submodules))
	for file, work := range b.Work {
		switch {
		case work.Stamp.Mode.IsDir():
			inner = append(inner, file)
		case work.Unsaved:
			files = append(files, file)
		default:
			saved = append(saved, file)
		}
	}
	for _, dir := range inner {
		files = append(files, uncommittedIn(repo, dir)...)
	}
	filtered, err := repo.Filtered(saved)
	return append(files, filtered...), err
}

func uncommittedIn(repo *git.Repo, dir string) (files []string) {
	if !isRepository(repo, dir) {
		return nil
	}
	inner, err := git.Open(repo.Abs(dir))
	if err != nil {
		return nil // git can do no harm where it cannot work.
	}
	paths, _ := Uncommitted(inner) // Likewise.
	for _, file := range paths[:min(len(paths), mostCopies)] {
		files = append(files, dir+"/"+file)
	}
	return files
}

// takeCopies copies the user's files that no ref holds, smallest first.
func (b *Baseline) takeCopies(repo *git.Repo, ignored []string) error {
	files := worthCopying(repo, ignored)
	uncommitted, err := b.outsideRefs(repo)
	if err != nil {
		return err
	}
	for _, file := range uncommitted {
		if version := stampOf(repo, file); version.exists() && version.Mode.IsRegular() {
			files[file] = version
		}
	}
	bySize := func(a, b string) int { return cmp.Or(cmp.Compare(files[a].Size, files[b].Size), cmp.Compare(a, b)) }
	b.Copies = ByPath[Copy]{}
	var total int64
	for _, file := range slices.SortedFunc(maps.Keys(files), bySize) {
		c := Copy{Stamp: files[file]}
		made := isMade(repo, file, c.Stamp)
		if made && c.Stamp.Size > largestSaved {
			continue
		}
		if total += c.Stamp.Size; total <= mostBytes {
			if c, err = copyOf(repo, file, c.Stamp); err != nil {
				return err
			}
		}
		c.Made = made
		b.Copies[file] = c
	}
	return nil
}

// madeMark is a file that says that a turn made this version, so that a later one may delete it.
func madeMark(repo *git.Repo, file string, version stamp) string {
	return filepath.Join(routineDir(repo), copyName(file, version), ".made")
}

// markMade notes the ignored files that are new since the baseline, or that a turn had made before.
func (c *Changes) markMade() error {
	linked := links{repo: c.repo}
	for file, version := range worthCopying(c.repo, c.ignored) {
		before, known := c.baseline.Copies[file]
		_, users := c.baseline.Work[file]
		// A link makes a file look new, which shows once its folder has few enough to be copied.
		wasThere := known || users || c.baseline.Ignored.has(file) || linked.has(file)
		isNew := !wasThere && version.time().After(c.baseline.At.Add(-tick))
		if remade := before.Made && before.Stamp != version; !isNew && !remade {
			continue
		}
		if err := noteMade(c.repo, file, version); err != nil {
			return err
		}
	}
	return nil
}

// wasIgnored reports whether a file is one that git ignored when the turn began. What this
// turn or an earlier one wrote there, and then stopped ignoring, is the agent's own.
func (b *Baseline) wasIgnored(repo *git.Repo, file string) bool {
	now := stampOf(repo, file)
	c, copied := b.Copies[file]
	if c.Made {
		return false
	}
	if alike, _ := c.agrees(repo, file); copied && alike {
		return true
	}
	listed := b.Ignored.has(file)
	for dir := range git.Parents(file + "/") {
		listed = listed || b.Ignored.has(dir+"/")
	}
	return listed && now.exists() && now.Modified <= b.At.UnixNano()
}
