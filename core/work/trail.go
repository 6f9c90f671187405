package work

import (
	"maps"
	"slices"

	"goal/core/checkpoint"
	"goal/core/git"
	"goal/core/rules"
)

// trail is what a goal's checkpoints show of it.
type trail struct {
	// changes is what its turns did to each file, leaving out the commits of others between them.
	changes []git.Change
	// logged is the sum of what its steps say that they spent.
	logged rules.Counters
}

// longestTrail bounds the search where the commit that a goal began from is gone.
const longestTrail = 5000

func followTrail(repo *git.Repo, p rules.Progress, head string) (found trail, err error) {
	if head == "" {
		return found, nil
	}
	var base string
	if p.Base != "" {
		base = repo.Resolve(p.Base)
	}
	hasBase := p.Base == "" || base != ""
	commits, err := repo.Between(base, head, longestTrail)
	if err != nil {
		return found, err
	}
	var spans []git.Range
	parent := map[string]string{}
	for _, commit := range slices.Backward(commits) {
		parent[commit.ID] = commit.Parent()
		m, ours := checkpoint.Parse(commit.Message)
		ofPart := rules.ParentID(m.Name, m.ID) == p.ID
		if !ours || (m.ID != p.ID && !ofPart) {
			continue
		}
		found.logged = m.AddTo(found.logged)
		from := commit.ID
		for i := 0; i <= m.Commits && from != "" && from != p.Base; i++ {
			from = parent[from]
		}
		switch {
		case from == "" && !hasBase: // A shallow clone ends here.
		case len(spans) > 0 && spans[len(spans)-1].To == from:
			spans[len(spans)-1].To = commit.ID
		default:
			spans = append(spans, git.Range{From: from, To: commit.ID})
		}
	}
	if !hasBase {
		found.logged = p.Counters
	}
	found.changes, err = changesIn(repo, spans)
	if err != nil || len(spans) == 0 || !hasBase {
		return found, err
	}
	// Where a file was changed side by side, only the merge has what came of that.
	if len(p.Parts) > 0 || baseMergedIn(repo, p.Base, spans[0].From, head) {
		found.changes, err = measuredFrom(repo, p.Base, head, found.changes)
	}
	return found, err
}

// baseMergedIn reports whether a goal's base came in by a merge, after the work that began at first.
func baseMergedIn(repo *git.Repo, base, first, head string) bool {
	if base == "" || base == first {
		return false
	}
	before, _ := repo.Descends(first, base) // A base that is gone is in neither history.
	after, _ := repo.Descends(head, base)
	return after && !before
}

// measuredFrom gives the changed files as they differ from a base, so that what others did
// to them is not the goal's doing.
func measuredFrom(repo *git.Repo, base, head string, changes []git.Change) ([]git.Change, error) {
	changed := map[string]bool{}
	for _, change := range changes {
		changed[change.Path] = true
	}
	all, err := repo.Changes(base, head)
	return slices.DeleteFunc(all, func(change git.Change) bool { return !changed[change.Path] }), err
}

// changesIn gives each file's version before the first span that changed it, and after the last.
func changesIn(repo *git.Repo, spans []git.Range) ([]git.Change, error) {
	all, err := repo.ChangesIn(spans)
	if err != nil {
		return nil, err
	}
	byPath := map[string]git.Change{}
	for _, change := range all {
		if earlier, seen := byPath[change.Path]; seen {
			change.Old = earlier.Old
		}
		byPath[change.Path] = change
	}
	var changes []git.Change
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		if change := byPath[path]; change.Old != change.New && !checkpoint.IsOwn(path) {
			changes = append(changes, change)
		}
	}
	return changes, nil
}
