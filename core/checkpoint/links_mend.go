package checkpoint

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"goal/core/git"
)

// mendLinked is [Changes.mendCopied] for the files that have only a link.
func (c *Changes) mendLinked() error {
	l := openLinks(c.repo)
	// All is decided first, since putting one file back brings its folder back.
	var lost []string
	comesBack := map[string]bool{}
	for _, dir := range slices.Sorted(maps.Keys(l.folders)) {
		if was := l.folders[dir].Stamp; was.exists() && was == stampOf(c.repo, dir) {
			continue
		}
		for _, file := range l.in(dir) {
			database, isJournal := journalOf(file)
			if spent := isJournal && stampOf(c.repo, database).exists(); !spent && !l.holds(file) {
				lost = append(lost, file)
				// One that was only moved would be the same file in both places, and a write to either would change both.
				comesBack[file] = !hasOtherName(l.of(file)) && c.comesBack(file)
			}
		}
	}
	tree := filepath.Join(c.repo.CommonDir, "goal", "removed", c.baseline.At.UTC().Format("20060102-150405.000"))
	for _, file := range lost {
		if comesBack[file] && c.makeRoomFor(file) && os.Link(l.of(file), c.repo.Abs(file)) == nil {
			c.Restored = append(c.Restored, file)
			c.baseline.restamp(c.repo, file)
			continue
		}
		replaced := Replaced{Path: file, Copy: filepath.Join(tree, file), tree: tree}
		// cp gives a folder the mode that it has here, so only the top is private.
		err := errors.Join(os.MkdirAll(filepath.Dir(tree), 0o700), os.MkdirAll(filepath.Dir(replaced.Copy), 0o777))
		if err != nil {
			return err
		}
		if err := os.Link(l.of(file), replaced.Copy); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		c.Replaced = append(c.Replaced, replaced)
	}
	return c.markMadeUnlinked(l)
}

// comesBack reports whether a file is put back, and not only named. In a crowded folder that is
// still there, such as a database's or a site's, whatever works there may have removed it on purpose.
func (c *Changes) comesBack(file string) bool {
	b := c.baseline
	_, uncommitted := b.Work[file]
	if uncommitted || stampOf(c.repo, file).exists() || b.Seen.wasIdle(arrival(c.repo, file, b.At)) {
		return false
	}
	_, chosen := b.Copies[file]
	return chosen || !slices.ContainsFunc(slices.Collect(git.Parents(file)), func(dir string) bool {
		return b.Ignored.has(dir+"/") && stampOf(c.repo, dir).exists()
	})
}

// markMadeUnlinked is [Changes.markMade] for the files that the next turn would link.
func (c *Changes) markMadeUnlinked(l *links) error {
	b := c.baseline
	l.walk(b.choices(c.ignored), func(dir string, _ folder, files []string) {
		f := l.folders[dir]
		f.Made = cloned(f.Made)
		for _, file := range files {
			version := stampFrom(os.Lstat(c.repo.Abs(file)))
			isNew := version.Modified > b.At.Add(-tick).UnixNano() && !l.holds(file)
			if isNew && !b.Seen.wasIdle(version.time()) {
				f.Made[file] = version.Modified
			}
		}
		if len(f.Made) > 0 {
			l.folders[dir] = f
		}
	})
	return l.store()
}
