package git

import (
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Abs turns a path as git prints it into one for the file system.
func (r *Repo) Abs(path string) string { return filepath.Join(r.Root, filepath.FromSlash(path)) }

// resolve makes absolute a path that may be relative to dir.
func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Folder returns a directory's path from the top of the work tree, or "" for the top or one outside it.
func (r *Repo) Folder(dir string) string {
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return ""
	}
	folder, err := filepath.Rel(r.Root, resolved)
	if err != nil || folder == "." || !filepath.IsLocal(folder) {
		return ""
	}
	return filepath.ToSlash(folder)
}

// Lstat describes a path as git sees it: nothing exists beyond a symbolic link.
func (r *Repo) Lstat(path string) (fs.FileInfo, error) {
	if r.beyondLink(path) {
		return nil, fs.ErrNotExist
	}
	return os.Lstat(r.Abs(path))
}

// Lstats returns [Repo.Lstat] for one pass over many paths, which looks at each directory once.
func (r *Repo) Lstats() func(path string) (fs.FileInfo, error) {
	linked := map[string]bool{}
	return func(file string) (fs.FileInfo, error) {
		dir := path.Dir(file)
		if _, known := linked[dir]; !known {
			linked[dir] = r.beyondLink(dir + "/")
		}
		if linked[dir] {
			return nil, fs.ErrNotExist
		}
		return os.Lstat(r.Abs(file))
	}
}

func (r *Repo) beyondLink(path string) bool {
	for dir := range Parents(path) {
		if info, err := os.Lstat(r.Abs(dir)); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return true
		}
	}
	return false
}

// Parents yields the directories that lead to a path, outermost first.
func Parents(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := range len(path) {
			if path[i] == '/' && !yield(path[:i]) {
				return
			}
		}
	}
}

// Covers reports whether a path is another, or a folder, ending in a slash, that holds it.
func Covers(path, other string) bool {
	return path == other || (strings.HasSuffix(path, "/") && strings.HasPrefix(other, path))
}
