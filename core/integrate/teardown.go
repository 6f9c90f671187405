package integrate

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"goal/core/checkpoint"
	"goal/core/git"
)

const (
	// keptFor is how long the dependencies and build products of a removed work tree are kept.
	keptFor = 7 * 24 * time.Hour
	// keptDir lies beside the work trees, and is no goal's name.
	keptDir   = ".ignored"
	keptStamp = "20060102T150405"
)

// keptFiles is the ignored files of a removed work tree, which may be all that there is of a result.
type keptFiles struct {
	files []string
	dir   string
}

// remove removes a work tree and its branch, unless it holds uncommitted work.
// Output is what the checks wrote there, which counts as ignored.
func (t trees) remove(name string, output []string, now time.Time) (kept keptFiles, err error) {
	err = t.locked(func() error {
		entry := t.entry(name)
		stamped := now.UTC().Format(keptStamp) + "-" + filepath.Base(entry.Dir)
		entry.KeptIn = filepath.Join(filepath.Dir(entry.Dir), keptDir, stamped)
		kept.dir = entry.KeptIn
		kept.files, err = t.discard(name, entry, output)
		return err
	})
	old, _ := os.ReadDir(filepath.Dir(kept.dir)) // No directory means that nothing was ever kept.
	for _, dir := range old {
		if dir.Name() < now.Add(-keptFor).UTC().Format(keptStamp) {
			dropGenerated(filepath.Join(filepath.Dir(kept.dir), dir.Name()), "")
		}
	}
	return kept, err
}

// dropGenerated removes what can be made again from a folder under top. Whatever stays costs only space.
func dropGenerated(top, folder string) {
	entries, _ := os.ReadDir(filepath.Join(top, folder))
	for _, entry := range entries {
		name := folder + entry.Name()
		if entry.IsDir() {
			name += "/"
		}
		if checkpoint.IsGenerated(name) {
			_ = removeTree(filepath.Join(top, name))
		} else if entry.IsDir() {
			dropGenerated(top, name)
		}
	}
	_ = os.Remove(filepath.Join(top, folder)) // This fails unless it is empty.
}

func (t trees) discard(name string, entry treeEntry, output []string) (kept []string, err error) {
	linked, err := git.Open(entry.Dir)
	if err != nil {
		return nil, err
	}
	linked.Disregard(output)
	status, err := linked.StatusWithIgnored()
	if err != nil {
		return nil, err
	}
	if len(status.Entries) > 0 {
		return nil, fmt.Errorf("%s has uncommitted files, such as %s", entry.Dir, status.Entries[0].Path)
	}
	if err := linked.Removable(); err != nil {
		return nil, err
	}
	entry.Stage, entry.Tip, entry.Keep = treeRemoving, status.Head.Commit, nil
	hooks := linked.HooksDir()
	for _, path := range status.Ignored {
		_, isHook := within(hooks, linked.Abs(path))
		isCopy := (isHook || isDependency(linked, path)) && isPresent(t.Main.Abs(path))
		if !isCopy && !strings.HasPrefix(path, ".goal/") {
			kept = append(kept, path)
			entry.Keep = append(entry.Keep, []byte(path)) // JSON would mangle a name that is not UTF-8.
		}
	}
	if err := t.save(name, entry); err != nil {
		return nil, err
	}
	// Up to this one step the work tree is whole, and after it nobody can work there.
	if err := os.Rename(entry.Dir, doomedDir(entry.Dir)); err != nil {
		return nil, err
	}
	return kept, t.finishRemoval(name, entry)
}

// doomedDir is where a work tree is deleted, and partialDir where a copy for it is made.
func doomedDir(dir string) string  { return besideDir(dir, "removing") }
func partialDir(dir string) string { return besideDir(dir, "copying") }

func besideDir(dir, purpose string) string {
	return filepath.Join(filepath.Dir(dir), "."+filepath.Base(dir)+"."+purpose)
}

// finishRemoval can be run again from any point.
func (t trees) finishRemoval(name string, entry treeEntry) error {
	for _, path := range entry.Keep {
		from := filepath.Join(doomedDir(entry.Dir), string(path))
		if !isPresent(from) {
			continue
		}
		if err := moveInto(from, filepath.Join(entry.KeptIn, string(path))); err != nil {
			return err
		}
	}
	if err := t.Main.ForgetWorktree(entry.Dir); err != nil {
		return err
	}
	t.Main.UnlockBranch(SiteOf(name).Branch)
	if err := t.Main.DeleteBranch(SiteOf(name).Branch, entry.Tip); err != nil {
		return err
	}
	if err := errors.Join(removeTree(doomedDir(entry.Dir)), removeTree(partialDir(entry.Dir))); err != nil {
		return err
	}
	return os.Remove(t.entryFile(name))
}

// mendAll finishes with the work trees that were being made or removed when a run was killed.
func (t trees) mendAll() (err error) {
	for _, name := range t.names() {
		if t.entry(name).Stage != treeReady {
			err = errors.Join(err, t.locked(func() error { return t.mend(name) }))
		}
	}
	return err
}

func (t trees) mend(name string) error {
	entry := t.entry(name)
	switch {
	case entry.Stage == treeReady:
		return nil
	case entry.Stage == treeRemoving && t.dir(name) == "":
		return t.finishRemoval(name, entry)
	case entry.Stage == treeRemoving:
		// Someone may have worked there since, and then it stays.
		if t.Main.Resolve("refs/heads/"+SiteOf(name).Branch) == entry.Tip {
			if _, err := t.discard(name, entry, nil); err == nil || t.dir(name) == "" {
				return err
			}
		}
		return t.save(name, treeEntry{Dir: entry.Dir, Stage: treeReady})
	}
	// Nothing has worked in one that was never ready. Its branch may hold earlier work, and stays.
	if !t.Main.Disowns(entry.Dir) {
		if err := removeTree(entry.Dir); err != nil {
			return err
		}
	}
	return t.finishRemoval(name, entry)
}

func moveInto(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	return os.Rename(from, to)
}

// removeTree also removes read-only directories, which package managers make.
func removeTree(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // Removing it says what is wrong.
		}
		return nil
	})
	return os.RemoveAll(dir)
}
