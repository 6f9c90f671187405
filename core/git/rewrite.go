package git

import (
	"fmt"
	"slices"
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
	records, err := r.git(slices.Concat([]string{
		"log", "-z", "--reverse", "--topo-order", "--no-show-signature", "--encoding=UTF-8", "--date=raw",
		"--format=%H %P%n%an%n%ae%n%ad%n%B",
	}, between(from, to), []string{"--"})...).records()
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

func between(from, to string) []string {
	if from == "" {
		return []string{to}
	}
	return []string{to, "^" + from}
}

// Unpublished returns the commits after from, up to to, that no remote branch is known to have.
func (r *Repo) Unpublished(from, to string) ([]string, error) {
	args := slices.Concat([]string{"rev-list"}, between(from, to), []string{"--not", "--remotes", "--"})
	out, err := r.git(args...).text()
	return strings.Fields(out), err
}

// Remake makes a patch's commit again, with its parents and message as they are now and
// other versions of some files. It runs no hook and moves no ref.
func (r *Repo) Remake(p Patch, versions map[string]Blob) (commit string, err error) {
	err = r.withScratchIndex(func(index string) error {
		if err := r.git("read-tree", p.ID).on(index).run(); err != nil {
			return err
		}
		if err := r.stageBlobs(index, versions); err != nil {
			return err
		}
		tree, err := r.git("write-tree").on(index).text()
		if err != nil {
			return err
		}
		args := []string{"commit-tree", tree}
		if r.IsOn("commit.gpgSign") {
			args = append(args, "-S")
		}
		for _, parent := range p.Parents {
			args = append(args, "-p", parent)
		}
		commit, err = r.committing(false, args...).with(p.author...).reading([]byte(p.Message)).text()
		return err
	})
	return commit, err
}

// Drop deletes refs, whether or not they are there.
func (r *Repo) Drop(refs []string) error {
	if len(refs) == 0 {
		return nil
	}
	commands := "delete " + strings.Join(refs, "\ndelete ") + "\n"
	return r.git("update-ref", "--stdin").reading([]byte(commands)).run()
}
