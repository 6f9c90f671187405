package checkpoint

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"goal/core/git"
)

// links gives a second name, in the git directory, to each of the user's files that is past the
// bounds on copies. That takes no space, and outlasts all but a write into the file itself.
// It goes folder by folder, so that a turn pays only for the folders that have changed.
type links struct {
	repo    *git.Repo
	folders ByPath[folder]
	stored  []byte
}

// folder is a directory of the work tree, as it was when its files were linked.
type folder struct {
	// Stamp is zero where the folder must be read again.
	Stamp stamp `json:"stamp,omitzero"`
	// Choice is a digest of what decided which files were linked.
	Choice  string       `json:"choice,omitempty"`
	Folders ByPath[bool] `json:"folders,omitempty"`
	// Made is when each file that a turn made was written. Those get no link.
	Made ByPath[int64] `json:"made,omitempty"`
}

func linksDir(repo *git.Repo) string { return filepath.Join(repo.Dir, "goal", "links") }

func (l *links) dirOf(dir string) string {
	return filepath.Join(linksDir(l.repo), fmt.Sprintf("%.8x", sha256.Sum256([]byte(dir))))
}

func (l *links) of(file string) string {
	return filepath.Join(l.dirOf(path.Dir(file)), path.Base(file))
}

// in lists the files of a folder that have a link.
func (l *links) in(dir string) (files []string) {
	entries, _ := os.ReadDir(l.dirOf(dir)) // No directory means no links.
	for _, entry := range entries {
		files = append(files, path.Join(dir, entry.Name()))
	}
	return files
}

// has reports whether a file has a link, whatever has become of it in the work tree.
func (l *links) has(file string) bool { return stampFrom(os.Lstat(l.of(file))).exists() }

// holds reports whether the file in the work tree is still the one that was linked.
func (l *links) holds(file string) bool {
	linked, linkErr := os.Lstat(l.of(file))
	now, err := os.Lstat(l.repo.Abs(file))
	return linkErr == nil && err == nil && os.SameFile(linked, now)
}

func openLinks(repo *git.Repo) *links {
	l := &links{repo: repo, folders: ByPath[folder]{}, stored: []byte("{}")}
	// Without the list, every folder is read again.
	if stored, err := os.ReadFile(linksDir(repo) + ".json"); err == nil && json.Unmarshal(stored, &l.folders) == nil {
		l.stored = stored
	}
	return l
}

func (l *links) store() error {
	list, err := json.Marshal(l.folders)
	if err != nil || bytes.Equal(list, l.stored) {
		return err
	}
	return writeWhole(bytes.NewReader(list), linksDir(l.repo)+".json", 0o600)
}

// DropLinks ends a run's hold on the user's files, which would keep the space of those that they delete.
func DropLinks(repo *git.Repo) error {
	l := openLinks(repo)
	for dir, f := range l.folders {
		if len(l.in(dir)) > 0 {
			l.folders[dir] = folder{Made: f.Made}
		}
	}
	if err := l.store(); err != nil {
		return err
	}
	return os.RemoveAll(linksDir(repo))
}

// choice is the files of a folder that have no copy: those that are listed or, of a whole one, all but the copied.
type choice struct {
	whole          bool
	listed, copied []string
}

func (b *Baseline) choices(ignored []string) map[string]choice {
	choices := map[string]choice{}
	for _, entry := range slices.Concat(ignored, slices.Sorted(maps.Keys(b.Copies))) {
		dir := path.Dir(entry)
		c := choices[dir]
		switch _, uncommitted := b.Work[entry]; {
		case b.Copies[entry].File != "":
			c.copied = append(c.copied, entry)
		case IsGenerated(entry) && !uncommitted:
			continue
		case strings.HasSuffix(entry, "/"):
			c.whole = true
		default:
			c.listed = append(c.listed, entry)
		}
		choices[dir] = c
	}
	return choices
}

// walk calls update with the chosen files of each folder that has changed since they were
// linked, and with that folder as it is now. It returns every folder that it has come by.
func (l *links) walk(choices map[string]choice, update func(dir string, now folder, files []string)) map[string]bool {
	visited := map[string]bool{}
	var visit func(dir string, c choice)
	visit = func(dir string, c choice) {
		visited[dir] = true
		f := l.folders[dir]
		now := folder{Stamp: stampOf(l.repo, dir), Made: f.Made}
		now.Choice = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, c)))
		if now.Stamp != f.Stamp || now.Choice != f.Choice {
			if time.Since(now.Stamp.time()) < coarsestClock {
				now.Stamp = stamp{} // It may change again, and keep that time.
			}
			files := c.listed
			if c.whole {
				files, now.Folders = readFolder(l.repo, dir, setOf(c.copied))
			}
			update(dir, now, files)
			f = now
		}
		for inner := range f.Folders {
			visit(inner, choice{whole: true, copied: choices[inner].copied})
		}
	}
	// A folder comes before those in it.
	for _, dir := range slices.Sorted(maps.Keys(choices)) {
		if c := choices[dir]; !visited[dir] && (c.whole || len(c.listed) > 0) {
			visit(dir, c)
		}
	}
	return visited
}

func readFolder(repo *git.Repo, dir string, except map[string]bool) (files []string, folders ByPath[bool]) {
	entries, _ := os.ReadDir(repo.Abs(dir)) // What cannot be listed cannot be linked.
	if slices.ContainsFunc(entries, isGitDir) {
		return nil, nil
	}
	folders = ByPath[bool]{}
	for _, entry := range entries {
		switch name := dir + "/" + entry.Name(); {
		case entry.IsDir() && !generatedDirs[entry.Name()]:
			folders[name] = true
		case !entry.IsDir() && !except[name] && !IsGenerated(name):
			files = append(files, name)
		}
	}
	return files, folders
}

// takeLinks links the files that have no copy, and lets go of all others.
func (b *Baseline) takeLinks(repo *git.Repo, ignored []string) error {
	l := openLinks(repo)
	var failed error
	visited := l.walk(b.choices(ignored), func(dir string, now folder, files []string) {
		made, wanted := ByPath[int64]{}, map[string]bool{}
		for _, file := range files {
			version := stampFrom(os.Lstat(repo.Abs(file)))
			_, chosen := b.Copies[file]
			written, known := now.Made[file]
			asMade := known && written == version.Modified
			mayBeMarked := chosen || version.Size > largestSaved
			if asMade || (mayBeMarked && isMade(repo, file, version)) {
				made[file] = version.Modified
			} else if chosen || mayBeAPersons(version) {
				wanted[file] = true
			}
		}
		now.Made = made
		l.folders[dir] = now
		failed = errors.Join(failed, l.relink(dir, wanted))
	})
	for dir := range l.folders {
		if !visited[dir] {
			delete(l.folders, dir)
			failed = errors.Join(failed, os.RemoveAll(l.dirOf(dir)))
		}
	}
	for file, c := range b.Copies {
		if c.File == "" {
			b.restamp(repo, file)
		}
	}
	return errors.Join(failed, l.store())
}

func (l *links) relink(dir string, wanted map[string]bool) (err error) {
	for _, file := range l.in(dir) {
		if wanted[file] && l.holds(file) {
			delete(wanted, file)
		} else {
			err = errors.Join(err, os.Remove(l.of(file)))
		}
	}
	if len(wanted) > 0 {
		err = errors.Join(err, os.MkdirAll(l.dirOf(dir), 0o700))
	}
	for file := range wanted {
		_ = os.Link(l.repo.Abs(file), l.of(file)) // Another user's file, or one on another file system, goes without.
	}
	return err
}

// restamp keeps a new link, which counts as a change to a file, from passing for the turn's doing.
func (b *Baseline) restamp(repo *git.Repo, file string) {
	changed := stampOf(repo, file).Changed
	if c, chosen := b.Copies[file]; chosen {
		c.Stamp.Changed = changed
		b.Copies[file] = c
	}
	if work, uncommitted := b.Work[file]; uncommitted {
		work.Stamp.Changed = changed
		b.Work[file] = work
	}
}
