package git

import (
	"slices"
	"strings"
)

// Disregard has every scan take some untracked paths for ignored ones, in place
// of those given before. A folder ends in a slash.
func (r *Repo) Disregard(paths []string) {
	r.disregarded.Store(new(slices.Sorted(slices.Values(paths))))
}

// Covers reports whether a path is another, or a folder, ending in a slash, that holds it.
func Covers(path, other string) bool {
	return path == other || (strings.HasSuffix(path, "/") && strings.HasPrefix(other, path))
}

// disregard moves what is disregarded from the entries to what is ignored.
func (r *Repo) disregard(status Status) Status {
	if r.disregarded == nil {
		return status
	}
	paths := r.disregarded.Load()
	if paths == nil || len(*paths) == 0 {
		return status
	}
	status.Entries = slices.DeleteFunc(status.Entries, func(entry Entry) bool {
		at, found := slices.BinarySearch(*paths, entry.Path)
		if !found {
			at--
		}
		if !entry.Untracked || at < 0 || !Covers((*paths)[at], entry.Path) {
			return false
		}
		status.Ignored = append(status.Ignored, (*paths)[at])
		return true
	})
	status.Ignored = slices.Compact(status.Ignored)
	return status
}
