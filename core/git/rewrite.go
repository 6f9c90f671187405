package git

import (
	"fmt"
	"strings"
)

// Patch is a commit with all that it takes to make it again.
type Patch struct {
	ID      string
	Parents []string
	Message string
	// Changes has a list for each parent, and one for a commit that has none.
	Changes [][]Change

	author []string
}

// Patches returns the commits that to has and from lacks, parents first, and what differs between the two.
func (r *Repo) Patches(from, to string) (patches []Patch, whole []Change, err error) {
	records, err := r.log("-z", "--reverse", "--topo-order", "--date=raw", "--format=%H %P%n%an%n%ae%n%ad%n%B",
		between(from, to), "--").records()
	if err != nil {
		return nil, nil, err
	}
	var pairs strings.Builder
	for _, record := range records {
		f := strings.SplitN(record, "\n", 5)
		ids := strings.Fields(f[0])
		author := []string{"GIT_AUTHOR_NAME=" + f[1], "GIT_AUTHOR_EMAIL=" + f[2], "GIT_AUTHOR_DATE=@" + f[3]}
		patches = append(patches, Patch{ID: ids[0], Parents: ids[1:], Message: f[4], author: author})
		if len(ids) == 1 {
			fmt.Fprintln(&pairs, ids[0])
		}
		for _, parent := range ids[1:] {
			fmt.Fprintln(&pairs, ids[0], parent)
		}
	}
	if from != "" {
		fmt.Fprintln(&pairs, to, from)
	}
	lists, err := r.changesOfPairs([]byte(pairs.String()))
	if err != nil {
		return nil, nil, err
	}
	for i, patch := range patches {
		count := max(len(patch.Parents), 1)
		patches[i].Changes, lists = lists[:count:count], lists[count:]
	}
	if from != "" {
		return patches, lists[0], nil
	}
	whole, err = r.Changes("", to)
	return patches, whole, err
}

// Remake makes a patch's commit again, with its parents and message as they are now and
// other versions of some files. It runs no hook and moves no ref.
func (r *Repo) Remake(p Patch, versions map[string]Blob) (string, error) {
	tree, err := r.treeWith(p.ID, versions)
	if err != nil {
		return "", err
	}
	return r.commitAsUser(tree, p.Message, p.Parents, p.author...)
}

// Relocate makes one commit on a parent with the files of another, except that what
// has changed in one directory is in another instead. It runs no hook and moves no ref.
func (r *Repo) Relocate(parent, commit, from, to, message string) (string, error) {
	changes, err := r.Changes(parent, commit)
	if err != nil {
		return "", err
	}
	versions := map[string]Blob{}
	for _, change := range changes {
		if name, inside := strings.CutPrefix(change.Path, from+"/"); inside {
			versions[change.Path], versions[to+"/"+name] = change.Old, change.New
		}
	}
	return r.Remake(Patch{ID: commit, Parents: []string{parent}, Message: message}, versions)
}

// EmptyCommitOn makes a commit that changes nothing, with the subject of its parent. It moves no ref.
func (r *Repo) EmptyCommitOn(parent string) (string, error) {
	subject, err := r.log("-1", "--format=%s", parent, "--").text()
	if err != nil {
		return "", err
	}
	return r.Remake(Patch{ID: parent, Parents: []string{parent}, Message: subject}, nil)
}
