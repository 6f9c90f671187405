package git

import (
	"slices"
	"strings"
)

// Change is a path that differs between two trees.
type Change struct {
	Path     string
	Old, New Blob
}

// Before returns the old version of each path.
func Before(changes []Change) map[string]Blob {
	return versions(changes, func(c Change) Blob { return c.Old })
}

// After returns the new version of each path.
func After(changes []Change) map[string]Blob {
	return versions(changes, func(c Change) Blob { return c.New })
}

func versions(changes []Change, pick func(Change) Blob) map[string]Blob {
	blobs := make(map[string]Blob, len(changes))
	for _, change := range changes {
		blobs[change.Path] = pick(change)
	}
	return blobs
}

// Staged lists what differs between HEAD and the index, without scanning the work tree.
func (r *Repo) Staged() ([]Change, error) {
	return r.changes("diff", "--cached", "--ita-invisible-in-index", "--no-relative")
}

// Changes lists what differs between two commits. An empty from stands for no files.
func (r *Repo) Changes(from, to string) ([]Change, error) {
	from, err := r.orEmptyTree(from)
	if err != nil {
		return nil, err
	}
	return r.changes("diff-tree", "-r", from, to)
}

// ChangesIn is [Repo.Changes] for many ranges between two commit ids, one after another.
func (r *Repo) ChangesIn(spans []Range) (all []Change, err error) {
	for len(spans) > 0 && err == nil {
		alike := leadingAlike(spans)
		var changes []Change
		if len(alike) == 1 {
			changes, err = r.Changes(alike[0].From, alike[0].To)
		} else {
			var lists [][]Change
			lists, err = r.changesOfPairs(pairsOf(alike))
			changes = slices.Concat(lists...)
		}
		all, spans = append(all, changes...), spans[len(alike):]
	}
	return all, err
}

// changesOfPairs has a list for each line: a commit, and what to compare it with unless it has no parent.
func (r *Repo) changesOfPairs(pairs []byte) (lists [][]Change, err error) {
	records, err := r.git("diff-tree", "--stdin", "--always", "--root", "-r", "--raw", "-z", "--no-abbrev", "--no-renames",
		"--ignore-submodules=none").reading(pairs).records()
	for len(records) > 0 {
		// Each list follows the id of its commit.
		var changes []Change
		changes, records = parseChanges(records[1:])
		lists = append(lists, changes)
	}
	return lists, err
}

func (r *Repo) changes(args ...string) ([]Change, error) {
	args = append(args, "--raw", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules=none", "--")
	records, err := r.git(args...).records()
	changes, _ := parseChanges(records)
	return changes, err
}

// parseChanges reads the records of a raw diff, up to the first that is something else.
func parseChanges(records []string) (changes []Change, rest []string) {
	for ; len(records) > 1 && strings.HasPrefix(records[0], ":"); records = records[2:] {
		f := strings.Fields(records[0][1:])
		changes = append(changes, Change{Path: records[1], Old: blob(f[0], f[2]), New: blob(f[1], f[3])})
	}
	return changes, records
}

func (r *Repo) orEmptyTree(commit string) (string, error) {
	if commit != "" {
		return commit, nil
	}
	return r.git("hash-object", "-t", "tree", "--stdin").text()
}
