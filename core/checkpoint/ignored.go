package checkpoint

import (
	"cmp"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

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
		version := stampOf(repo, file)
		isProgram := version.Mode&0o100 != 0 && version.Size > 1<<20
		if version.exists() && version.Mode.IsRegular() && !isProgram {
			chosen[file] = version
		}
	}
	return chosen
}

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
	if slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() == ".git" }) {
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

// Replaced is a file outside git that a turn overwrote or removed.
type Replaced struct {
	Path string
	// Copy is where the user's version is. It is empty if none could be kept.
	Copy string
}

// Command is what a person types, in a POSIX shell, to get their version back.
func (r Replaced) Command(repo *git.Repo) string {
	quote := func(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
	command := "cp " + quote(r.Copy) + " " + quote(repo.Abs(r.Path))
	if dir := path.Dir(r.Path); !stampOf(repo, dir).exists() {
		return "mkdir -p " + quote(repo.Abs(dir)) + " && " + command
	}
	return command
}

// mendCopied puts back the copied files that the turn deleted, and keeps the copies of those that it overwrote.
func (c *Changes) mendCopied() error {
	b := c.baseline
	latest := cloned(b.Copies)
	for file, later := range b.Seen.Copies {
		before, known := b.Copies[file]
		later.Made, later.Stays = !known || before.Made, before.Stays
		if later.File != "" && later.File != before.File {
			latest[file] = later
		}
	}
	// A database comes before its journal.
	for _, file := range slices.Sorted(maps.Keys(latest)) {
		if database, isJournal := journalOf(file); isJournal && !slices.Contains(c.Restored, database) {
			continue
		}
		_, uncommitted := b.Work[file]
		if !stampOf(c.repo, file).exists() && !uncommitted && c.putBackCopy(file, latest[file]) {
			c.Restored = append(c.Restored, file)
		}
		lost, known := b.Copies[file]
		if !stampOf(c.repo, file).exists() {
			lost = latest[file]
		} else if !known || lost.Made || lost.survives(c.repo, file) {
			continue
		}
		replaced := Replaced{Path: file}
		if lost.File != "" {
			var err error
			if replaced.Copy, err = lost.keep(c.repo); err != nil {
				return err
			}
		}
		c.Replaced = append(c.Replaced, replaced)
	}
	if len(c.Replaced) == 0 {
		return nil
	}
	return pruneLost(c.repo)
}

// putBackCopy reports whether the file is back. If something else is in the way, the copy is named instead.
func (c *Changes) putBackCopy(file string, from Copy) bool {
	if from.Made || from.Stays || from.File == "" {
		return false
	}
	for dir := range git.Parents(file) {
		if around := stampOf(c.repo, dir); around.exists() && !around.Mode.IsDir() {
			return false
		}
	}
	to := c.repo.Abs(file)
	if os.MkdirAll(filepath.Dir(to), 0o777) != nil {
		return false
	}
	if writeCopy(filepath.Join(routineDir(c.repo), from.File), to, from.Stamp.Mode.Perm()) != nil {
		return false
	}
	_ = os.Chtimes(to, time.Time{}, time.Unix(0, from.Stamp.Modified)) // The content is what counts.
	return true
}

// journalOf knows SQLite's journals, which it removes itself, and which would damage a newer database.
func journalOf(file string) (database string, isJournal bool) {
	for _, suffix := range []string{"-wal", "-shm", "-journal"} {
		if database, isJournal = strings.CutSuffix(file, suffix); isJournal {
			break
		}
	}
	return database, isJournal
}

// wasIgnored reports whether a file is one that git ignored when the turn began. What this
// turn or an earlier one wrote there, and then stopped ignoring, is the agent's own.
func (b *Baseline) wasIgnored(repo *git.Repo, file string) bool {
	now := stampOf(repo, file)
	c, copied := b.Copies[file]
	if c.Made {
		return false
	}
	if copied && (c.survives(repo, file) || c.isCutTo(repo, file)) {
		return true
	}
	listed := b.Ignored.has(file)
	for dir := range git.Parents(file + "/") {
		listed = listed || b.Ignored.has(dir+"/")
	}
	return listed && now.exists() && now.Modified <= b.At.UnixNano()
}
