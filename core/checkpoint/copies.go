package checkpoint

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"goal/core/git"
)

// Copy is a private copy of a file, outside any ref.
type Copy struct {
	Stamp stamp `json:"stamp"`
	// File is where the copy is, under the directory of copies. It is empty where there is none.
	File string `json:"file,omitempty"`
	// Made is set for an ignored file that a turn made, and nobody has changed since.
	Made bool `json:"made,omitempty"`
	// Stays is set when the user may be who removed the file, so that it is only named.
	Stays bool `json:"stays,omitempty"`
}

// Each copy has a directory of its own, named for the path and the version. A routine one
// is in the work tree's git directory. One from which something was lost is in the common
// one, which outlasts a work tree.
func routineDir(repo *git.Repo) string { return filepath.Join(repo.Dir, "goal", "copies") }
func lostDir(repo *git.Repo) string    { return filepath.Join(repo.CommonDir, "goal", "lost") }

func copyName(file string, version stamp) string {
	return fmt.Sprintf("%.6x-%.6x", sha256.Sum256([]byte(file)), sha256.Sum256(fmt.Append(nil, version)))
}

// copyFile is where a version is copied to. It keeps its name, so that a rule which denies
// an agent the file covers the copy.
func copyFile(file string, version stamp) string {
	return path.Join(copyName(file, version), path.Base(file))
}

// copyOf copies a file of the work tree, unless that version has been. One that is too
// large, unreadable or gone gets no copy.
func copyOf(repo *git.Repo, file string, version stamp) (Copy, error) {
	c := Copy{Stamp: version}
	if !version.Mode.IsRegular() || version.Size > largestFile {
		return c, nil
	}
	name := copyFile(file, version)
	to := filepath.Join(routineDir(repo), name)
	if _, err := os.Lstat(to); err != nil {
		if !isReadable(repo, file) {
			return c, nil
		}
		if err := writeCopy(repo.Abs(file), to, 0o600); err != nil {
			return c, err
		}
	}
	c.File = name
	return c, nil
}

// keep puts a copy among those from which something was lost, and returns where.
func (c Copy) keep(repo *git.Repo) (string, error) {
	to := filepath.Join(lostDir(repo), c.File)
	if _, err := os.Lstat(to); err == nil {
		return to, nil
	}
	return to, writeCopy(filepath.Join(routineDir(repo), c.File), to, 0o600)
}

func writeCopy(from, to string, mode fs.FileMode) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	return writeWhole(source, to, mode)
}

// writeWhole leaves either no file or all of it, even after a power cut.
func writeWhole(source io.Reader, to string, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(to), ".goal-copy-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = io.Copy(draft, source)
	if err := errors.Join(err, draft.Chmod(mode), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), to)
}

func checksum(file string, size int64) string {
	source, err := os.Open(file)
	if err != nil {
		return ""
	}
	defer source.Close()
	hash := sha256.New()
	if _, err := io.CopyN(hash, source, size); err != nil {
		return ""
	}
	return string(hash.Sum(nil))
}

// agrees reports whether the file and what was copied are alike as far as the shorter
// goes, and by how much the file has grown.
func (c Copy) agrees(repo *git.Repo, file string) (alike bool, grown int64) {
	now := stampOf(repo, file)
	if now == c.Stamp || c.File == "" || !now.Mode.IsRegular() || !now.exists() {
		return now == c.Stamp, 0
	}
	size := min(now.Size, c.Stamp.Size)
	alike = checksum(repo.Abs(file), size) == checksum(filepath.Join(routineDir(repo), c.File), size)
	return alike, now.Size - c.Stamp.Size
}

// holds reports whether the work tree still has exactly what was copied.
func (c Copy) holds(repo *git.Repo, file string) bool {
	alike, grown := c.agrees(repo, file)
	return alike && grown == 0
}

// survives reports whether the file still begins with what was copied, as a log does.
func (c Copy) survives(repo *git.Repo, file string) bool {
	alike, grown := c.agrees(repo, file)
	return alike && grown >= 0
}

// What is kept beyond the copies that the turn needs. The newest stay.
const (
	routineBytes = 100 << 20
	routineCount = 200
	lostBytes    = 1 << 30
)

// kept is one copy, or one ref, for pruning.
type kept struct {
	name string
	size int64
	used time.Time
}

// beyond returns all but the newest that fit.
func beyond(all []kept, bytes int64, count int) []kept {
	slices.SortFunc(all, func(a, b kept) int { return cmp.Or(b.used.Compare(a.used), cmp.Compare(a.name, b.name)) })
	for i, k := range all {
		if bytes -= k.size; bytes < 0 || i >= count {
			return all[i:]
		}
	}
	return nil
}

func listCopies(dir string, except map[string]bool) (all []kept) {
	entries, _ := os.ReadDir(dir) // No directory means no copies.
	for _, entry := range entries {
		if except[entry.Name()] {
			continue
		}
		k := kept{name: entry.Name()}
		files, _ := os.ReadDir(filepath.Join(dir, k.name)) // Another runner may have pruned it.
		for _, file := range files {
			if info, err := file.Info(); err == nil {
				k.size, k.used = k.size+info.Size(), info.ModTime()
			}
		}
		all = append(all, k)
	}
	return all
}

func removeCopies(dir string, all []kept) (err error) {
	for _, k := range all {
		err = errors.Join(err, os.RemoveAll(filepath.Join(dir, k.name)))
	}
	return err
}

// prune removes the oldest routine copies and refs that this turn does not need.
func (b *Baseline) prune(repo *git.Repo) error {
	needed := map[string]bool{}
	for _, copies := range []ByPath[Copy]{b.Copies, b.Seen.Copies} {
		for file, c := range copies {
			needed[path.Dir(c.File)], needed[copyName(file, c.Stamp)] = true, true
		}
	}
	old := beyond(listCopies(routineDir(repo), needed), routineBytes, routineCount)
	return errors.Join(removeCopies(routineDir(repo), old), b.pruneRefs(repo))
}

// pruneLost spares the first copy of each path, which is as the user left it.
func pruneLost(repo *git.Repo) error {
	all := listCopies(lostDir(repo), nil)
	slices.SortFunc(all, func(a, b kept) int { return a.used.Compare(b.used) })
	seen := map[string]bool{}
	later := slices.DeleteFunc(all, func(k kept) bool {
		file := k.name[:len(k.name)/2]
		first := !seen[file]
		seen[file] = true
		return first
	})
	return removeCopies(lostDir(repo), beyond(later, lostBytes, len(later)))
}
