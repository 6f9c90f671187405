package checkpoint

import (
	"maps"
	"slices"

	"goal/core/git"
)

// sources is the versions of the user's files that a new file could have come from.
type sources struct {
	byID map[string]Work
	// moved counts, by id, the worded lines of those that are no longer where they were.
	moved map[string]int
	// holders has such an id for each time that its version has a line.
	holders map[string][]string
}

// shortestCopy is the size under which two files may be alike by chance.
const shortestCopy = 8

func (c *Changes) findSources() sources {
	s := sources{byID: map[string]Work{}, moved: map[string]int{}, holders: map[string][]string{}}
	var gone []string
	for _, path := range keysOf(maps.Keys(c.baseline.Work), maps.Keys(c.baseline.Seen.Files)) {
		work := c.usersWork(path)
		if work.Stamp.exists() && work.Stamp.Size < shortestCopy {
			work.Content = git.Blob{}
		}
		displaced := c.baseline.Seen.Files[path].Displaced
		for _, version := range []git.Blob{work.Content, work.First, displaced} {
			if !version.IsFile() || version.ID == work.Head.ID {
				continue
			}
			s.byID[version.ID] = Work{Head: work.Head, Index: work.Index, Content: version}
			if version == displaced || !c.scanned(path).exists() {
				gone = append(gone, version.ID)
			}
		}
	}
	// git follows a rename when it applies a stash.
	for _, change := range c.baseline.Stash.knownChanges() {
		edits := change.Old.IsFile() && change.New.IsFile() && change.Old.ID != change.New.ID
		if edits && !stampOf(c.repo, change.Path).exists() {
			s.byID[change.New.ID] = Work{Head: change.Old, Content: change.New}
		}
	}
	// What cannot be read is still known by its id.
	_ = c.repo.ReadEach(keysOf(slices.Values(gone)), largestSaved, s.addMoved)
	return s
}

func (s sources) addMoved(id string, content []byte) {
	for _, line := range splitLines(content) {
		if countWorded(line) > 0 {
			s.moved[id]++
			s.holders[line] = append(s.holders[line], id)
		}
	}
}

// sourceOf returns the user's work of which a new file is a copy, or has most of the lines.
func (c *Changes) sourceOf(version git.Blob) (Work, error) {
	if !version.IsFile() {
		return Work{}, nil
	}
	sources := c.sources()
	if source, copied := sources.byID[version.ID]; copied || len(sources.moved) == 0 {
		return source, nil
	}
	content, err := c.repo.Read(version)
	kept := map[string]int{}
	for line := range setOf(splitLines(content)) {
		for _, id := range sources.holders[line] {
			kept[id]++
		}
	}
	for _, id := range slices.Sorted(maps.Keys(kept)) {
		if 2*kept[id] > sources.moved[id] {
			return sources.byID[id], err
		}
	}
	return Work{}, err
}
