package check

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/djherbis/times"

	"goal/core/git"
	"goal/core/rules"
)

// Product is dependencies or build output that a turn wrote to. Whether a tool
// or the agent itself did so cannot be told, so it is no evidence until it is made afresh.
type Product struct {
	Path string
	// Written is the files in it that the turns wrote.
	Written []string

	origin origin
}

// Products are in the order of their paths.
type Products []Product

// Paths names the products.
func (products Products) Paths() (paths []string) {
	for _, p := range products {
		paths = append(paths, p.Path)
	}
	return paths
}

// Written lists all that the turns wrote in the products.
func (products Products) Written() (files []string) {
	for _, p := range products {
		files = append(files, p.Written...)
	}
	return files
}

// writtenUnder lists what the turns wrote at or under top, other than caches.
func writtenUnder(repo *git.Repo, top string, worked rules.Shifts) (files []string) {
	if len(worked) == 0 {
		return nil
	}
	added := addedPackages(repo, top, worked)
	// What cannot be read here cannot be read by a check either.
	_ = filepath.WalkDir(repo.Abs(top), func(abs string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		file := top + filepath.ToSlash(strings.TrimPrefix(abs, repo.Abs(top)))
		known, err := times.Lstat(abs)
		if err != nil {
			return nil
		}
		// A new hard link, as package managers make, moves the time of change past the write.
		changed := worked.Include(lastChange(known)) || worked.Include(known.ModTime())
		switch {
		case !entry.IsDir():
			if changed && !isCache(entry.Name()) {
				files = append(files, file)
			}
		case isCache(entry.Name()), slices.Contains(added, file):
			return fs.SkipDir
		case changed && wasMoved(entry, worked):
			files = append(files, file)
			return fs.SkipDir
		}
		return nil
	})
	return files
}

// addedPackages lists the new packages in a node_modules that the user keeps
// with no package.json. Such a project has no place in which to declare them.
func addedPackages(repo *git.Repo, top string, worked rules.Shifts) (added []string) {
	if path.Base(top) != "node_modules" {
		return nil
	}
	if len(around(repo.Root, top, recipe{file: "package.json"})) > 0 {
		return nil
	}
	entries, _ := os.ReadDir(repo.Abs(top)) // What cannot be read serves no check.
	users := false
	for _, entry := range entries {
		if file := path.Join(top, entry.Name()); worked.Include(madeAt(repo.Abs(file))) {
			added = append(added, file)
		} else {
			users = true
		}
	}
	if !users {
		return nil
	}
	return added
}

// madeAt is when a file was made or, where the system does not keep that, last changed.
func madeAt(path string) time.Time {
	if known, err := times.Lstat(path); err == nil && known.HasBirthTime() {
		return known.BirthTime()
	}
	return changedAt(path)
}
