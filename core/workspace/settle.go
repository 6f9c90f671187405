package workspace

import (
	"fmt"
	"maps"
	"slices"

	"goal/core/checkpoint"
	"goal/core/event"
	"goal/core/git"
	"goal/core/rules"
)

// Sides is the commits that a merge in progress brings together.
type Sides struct {
	// Local has this clone's changes, and Remote those that others have seen.
	Local, Remote string
	Bases         []string
}

// Settle returns the versions that goal's files must be given in a merge that git has
// made as far as it can. It goes by whole goals, since git goes by lines and takes
// one goal's file that goes, and another's that comes, for a rename.
func (w *Workspace) Settle(sides Sides, emit event.Sink) (map[string]git.Blob, error) {
	merged, err := w.Repo.IndexUnder(checkpoint.Dir)
	if err != nil {
		return nil, err
	}
	index := byOwner(merged)
	var trees []map[string]fileSet
	names := maps.Clone(index)
	for _, commit := range append([]string{sides.Local, sides.Remote}, sides.Bases...) {
		files, err := w.Repo.FilesUnder(commit, checkpoint.Dir)
		if err != nil {
			return nil, err
		}
		trees = append(trees, byOwner(files))
		maps.Copy(names, trees[len(trees)-1])
	}

	changes := map[string]git.Blob{}
	for name := range names {
		s := settling{repo: w.Repo, emit: emit, name: name, local: trees[0][name], remote: trees[1][name], index: index[name]}
		for _, base := range trees[2:] {
			if s.base == nil || s.later(base[name], s.base) {
				s.base = base[name]
			}
		}
		wanted, err := s.files()
		if err != nil {
			return nil, err
		}
		for _, file := range pathsOf(wanted, s.index) {
			if wanted[file] != s.index[file] {
				changes[file] = wanted[file]
			}
		}
	}
	return changes, w.settleTasks(sides, trees, changes)
}

// Settler returns the rule for a merge of a commit into HEAD.
func (w *Workspace) Settler(incoming string, emit event.Sink) func() (map[string]git.Blob, error) {
	return func() (map[string]git.Blob, error) {
		bases, err := w.Repo.MergeBases(incoming)
		if err != nil {
			return nil, err
		}
		return w.Settle(Sides{Local: "HEAD", Remote: incoming, Bases: bases}, emit)
	}
}

// fileSet is one version of a name's files, by path.
type fileSet map[string]git.Blob

func byOwner(files map[string]git.Blob) map[string]fileSet {
	sets := map[string]fileSet{}
	for file, blob := range files {
		name := ownerOf(file)
		if sets[name] == nil {
			sets[name] = fileSet{}
		}
		sets[name][file] = blob
	}
	delete(sets, "")
	return sets
}

func pathsOf(a, b fileSet) []string {
	paths := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(paths)
	return slices.Compact(paths)
}

// settling is the merge of one name's files. index is what git made of them.
type settling struct {
	repo                       *git.Repo
	emit                       event.Sink
	name                       string
	base, local, remote, index fileSet
}

// own is the user's file of a goal or a loop, which is there for as long as that is.
func (s settling) own(files fileSet) git.Blob {
	if goal, isGoal := files[GoalPath(s.name)]; isGoal {
		return goal
	}
	return files[LoopPath(s.name)]
}

func (s settling) alive(files fileSet) bool { return s.own(files) != git.Blob{} }

func (s settling) progress(files fileSet) rules.Progress {
	p, _ := rules.DecodeProgress(s.repo.Content(files[ProgressPath(s.name)])) // A damaged one has come nowhere.
	return p
}

// later picks between the several bases of histories that have merged each other.
func (s settling) later(a, b fileSet) bool {
	return len(a) > 0 && !maps.Equal(a, b) && s.progress(a).Revision >= s.progress(b).Revision
}

// succeeded reports whether a side has ended the goal that the base had, whether or not it has set another.
func (s settling) succeeded(side fileSet) bool {
	was, is := s.progress(s.base).ID, s.progress(side).ID
	replaced := was != "" && is != "" && is != was
	return s.alive(s.base) && (!s.alive(side) || replaced)
}

func (s settling) files() (fileSet, error) {
	switch {
	case maps.Equal(s.local, s.remote), maps.Equal(s.base, s.remote):
		return s.local, nil
	case maps.Equal(s.base, s.local):
		return s.remote, nil
	}
	localWentOn, remoteWentOn := s.succeeded(s.local), s.succeeded(s.remote)
	switch {
	case localWentOn && !remoteWentOn:
		return s.drop(s.remote, s.local), nil
	case remoteWentOn && !localWentOn, !s.alive(s.local):
		return s.drop(s.local, s.remote), nil
	case !s.alive(s.remote):
		return s.local, nil
	}
	bothNew := localWentOn || !s.alive(s.base)
	if bothNew && s.own(s.local) != s.own(s.remote) && s.progress(s.local).ID != s.progress(s.remote).ID {
		s.warnOfLoss(GoalPath(s.name), s.own(s.local))
		return s.remote, nil
	}
	return s.eachFile()
}

// drop lets the side that ended a goal win, and tells of what was said too late for it.
func (s settling) drop(loser, winner fileSet) fileSet {
	for _, word := range s.words(loser) {
		if _, known := s.base[wordPath(s.name, word)]; !known && word.Kind == rules.WordSay && !s.relayed(word) {
			s.emit.Warn("%s", tooLate(s.name, word))
		}
	}
	return winner
}

// relayed reports whether the goal heard a word in its own work tree, which the merge does not show.
func (s settling) relayed(word rules.Word) bool {
	record, _ := NewStore(s.repo.Dir).Record(s.name) // Without one, it heard nothing here.
	return record.Progress.Outcome != nil && record.Progress.HasHeard(word.Key())
}

func (s settling) words(files fileSet) (words []rules.Word) {
	for file, blob := range files {
		if !isWord(file) {
			continue
		}
		if word, err := rules.DecodeWord(s.repo.Content(blob)); err == nil {
			words = append(words, word)
		}
	}
	slices.SortFunc(words, rules.InOrderSpoken)
	return words
}

// eachFile merges two versions of one and the same goal.
func (s settling) eachFile() (fileSet, error) {
	merged := fileSet{}
	for _, file := range pathsOf(s.local, s.remote) {
		base, local, remote := s.base[file], s.local[file], s.remote[file]
		var err error
		switch {
		case local == remote, base == remote:
			merged[file] = local
		case base == local:
			merged[file] = remote
		default:
			merged[file], err = s.join(file)
		}
		if err != nil {
			return nil, err
		}
	}
	return merged, nil
}

// join merges a file that both sides have changed.
func (s settling) join(file string) (git.Blob, error) {
	content := func(files fileSet) []byte { return s.repo.Content(files[file]) }
	switch file {
	case ProgressPath(s.name):
		return s.joinProgress(file)
	case GoalPath(s.name), LoopPath(s.name):
		if joined, err := Rewrite(content(s.base), content(s.local))(content(s.remote)); err == nil {
			return s.repo.Store(file, joined)
		}
	default:
		if s.index[file] != git.Conflicted {
			return s.index[file], nil
		}
	}
	s.warnOfLoss(file, s.local[file])
	return s.remote[file], nil
}

func (s settling) joinProgress(file string) (git.Blob, error) {
	// Two clones may each have begun a goal that was written by hand, and a word is for one id only.
	heard := func(files fileSet) rules.Progress {
		return rules.Record{Progress: s.progress(files)}.Hearing(s.words(files)...).Progress
	}
	local, remote := heard(s.local), heard(s.remote)
	switch {
	case local.ID == "":
		return s.remote[file], nil
	case remote.ID == "":
		// It may be of a newer format, which is for the next look at it to report.
		return s.remote[file], nil
	}
	joined, err := rules.JoinProgress(local, remote).Encode()
	if err != nil {
		return git.Blob{}, fmt.Errorf("merge %s: %w", file, err)
	}
	return s.repo.Store(file, joined)
}

func (s settling) warnOfLoss(file string, lost git.Blob) {
	s.emit.Warn("Another clone wrote %s too, and its version stands. `git show %.10s` prints this clone's.", file, lost.ID)
}
