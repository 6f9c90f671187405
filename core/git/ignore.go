package git

import "slices"

// Ignores reports whether git would refuse to add path.
func (r *Repo) Ignores(path string) (bool, error) {
	return r.git("check-ignore", "--quiet", "--", path).answer()
}

// IgnoredAmong returns those of some paths that git would refuse to add. They need not exist.
func (r *Repo) IgnoredAmong(paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	ignored, err := r.git("check-ignore", "-z", "--stdin").reading(joinZ(paths)).records()
	if saidNo(err) {
		return nil, nil
	}
	return ignored, err
}

// Listed returns the untracked paths that match a file of gitignore patterns. A
// directory that matches as a whole ends in a slash.
func (r *Repo) Listed(patterns string) ([]string, error) {
	return r.git("ls-files", "-z", "--others", "--ignored", "--directory", "--exclude-from="+patterns).records()
}

// Disregard has every scan take some untracked paths for ignored ones, in place
// of those given before. A folder ends in a slash.
func (r *Repo) Disregard(paths []string) {
	r.disregarded.Store(new(slices.Sorted(slices.Values(paths))))
}

// disregard moves what is disregarded from the entries to what is ignored.
func (r *Repo) disregard(status Status) Status {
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
