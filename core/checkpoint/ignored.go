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
		} else if len(files) < mostCopies && !isGenerated(entry) {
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
	files = slices.DeleteFunc(files, isGenerated)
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

func isGenerated(file string) bool {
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

// takeCopies copies the ignored files and the user's large ones, smallest first.
func (b *Baseline) takeCopies(repo *git.Repo, ignored []string) error {
	files := worthCopying(repo, ignored)
	for file, work := range b.Work {
		if work.Unsaved && work.Stamp.Mode.IsRegular() {
			files[file] = work.Stamp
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
			var err error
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
	for file, version := range worthCopying(c.repo, c.ignored) {
		before, known := c.baseline.Copies[file]
		_, users := c.baseline.Work[file]
		isNew := !known && !users && !c.baseline.Ignored.has(file) && version.time().After(c.baseline.At.Add(-tick))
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
