package checkpoint

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"goal/core/git"
	"goal/plugins"
)

// Replaced is a file outside git that a turn overwrote or removed.
type Replaced struct {
	Path string
	// Copy is where the user's version is. It is empty if none could be kept.
	Copy string
	// tree is set where Copy is one of many, which are laid out there as in the work tree.
	tree string
}

// Command is what a person types, in a POSIX shell, to get their version back. It is empty if there is none.
func (r Replaced) Command(repo *git.Repo) string {
	if r.Copy == "" {
		return ""
	}
	if r.tree != "" {
		return "cp -R " + plugins.Quote(r.tree) + "/. " + plugins.Quote(repo.Root)
	}
	command := "cp " + plugins.Quote(r.Copy) + " " + plugins.Quote(repo.Abs(r.Path))
	if dir := path.Dir(r.Path); !stampOf(repo, dir).exists() {
		return "mkdir -p " + plugins.Quote(repo.Abs(dir)) + " && " + command
	}
	return command
}

// mendCopied puts back the copied files that the turn deleted, and keeps the copies of those that it overwrote.
func (c *Changes) mendCopied() error {
	if err := c.mendLinked(); err != nil {
		return err
	}
	b := c.baseline
	latest := cloned(b.Copies)
	for _, linked := range c.Replaced {
		delete(latest, linked.Path)
	}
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
	if from.Made || from.Stays || from.File == "" || !c.makeRoomFor(file) {
		return false
	}
	to := c.repo.Abs(file)
	if writeCopy(filepath.Join(routineDir(c.repo), from.File), to, from.Stamp.Mode.Perm()) != nil {
		return false
	}
	_ = os.Chtimes(to, time.Time{}, time.Unix(0, from.Stamp.Modified)) // The content is what counts.
	return true
}

// makeRoomFor makes a file's directory, unless something else is in its place.
func (c *Changes) makeRoomFor(file string) bool {
	for dir := range git.Parents(file) {
		if around := stampOf(c.repo, dir); around.exists() && !around.Mode.IsDir() {
			return false
		}
	}
	return os.MkdirAll(filepath.Dir(c.repo.Abs(file)), 0o777) == nil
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
