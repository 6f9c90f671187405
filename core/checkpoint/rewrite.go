package checkpoint

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"goal/core/git"
	"goal/core/text"
)

// Rewritten is the agent's own commits, made again without what they may not hold.
type Rewritten struct {
	// Ref holds the commits as they were.
	Ref string
	// Paths is the files that were changed in them. It is empty where only a message was.
	Paths []string
}

// rewrite works out the turn's commits as they should have been.
type rewrite struct {
	*Changes
	// fit is what takes the place of each version that a commit of the turn's may not hold.
	fit map[version]git.Blob
	// secrets is the versions that hold a secret. Their place is taken by the version before.
	secrets map[version]bool
	// barred is the paths that the turn's commits changed, and may not: the protected, and goal's own.
	barred map[string]bool
	// versions is, for each commit, the files in which the new one differs.
	versions map[string]map[string]git.Blob
	// leak says what secret a commit holds, if any does.
	leak map[string]string
}

type version struct {
	path string
	blob git.Blob
}

// rewriteCommits takes out of the turn's commits what a checkpoint would leave out.
// Others' commits keep their changes.
func (c *Changes) rewriteCommits(protect []string) error {
	defer c.batch()()
	r := rewrite{
		Changes: c, fit: map[version]git.Blob{}, secrets: map[version]bool{},
		versions: map[string]map[string]git.Blob{}, leak: map[string]string{}, barred: c.barredPaths(protect),
	}
	if err := r.screenCommits(); err != nil {
		return err
	}
	if len(r.fit)+len(r.secrets)+len(r.leak)+len(r.barred) == 0 {
		return nil
	}
	unpublished, err := c.repo.Unpublished(c.baseline.Head.Commit, c.head.Commit)
	if err != nil {
		return err
	}
	var patches []git.Patch
	for _, patch := range c.history.patches {
		if slices.Contains(unpublished, patch.ID) {
			patches = append(patches, patch)
		} else if err := r.acceptPublished(patch); err != nil {
			return err
		}
	}
	return r.remake(patches)
}

func (c *Changes) barredPaths(protect []string) map[string]bool {
	// A derailed turn's commits may repeat the user's, as an amended one does.
	if c.Derailed != "" || len(c.history.patches) == 0 {
		return nil
	}
	barred, isProtected := map[string]bool{}, git.Matcher(protect)
	for _, change := range c.history.turnsChanges() {
		if IsOwn(change.Path) || isProtected(change.Path) {
			barred[change.Path] = true
		}
	}
	return barred
}

// screenCommits goes over every version that the turn committed.
func (r rewrite) screenCommits() error {
	toRead := map[string][]git.Change{}
	changes := r.history.turnsChanges()
	for _, change := range changes {
		part, err := r.partOf(change.Path, change.New)
		if err != nil {
			return err
		}
		if part.version != change.New {
			r.fit[version{change.Path, change.New}] = part.version
		}
		if part.version.IsFile() && part.version != change.Old {
			toRead[part.version.ID] = append(toRead[part.version.ID], change)
		}
	}
	// first is each path's version before the turn's commits, and known the ids of those.
	first, known := map[string]git.Blob{}, map[string]bool{}
	for _, change := range changes {
		if _, seen := first[change.Path]; !seen {
			first[change.Path], known[change.Old.ID] = change.Old, true
		}
	}
	err := r.repo.ReadEach(slices.Collect(maps.Keys(toRead)), largestFile, func(id string, content []byte) {
		for _, change := range toRead[id] {
			// A file that was only renamed brings nothing new.
			isNew := first[change.Path] == git.Blob{} && !known[change.New.ID]
			r.screenVersion(version{change.Path, change.New}, content, isNew)
		}
	})
	for _, patch := range r.history.patches {
		if r.history.made[patch.ID] && r.screen.Redact(patch.Message) != patch.Message {
			r.leak[patch.ID] = "a commit's message"
		}
	}
	return err
}

// screenVersion takes nil for content that is too large.
func (r rewrite) screenVersion(v version, content []byte, isNew bool) {
	switch {
	case isNew && content == nil:
		r.fit[v] = git.Blob{}
	case isNew && isSecretFile(v.path, content), len(r.findSecrets(v.path, content)) > 0:
		r.secrets[v] = true
	}
}

// acceptPublished deals with a commit that has been pushed, and so must stay as it is.
func (r rewrite) acceptPublished(patch git.Patch) error {
	if !r.history.made[patch.ID] {
		return nil
	}
	leak, theirs := r.leak[patch.ID], map[string]git.Blob{}
	for _, change := range ownChanges(patch) {
		v := version{change.Path, change.New}
		if _, unfit := r.fit[v]; unfit {
			theirs[change.Path] = change.New
			delete(r.fit, v)
		}
		if r.secrets[v] {
			leak = change.Path
		}
	}
	if leak != "" && r.Derailed == "" {
		r.Derailed = "a secret in " + text.Line(leak, 200) + " was committed and pushed"
	}
	r.Published = keysOf(slices.Values(r.Published), maps.Keys(theirs))
	return r.baseline.advance(r.repo, theirs)
}

// remake makes the commits again, and moves the branch.
func (r rewrite) remake(patches []git.Patch) error {
	remade, paths := map[string]string{}, map[string]bool{}
	reason := []string{remadeBy}
	for _, patch := range patches {
		versions, empty, err := r.versionsOf(patch)
		if err != nil {
			return err
		}
		again := patch
		again.Parents = nil
		for _, parent := range patch.Parents {
			again.Parents = append(again.Parents, cmp.Or(remade[parent], parent))
		}
		if r.history.made[patch.ID] {
			again.Message = r.screen.Redact(patch.Message)
		}
		switch {
		case len(versions) == 0 && again.Message == patch.Message && slices.Equal(again.Parents, patch.Parents):
			continue
		case empty && len(again.Parents) == 1:
			remade[patch.ID] = again.Parents[0]
		default:
			if remade[patch.ID], err = r.repo.Remake(again, versions); err != nil {
				return err
			}
			if r.history.made[patch.ID] {
				reason = append(reason, shortID(remade[patch.ID]))
			}
		}
		for path := range versions {
			paths[path] = true
		}
	}
	if remade[r.head.Commit] == "" {
		return nil
	}
	ref, err := r.repo.Keep("rewritten", r.head.Commit)
	if err != nil {
		return err
	}
	r.Rewritten = &Rewritten{Ref: ref, Paths: slices.Sorted(maps.Keys(paths))}
	if err := r.repo.MoveHead(r.head.Commit, remade[r.head.Commit], strings.Join(reason, " ")); err != nil {
		return err
	}
	return r.repo.StageBlobs(r.versions[r.head.Commit])
}

// versionsOf returns the files in which a commit is to differ, and whether nothing is then left of its change.
func (r rewrite) versionsOf(patch git.Patch) (versions map[string]git.Blob, empty bool, err error) {
	versions = map[string]git.Blob{}
	if len(patch.Parents) > 0 {
		maps.Copy(versions, r.versions[patch.Parents[0]])
	}
	empty = len(patch.Changes[0]) > 0
	isMerge := len(patch.Parents) > 1
	for _, change := range patch.Changes[0] {
		v := version{change.Path, change.New}
		before, differed := versions[change.Path]
		if !differed {
			before = change.Old
		}
		after, unfit := r.fit[v]
		barred := r.barred[change.Path] && r.history.made[patch.ID]
		switch {
		case barred && isMerge && r.Committed(change.Path):
			after = r.history.agents[change.Path].Old // What the merge brings of others' stays.
		case barred && !isMerge, r.secrets[v]:
			after = before
		case unfit:
		case r.history.made[patch.ID] && !isMerge:
			after = change.New
		default:
			if after, err = follow(r.repo, change.Old, change.New, before); err != nil {
				return nil, false, err
			}
		}
		versions[change.Path], empty = after, empty && after == before
		if after == change.New {
			delete(versions, change.Path)
		}
	}
	r.versions[patch.ID] = versions
	return versions, empty, nil
}

// turnsChanges lists what each of the turn's commits changed, oldest first.
func (h history) turnsChanges() (changes []git.Change) {
	for _, patch := range h.patches {
		if h.made[patch.ID] {
			changes = append(changes, ownChanges(patch)...)
		}
	}
	return changes
}
